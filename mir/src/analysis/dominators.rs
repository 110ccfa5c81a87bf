//! Dominance: `a` dominates `b` if every path from the entry to `b` passes through `a`.
//!
//! The tree comes from the iteration of Cooper, Harvey and Kennedy. Numbering it in post-order makes
//! each subtree a range, so that a query takes constant time.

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
    // The work is on ranks in reverse post-order, where a dominator has the lower rank.
    let order = cfg.reverse_post_order();
    let mut ranks = vec![None; cfg.block_count()];
    for (rank, &block) in order.iter().enumerate() {
        ranks[block] = Some(rank);
    }
    let mut above: Vec<usize> = vec![0; order.len()];
    let (mut visited, mut changed) = (1, true);
    while std::mem::take(&mut changed) {
        for (rank, &block) in order.iter().enumerate().skip(1) {
            let known = cfg
                .predecessors(block)
                .iter()
                .filter_map(|&from| ranks[from])
                .filter(|&from| from < visited);
            let common = known
                .reduce(|a, b| common_ancestor(&above, a, b))
                .unwrap_or(0);
            changed |= rank >= visited || above[rank] != common;
            above[rank] = common;
            visited = visited.max(rank + 1);
        }
    }
    ranks
        .iter()
        .map(|rank| rank.filter(|&rank| rank > 0).map(|rank| order[above[rank]]))
        .collect()
}

fn common_ancestor(above: &[usize], mut a: usize, mut b: usize) -> usize {
    while a != b {
        if a > b { a = above[a] } else { b = above[b] }
    }
    a
}
