//! Dominance: `a` dominates `b` if every path from the entry to `b` passes through `a`.
//!
//! The tree comes from the algorithm of Lengauer and Tarjan, which deep nests of loops do not slow.
//! Numbering it in post-order makes each subtree a range, so that a query takes constant time.

use std::ops::RangeInclusive;

use super::cfg::{Cfg, post_order};

/// The dominator tree of a [`Cfg`], over the same block indices.
#[derive(Clone, Debug)]
pub struct Dominators {
    parents: Vec<Option<usize>>,
    /// The post-order numbers of each reachable block's subtree. Its own is the last.
    subtrees: Vec<Option<RangeInclusive<usize>>>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let parents = immediate_dominators(cfg);
        let mut children = vec![Vec::new(); parents.len()];
        for (block, parent) in parents.iter().enumerate() {
            if let Some(parent) = *parent {
                children[parent].push(block);
            }
        }
        let mut subtrees: Vec<Option<RangeInclusive<usize>>> = vec![None; parents.len()];
        for (number, block) in post_order(&children).into_iter().enumerate() {
            let first_child = children[block]
                .first()
                .and_then(|&child| subtrees[child].as_ref());
            subtrees[block] = Some(first_child.map_or(number, |subtree| *subtree.start())..=number);
        }
        Self { parents, subtrees }
    }

    /// `None` for the entry and for unreachable blocks.
    pub fn immediate(&self, block: usize) -> Option<usize> {
        self.parents[block]
    }

    pub fn is_reachable(&self, block: usize) -> bool {
        self.subtrees[block].is_some()
    }

    /// A block dominates itself, and every block dominates an unreachable one.
    pub fn dominates(&self, a: usize, b: usize) -> bool {
        match (&self.subtrees[a], &self.subtrees[b]) {
            (_, None) => true,
            (None, Some(_)) => false,
            (Some(above), Some(below)) => above.contains(below.end()),
        }
    }
}

fn immediate_dominators(cfg: &Cfg) -> Vec<Option<usize>> {
    // The work is on ranks in a depth-first order, where an ancestor has the lower rank.
    let (mut order, mut parents) = (Vec::new(), Vec::new());
    let mut ranks = vec![None; cfg.block_count()];
    let mut open = Vec::from_iter((cfg.block_count() > 0).then_some((0, 0)));
    while let Some((block, parent)) = open.pop() {
        if ranks[block].is_none() {
            ranks[block] = Some(order.len());
            open.extend(cfg.successors(block).iter().map(|&to| (to, order.len())));
            order.push(block);
            parents.push(parent);
        }
    }
    let mut forest = Forest {
        ancestors: parents.clone(),
        least: Vec::from_iter(0..order.len()),
        semidominators: Vec::from_iter(0..order.len()),
    };
    let (mut above, mut waiting) = (vec![0; order.len()], vec![Vec::new(); order.len()]);
    for rank in (0..order.len()).rev() {
        for below in std::mem::take(&mut waiting[rank]) {
            let least = forest.least_on_path(below, rank);
            let is_lower = forest.semidominators[least] < rank;
            above[below] = if is_lower { least } else { rank };
        }
        let sources = cfg.predecessors(order[rank]).iter();
        for from in sources.filter_map(|&from| ranks[from]) {
            let least = forest.least_on_path(from, rank);
            let semidominators = &mut forest.semidominators;
            semidominators[rank] = semidominators[rank].min(semidominators[least]);
        }
        waiting[forest.semidominators[rank]].push(rank);
    }
    for rank in 1..order.len() {
        if above[rank] != forest.semidominators[rank] {
            above[rank] = above[above[rank]];
        }
    }
    ranks
        .iter()
        .map(|rank| rank.filter(|&rank| rank > 0).map(|rank| order[above[rank]]))
        .collect()
}

/// The depth-first tree, with its paths cut short as they are followed.
struct Forest {
    ancestors: Vec<usize>,
    /// The node with the least semidominator on the part of the path that has been cut out.
    least: Vec<usize>,
    semidominators: Vec<usize>,
}

impl Forest {
    /// Of `node` and its ancestors with a rank above `limit`.
    fn least_on_path(&mut self, node: usize, limit: usize) -> usize {
        let path = std::iter::successors(Some(node), |&node| Some(self.ancestors[node]));
        let path = Vec::from_iter(path.take_while(|&node| node > limit));
        for pair in path.windows(2).rev() {
            let (below, above) = (pair[0], pair[1]);
            if self.semidominators[self.least[above]] < self.semidominators[self.least[below]] {
                self.least[below] = self.least[above];
            }
            self.ancestors[below] = self.ancestors[above];
        }
        self.least[node]
    }
}
