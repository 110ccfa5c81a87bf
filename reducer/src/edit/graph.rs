//! Edits control flow, and then repairs what depends on it: branches, PHIs and jump tables.

use std::collections::{HashMap, HashSet};

use mirfuzz_mir::{Block, Function, Instruction, Operand, Successor};

use crate::facts::Facts;

/// A function whose edges are all spelled out, so that blocks can be edited in any order.
/// Blocks are indices, which hold until [`Graph::close`].
pub(crate) struct Graph<'a> {
    pub(crate) function: &'a mut Function,
    facts: &'a Facts<'a>,
    pub(crate) successors: Vec<Vec<usize>>,
    /// Where each block goes when it takes no branch.
    pub(crate) falls_to: Vec<Option<usize>>,
}

impl<'a> Graph<'a> {
    pub(crate) fn open(function: &'a mut Function, facts: &'a Facts<'a>) -> Self {
        let cfg = facts.cfg(function);
        let blocks = 0..function.blocks.len();
        let falls_to = |index: usize| {
            let last = function.blocks[index].instructions.last();
            let falls = !last.is_some_and(|last| facts.is_barrier(last));
            Some(index + 1).filter(|next| falls && cfg.successors(index).contains(next))
        };
        Graph {
            successors: blocks.clone().map(|i| cfg.successors(i).to_vec()).collect(),
            falls_to: blocks.map(falls_to).collect(),
            function,
            facts,
        }
    }

    pub(crate) fn number(&self, block: usize) -> u32 {
        self.function.blocks[block].number
    }

    pub(crate) fn predecessors(&self, block: usize) -> Vec<usize> {
        let blocks = 0..self.successors.len();
        blocks
            .filter(|&from| self.successors[from].contains(&block))
            .collect()
    }

    /// Deletes the terminators of `block`, which then goes to `target` or nowhere.
    pub(crate) fn end_at(&mut self, block: usize, target: Option<usize>) {
        let code = &mut self.function.blocks[block];
        code.instructions
            .truncate(self.facts.first_terminator(code));
        self.successors[block] = target.into_iter().collect();
        self.falls_to[block] = target;
    }

    /// Turns the edge from `block` to `old` into one to `new`. PHIs are the caller's to mend.
    pub(crate) fn redirect(&mut self, block: usize, old: usize, new: usize) {
        let targets = self.successors[block].iter_mut();
        for target in targets.chain(&mut self.falls_to[block]) {
            if *target == old {
                *target = new;
            }
        }
        let (old, new) = (self.number(old), self.number(new));
        let code = self.function.blocks[block].instructions.iter_mut();
        rename_block(code.filter(|one| !one.is_phi()), old, new);
        let tables = self.function.jump_tables.iter_mut();
        let tables = tables.flat_map(|tables| &mut tables.tables);
        for entry in tables.flat_map(|table| &mut table.blocks) {
            if *entry == old {
                *entry = new;
            }
        }
    }

    /// Tells the PHIs of `block` that what came from `old` now comes from `new`.
    pub(crate) fn rename_incoming(&mut self, block: usize, old: usize, new: usize) {
        let (old, new) = (self.number(old), self.number(new));
        let code = self.function.blocks[block].instructions.iter_mut();
        rename_block(code.filter(|one| one.is_phi()), old, new);
    }

    /// Deletes the blocks that can no longer be reached, and writes the edges back.
    pub(crate) fn close(mut self) -> Option<()> {
        let order = self.reachable();
        let mut predecessors: HashMap<usize, HashSet<u32>> = HashMap::new();
        for &block in &order {
            for &successor in &self.successors[block] {
                let from = predecessors.entry(successor).or_default();
                from.insert(self.number(block));
            }
        }
        for (place, &block) in order.iter().enumerate() {
            self.write_edges(block, order.get(place + 1).copied())?;
            let from = predecessors.remove(&block).unwrap_or_default();
            prune_phis(&mut self.function.blocks[block], &from);
        }
        let numbers: HashSet<u32> = order.iter().map(|&block| self.number(block)).collect();
        let function = self.function;
        function
            .blocks
            .retain(|block| numbers.contains(&block.number));
        let tables = function.jump_tables.iter_mut();
        for table in tables.flat_map(|tables| &mut tables.tables) {
            table.blocks.retain(|block| numbers.contains(block));
        }
        let operands = function.instructions().flat_map(|one| &one.operands);
        let mut named = operands.filter_map(Operand::as_block);
        named.all(|block| numbers.contains(&block)).then_some(())
    }

    /// In layout order.
    fn reachable(&self) -> Vec<usize> {
        let mut seen = vec![false; self.successors.len()];
        let mut pending: Vec<usize> = (0..seen.len()).take(1).collect();
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut seen[block], true) {
                pending.extend(&self.successors[block]);
            }
        }
        (0..seen.len()).filter(|&block| seen[block]).collect()
    }

    fn write_edges(&mut self, index: usize, next: Option<usize>) -> Option<()> {
        if let Some(target) = self.falls_to[index].filter(|&target| Some(target) != next) {
            let jump = self.facts.jump_to(self.number(target))?;
            self.function.blocks[index].instructions.push(jump);
        }
        let targets = self.successors[index].iter();
        let wanted: Vec<u32> = targets.map(|&target| self.number(target)).collect();
        let blocks = &self.function.blocks;
        let given = match &blocks[index].successors {
            Some(written) => written.iter().map(|edge| edge.block).collect(),
            None => blocks[index].inferred_successors(next.map(|next| &blocks[next]), |last| {
                self.facts.is_barrier(last)
            }),
        };
        if given != wanted {
            let edges = wanted.into_iter().map(Successor::new).collect();
            self.function.blocks[index].successors = Some(edges);
        }
        Some(())
    }
}

fn rename_block<'i>(code: impl Iterator<Item = &'i mut Instruction>, old: u32, new: u32) {
    for operand in code.flat_map(|instruction| &mut instruction.operands) {
        if operand.as_block() == Some(old) {
            *operand.bare_mut() = Operand::Block(new);
        }
    }
}

/// The values that a PHI chooses from, each with the number of its block.
pub(crate) fn incoming(phi: &Instruction) -> impl Iterator<Item = (&Operand, u32)> {
    let pairs = phi.operands.get(1..).unwrap_or_default().chunks_exact(2);
    pairs.filter_map(|pair| Some((&pair[0], pair[1].as_block()?)))
}

/// Drops the inputs of lost edges. With one edge left, PHIs are copies.
fn prune_phis(block: &mut Block, predecessors: &HashSet<u32>) {
    for phi in block.instructions.iter_mut().filter(|one| one.is_phi()) {
        let live = incoming(phi).filter(|(_, from)| predecessors.contains(from));
        let inputs: Vec<_> = live
            .flat_map(|(value, from)| [value.clone(), Operand::Block(from)])
            .collect();
        phi.operands.truncate(1);
        phi.operands.extend(inputs);
        if predecessors.len() == 1 {
            phi.opcode = "COPY".into();
            phi.operands.truncate(2);
        }
    }
}
