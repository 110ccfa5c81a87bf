//! The control-flow graph, as LLVM's MIR reader builds it.
//!
//! A block's successors are those of its `successors:` line. Without one they are the blocks that
//! its instructions name, PHIs aside, and the next block unless it ends in a barrier.

use std::collections::{HashMap, HashSet};

use crate::{Block, Function, Instruction, Operand};

/// The edges of a function. A block is its index in [`Function::blocks`], not its number.
#[derive(Clone, Debug)]
pub struct Cfg {
    indices: HashMap<u32, usize>,
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
}

impl Cfg {
    /// `is_barrier` is asked only about the end of a block that has no `successors:` line; with a
    /// target it is [`Description::is_barrier`](crate::target::Description::is_barrier).
    /// Edges to blocks that do not exist are left out.
    pub fn new(function: &Function, is_barrier: impl Fn(&Instruction) -> bool) -> Self {
        let blocks = &function.blocks;
        let indices: HashMap<_, _> = blocks
            .iter()
            .enumerate()
            .map(|(index, block)| (block.number, index))
            .collect();
        let mut successors = Vec::with_capacity(blocks.len());
        for (index, block) in blocks.iter().enumerate() {
            let numbers = match &block.successors {
                Some(written) => written.iter().map(|successor| successor.block).collect(),
                None => block.inferred_successors(blocks.get(index + 1), &is_barrier),
            };
            let targets: Vec<usize> = numbers
                .iter()
                .filter_map(|number| indices.get(number).copied())
                .collect();
            successors.push(targets);
        }
        Self {
            indices,
            ..Self::from_edges(successors)
        }
    }

    /// Any graph, by the successors of each node. Its nodes have no numbers.
    ///
    /// # Panics
    /// If an edge leads to no node.
    pub fn from_edges(successors: Vec<Vec<usize>>) -> Self {
        let mut predecessors = vec![Vec::new(); successors.len()];
        for (from, targets) in successors.iter().enumerate() {
            targets.iter().for_each(|&to| predecessors[to].push(from));
        }
        Self {
            indices: HashMap::new(),
            successors,
            predecessors,
        }
    }

    pub fn block_count(&self) -> usize {
        self.successors.len()
    }

    /// The index of `%bb.number`.
    pub fn index_of(&self, number: u32) -> Option<usize> {
        self.indices.get(&number).copied()
    }

    pub fn successors(&self, block: usize) -> &[usize] {
        &self.successors[block]
    }

    pub fn predecessors(&self, block: usize) -> &[usize] {
        &self.predecessors[block]
    }

    /// The blocks that the entry reaches, each before its successors except along back edges.
    pub fn reverse_post_order(&self) -> Vec<usize> {
        let mut order = post_order(&self.successors);
        order.reverse();
        order
    }
}

/// The nodes that node 0 reaches, each after those first reached through it.
pub(super) fn post_order(edges: &[Vec<usize>]) -> Vec<usize> {
    let mut order = Vec::with_capacity(edges.len());
    let mut seen = vec![false; edges.len()];
    let mut path = Vec::new();
    if let Some(first) = edges.first() {
        seen[0] = true;
        path.push((0, first.iter()));
    }
    while let Some((node, remaining)) = path.last_mut() {
        if let Some(&next) = remaining.find(|&&next| !seen[next]) {
            seen[next] = true;
            path.push((next, edges[next].iter()));
        } else {
            order.push(*node);
            path.pop();
        }
    }
    order
}

impl Block {
    /// The numbers of the successors that LLVM gives this block if it has no `successors:` line.
    pub fn inferred_successors(
        &self,
        next: Option<&Block>,
        is_barrier: impl Fn(&Instruction) -> bool,
    ) -> Vec<u32> {
        let heads = self
            .bundles()
            .map(|bundle| &bundle[0])
            .filter(|head| !head.is_phi());
        let named = heads
            .flat_map(|head| &head.operands)
            .filter_map(Operand::as_block);
        let last = self
            .bundles()
            .rfind(|bundle| !bundle[0].is_debug() && bundle[0].opcode != "PSEUDO_PROBE");
        let falls_to = next.filter(|_| !last.is_some_and(|bundle| bundle.iter().any(is_barrier)));
        let mut seen = HashSet::new();
        named
            .chain(falls_to.map(|block| block.number))
            .filter(|&number| seen.insert(number))
            .collect()
    }
}
