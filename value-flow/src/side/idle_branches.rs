//! Takes out the branches that decide nothing, since a pass may do so too.

use foldhash::HashSet;

use super::{Cursor, Role, Side, Source, Turn};
use crate::Changes;
use crate::shapes::are_identical;

/// How many instructions and jumps of two arms are compared.
const LONGEST_ARM: usize = 2_000;

/// A leg, and a position in it or at its end.
type Point = (usize, usize);

pub(super) fn remove(side: &mut Side<'_>) {
    let mut by_block = vec![Vec::new(); side.function.blocks.len()];
    for (index, leg) in side.legs.iter().enumerate().rev() {
        by_block[leg.block].push(index);
    }
    // An arm may hold an idle branch of its own, so later blocks go first.
    let blocks = side.cfg.reverse_post_order().into_iter().rev();
    for leg in blocks.flat_map(|block| &by_block[block]).copied() {
        if let Turn::Fork {
            branch: Some(branch),
            ways,
        } = &side.legs[leg].turn
            && let [(_, first), rest @ ..] = &ways[..]
            && !has_result(side, *branch)
            && !rest.is_empty()
            && let Some(twins) = (rest.iter())
                .map(|&(_, other)| twins(side, *first, other))
                .collect::<Option<Vec<_>>>()
        {
            side.legs[leg].turn = Turn::Go(*first);
            for (kept, other) in twins.concat() {
                let further = side.twins.get(&other).cloned().unwrap_or_default();
                let known = side.twins.entry(kept).or_default();
                known.extend(further.into_iter().chain([other]));
                known.sort_unstable();
                known.dedup();
            }
        }
    }
}

fn has_result(side: &Side<'_>, branch: usize) -> bool {
    let instruction = &side.code[branch];
    let mut writes = instruction.writes.iter();
    instruction.source.opcode == "INLINEASM_BR"
        || writes.any(|(_, source)| matches!(source, Source::Output(output) if !output.is_implicit))
}

/// If the two arms do the same, the positions of the accesses of memory that stand for each other.
fn twins(side: &Side<'_>, one: Cursor, other: Cursor) -> Option<Vec<(usize, usize)>> {
    if side.changes() == Changes::Layout {
        let fuel = LONGEST_ARM;
        return Arms { side, fuel }.twins(one, other);
    }
    let leg = &side.legs[other.leg];
    let is_bare = other.from.is_none()
        && side.code[leg.code.clone()]
            .iter()
            .all(|one| one.role == Role::Inert);
    (one == other || is_bare && matches!(leg.turn, Turn::Go(next) if next == one)).then(Vec::new)
}

struct Arms<'s, 'a> {
    side: &'s Side<'a>,
    fuel: usize,
}

impl Arms<'_, '_> {
    /// `None` unless both run the very same instructions until they meet or end.
    fn twins(&mut self, one: Cursor, other: Cursor) -> Option<Vec<(usize, usize)>> {
        let (side, mut twins) = (self.side, Vec::new());
        let (mut open, mut seen) = (
            vec![(self.start(one)?, self.start(other)?)],
            HashSet::default(),
        );
        while let Some((one, other)) = open.pop() {
            let (one, other) = (self.settle(one)?, self.settle(other)?);
            if one == other || !seen.insert((one, other)) {
                continue;
            }
            let are_same = |one: usize, other: usize| {
                are_identical(side.code[one].source, side.code[other].source)
            };
            let [first, second] = [one, other].map(|(leg, _)| &side.legs[leg]);
            match (
                one.1 < first.code.end,
                other.1 < second.code.end,
                &first.turn,
                &second.turn,
            ) {
                (true, true, ..) if are_same(one.1, other.1) => {
                    let is_access = !side.code[other.1].source.memory.is_empty();
                    twins.extend(is_access.then_some((one.1, other.1)));
                    open.push(((one.0, one.1 + 1), (other.0, other.1 + 1)));
                }
                (false, false, Turn::End, Turn::End) => {}
                (
                    false,
                    false,
                    Turn::Fork {
                        branch: Some(a),
                        ways,
                    },
                    Turn::Fork {
                        branch: Some(b),
                        ways: others,
                    },
                ) if are_same(*a, *b) && ways.len() == others.len() => {
                    for (way, other) in ways.iter().zip(others) {
                        open.push((self.start(way.1)?, self.start(other.1)?));
                    }
                }
                _ => return None,
            }
        }
        Some(twins)
    }

    /// `None` where the edge hands values to PHIs.
    fn start(&self, Cursor { leg, from }: Cursor) -> Option<Point> {
        let has_phis = from.is_some_and(|from| self.side.edges.contains_key(&(from, leg)));
        (!has_phis).then_some((leg, self.side.legs[leg].code.start))
    }

    /// Goes on to the next instruction that does something, or to a fork or an end.
    fn settle(&mut self, mut point: Point) -> Option<Point> {
        loop {
            self.fuel = self.fuel.checked_sub(1)?;
            let leg = &self.side.legs[point.0];
            point = match leg.turn {
                _ if point.1 < leg.code.end && self.side.code[point.1].role == Role::Inert => {
                    (point.0, point.1 + 1)
                }
                Turn::Go(next) if point.1 == leg.code.end => self.start(next)?,
                _ => return Some(point),
            };
        }
    }
}
