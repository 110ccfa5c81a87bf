//! Both functions run in step.
//!
//! A node ends where both fork, and has an edge for each way that they go together. It also ends
//! where both enter a block that several edges lead to, so that what follows is run only once.

use foldhash::{HashMap, HashSet};
use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{Cfg, Dominators};

use crate::Changes;
use crate::branches::{self, Relation};
use crate::fault::Fault;
use crate::side::{Cursor, Side, Turn, Way, When};

/// How often the product may run an instruction, on average. Only wrong code comes near it.
const MOST_RUNS: usize = 16;

/// Nodes are numbered in reverse post-order, so of two on one path the dominator is the lower.
pub(crate) struct Product {
    pub(crate) nodes: Vec<Node>,
    pub(crate) graph: Cfg,
    pub(crate) dominators: Dominators,
}

#[derive(Default)]
pub(crate) struct Node {
    routes: [Route; 2],
    pub(crate) mismatch: Option<Mismatch>,
}

/// What one function does in a node.
#[derive(Default)]
pub(crate) struct Route {
    pub(crate) legs: Vec<Cursor>,
    pub(crate) branch: Option<usize>,
    /// The block that it enters last, and does not run.
    pub(crate) arrival: Option<Cursor>,
}

/// Why a node leads nowhere, or not everywhere.
pub(crate) enum Mismatch {
    Unknown(&'static str),
    Wrong(Box<Fault>),
}

type Pair = [Cursor; 2];

impl Node {
    pub(crate) fn route(&self, when: When) -> &Route {
        &self.routes[when as usize]
    }
}

impl Product {
    pub(crate) fn new(before: &Side<'_>, after: &Side<'_>) -> Product {
        let size = |side: &Side<'_>| side.code.len() + side.legs.len();
        let fuel = MOST_RUNS * (size(before) + size(after));
        let mut walk = Walk {
            before,
            after,
            fuel,
        };
        let mut starts = vec![[Cursor::ENTRY; 2]];
        let (mut ids, mut nodes, mut edges) = (HashMap::default(), Vec::new(), Vec::new());
        while let Some(&start) = starts.get(nodes.len()) {
            let mut node = Node::default();
            let next = walk.run(start, &mut node).unwrap_or_else(|mismatch| {
                node.mismatch = Some(mismatch);
                Vec::new()
            });
            let id = |pair| {
                *ids.entry(pair).or_insert_with(|| {
                    starts.push(pair);
                    starts.len() - 1
                })
            };
            let mut successors = Vec::from_iter(next.into_iter().map(id));
            successors.sort_unstable();
            successors.dedup();
            nodes.push(node);
            edges.push(successors);
        }
        let order = Cfg::from_edges(edges.clone()).reverse_post_order();
        let mut ranks = vec![0; order.len()];
        for (rank, &node) in order.iter().enumerate() {
            ranks[node] = rank;
        }
        let ranked = |&node: &usize| edges[node].iter().map(|&to| ranks[to]).collect();
        let graph = Cfg::from_edges(order.iter().map(ranked).collect());
        Product {
            nodes: order
                .iter()
                .map(|&node| std::mem::take(&mut nodes[node]))
                .collect(),
            dominators: Dominators::new(&graph),
            graph,
        }
    }
}

struct Walk<'s, 'a> {
    before: &'s Side<'a>,
    after: &'s Side<'a>,
    fuel: usize,
}

/// The legs from one on, up to a fork or an end, or until they repeat.
fn straight(side: &Side<'_>, start: Cursor) -> impl Iterator<Item = Cursor> {
    let mut seen = HashSet::default();
    let legs = std::iter::successors(Some(start), |cursor| match side.legs[cursor.leg].turn {
        Turn::Go(next) => Some(next),
        _ => None,
    });
    legs.take_while(move |&cursor| seen.insert(cursor))
}

impl Walk<'_, '_> {
    /// Fills in the routes of `node`, and gives the starts of the nodes after it.
    fn run(&mut self, [old, new]: Pair, node: &mut Node) -> Result<Vec<Pair>, Mismatch> {
        let (before, after) = (self.before, self.after);
        let (mut legs, mut effects) = (Vec::new(), 0);
        for cursor in straight(before, old) {
            if let Some((others, arrival)) = self.meeting(cursor, effects, new)? {
                let route = |legs, arrival| Route {
                    legs,
                    branch: None,
                    arrival: Some(arrival),
                };
                node.routes = [route(legs, cursor), route(others, arrival)];
                return Ok(vec![[cursor, arrival].map(|cursor| Cursor {
                    from: None,
                    ..cursor
                })]);
            }
            self.spend(before, cursor)?;
            effects += before.legs[cursor.leg].effects;
            legs.push(cursor);
        }
        let others = Vec::from_iter(straight(after, new));
        others
            .iter()
            .try_for_each(|&cursor| self.spend(after, cursor))?;
        let turns = [(before, &legs), (after, &others)]
            .map(|(side, legs)| &side.legs[legs[legs.len() - 1].leg].turn);
        let ending = match self.lost_exit(&legs, turns) {
            Some(fault) => Err(Mismatch::Wrong(fault)),
            None => self.ending(turns),
        };
        // Where the two may have lost step, what they did on the way proves nothing.
        if !matches!(ending, Err(Mismatch::Unknown(_))) {
            let branch = |turn: &Turn<'_>| match turn {
                Turn::Fork { branch, .. } if ending.is_ok() => *branch,
                _ => None,
            };
            let route = |legs, turn| Route {
                legs,
                branch: branch(turn),
                arrival: None,
            };
            node.routes = [route(legs, turns[0]), route(others, turns[1])];
        }
        ending
    }

    fn spend(&mut self, side: &Side<'_>, cursor: Cursor) -> Result<(), Mismatch> {
        let left = self.fuel.checked_sub(1 + side.legs[cursor.leg].code.len());
        self.fuel = left.ok_or(Mismatch::Unknown("the two functions do not keep in step"))?;
        Ok(())
    }

    /// If `old` enters a join, and the code from `new` on enters it too: its legs, and its arrival.
    fn meeting(
        &mut self,
        old: Cursor,
        effects: usize,
        new: Cursor,
    ) -> Result<Option<(Vec<Cursor>, Cursor)>, Mismatch> {
        let (before, after) = (self.before, self.after);
        if old.from.is_none() || !before.is_join(old.leg) || before.block_names[old.leg].is_none() {
            return Ok(None);
        }
        let (mut legs, mut done) = (Vec::new(), 0);
        for cursor in straight(after, new) {
            // A block that is the common tail of others is entered earlier than it was.
            let is_in_step = done == effects || after.changes() != Changes::Layout;
            if cursor.from.is_some()
                && is_in_step
                && after.block_names[cursor.leg] == before.block_names[old.leg]
            {
                return Ok(Some((legs, cursor)));
            }
            self.spend(after, cursor)?;
            done += after.legs[cursor.leg].effects;
            legs.push(cursor);
        }
        Ok(None)
    }

    /// The code ran over `legs` to a return or a branch, and now it circles without one.
    fn lost_exit(&self, legs: &[Cursor], turns: [&Turn<'_>; 2]) -> Option<Box<Fault>> {
        let before = self.before;
        let exit = match turns {
            [Turn::End, Turn::Go(_)] => {
                let last = before.legs[legs.last()?.leg].code.clone().next_back();
                last.filter(|&last| before.code[last].is(Traits::RETURN))?
            }
            // Layout may drop a branch whose ways all circle alike.
            [Turn::Fork { branch, .. }, Turn::Go(_)] if self.after.changes() != Changes::Layout => {
                (*branch)?
            }
            _ => return None,
        };
        let found = "the code loops for ever";
        Some(before.fault("a way out is lost", exit, "be reached", found))
    }

    fn ending(&self, turns: [&Turn<'_>; 2]) -> Result<Vec<Pair>, Mismatch> {
        let (before, after) = (self.before, self.after);
        let (relation, ways, others) = match turns {
            [Turn::End, Turn::End] => return Ok(Vec::new()),
            [
                Turn::Fork { branch: None, ways },
                Turn::Fork {
                    branch: None,
                    ways: others,
                },
            ] => (Relation::Same, ways, others),
            [
                Turn::Fork {
                    branch: Some(old),
                    ways,
                },
                Turn::Fork {
                    branch: Some(new),
                    ways: others,
                },
            ] => (self.relation(*old, *new)?, ways, others),
            [
                Turn::Fork {
                    branch: Some(old), ..
                },
                Turn::End,
            ] => {
                let fault = before.fault(
                    "a branch is lost",
                    *old,
                    "still decide",
                    "the code runs to its end",
                );
                return Err(Mismatch::Wrong(fault));
            }
            [
                Turn::End,
                Turn::Fork {
                    branch: Some(new), ..
                },
            ] if !after.changes().is_in_place() => {
                let fault = after.fault(
                    "a branch is added",
                    *new,
                    "not be reached",
                    "it is, where the code ended",
                );
                return Err(Mismatch::Wrong(fault));
            }
            _ => return Err(Mismatch::Unknown("the control flow has changed")),
        };
        let others = HashMap::from_iter(others.iter().copied());
        let counterpart = |way| match (way, relation) {
            (Way::Taken(0), Relation::Opposite) => others.get(&Way::Past),
            (Way::Past, Relation::Opposite) => others.get(&Way::Taken(0)),
            _ => others.get(&way),
        };
        let pairs = Vec::from_iter(
            ways.iter()
                .filter_map(|&(way, to)| Some([to, *counterpart(way)?])),
        );
        // Another table may have had the same blocks, by chance.
        let reached = HashSet::from_iter(pairs.iter().map(|pair| pair[0]));
        match ways.iter().all(|(_, to)| reached.contains(to)) {
            true => Ok(pairs),
            false => Err(Mismatch::Unknown(
                "the targets of a branch cannot be paired",
            )),
        }
    }

    fn relation(&self, old: usize, new: usize) -> Result<Relation, Mismatch> {
        let (before, after) = (self.before, self.after);
        let is_itself = before.code[old].label == after.code[new].label;
        if after.changes() == Changes::Frame && after.code[new].label.is_none() {
            return Err(Mismatch::Unknown("a pass has added a branch"));
        }
        match branches::relation((before, old), (after, new)) {
            Relation::Different => {
                let expected = format!("test what {} did, or the opposite", before.quote(old));
                let fault = after.fault(
                    "a branch tests another condition",
                    new,
                    expected,
                    "it does not",
                );
                Err(Mismatch::Wrong(fault))
            }
            // What is rewritten where it stands is not turned about.
            _ if is_itself && !after.changes().follows_reserved() => Ok(Relation::Same),
            Relation::Unknown
                if after.changes() == Changes::Order
                    && after.code[new].label.is_some()
                    && !is_itself =>
            {
                let found = format!("it takes the place of {}", before.quote(old));
                Err(Mismatch::Wrong(after.fault(
                    "a branch is added",
                    new,
                    "not be reached",
                    found,
                )))
            }
            Relation::Unknown if after.changes().follows_reserved() => {
                Err(Mismatch::Unknown("a branch has been rewritten"))
            }
            relation => Ok(relation),
        }
    }
}
