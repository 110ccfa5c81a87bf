//! Which instructions feed which. An instruction is its index in [`Function::instructions`].

use std::collections::HashMap;
use std::ops::Range;

use mirfuzz_mir::{Cfg, Function, Instruction, Name, Register, RegisterOperand};

use crate::facts::{Facts, Unit};

/// A physical register that `def` defines and its own block reads, or passes on.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Feed {
    pub(crate) register: Name,
    pub(crate) def: usize,
    pub(crate) implicit: bool,
}

#[derive(Debug)]
pub(crate) struct Dataflow {
    pub(crate) cfg: Cfg,
    /// The instructions of each block.
    pub(crate) spans: Vec<Range<usize>>,
    pub(crate) block_of: Vec<usize>,
    /// The definitions of each virtual register, in order.
    pub(crate) defs: HashMap<Register, Vec<usize>>,
    pub(crate) feeds: Vec<Vec<Feed>>,
    /// For each block, what feeds the live-ins of its successors.
    pub(crate) live_outs: Vec<Vec<Feed>>,
    /// Whether anything but debug information reads a result of the instruction.
    pub(crate) read: Vec<bool>,
    /// What stays or goes together, kept at the first of them: a bundle, or a call with the
    /// pseudo-instructions around it. Empty at the others.
    pub(crate) members: Vec<Vec<usize>>,
    pub(crate) leader: Vec<usize>,
    /// Terminators, which only an edit of the graph may remove.
    pub(crate) pinned: Vec<bool>,
}

impl Dataflow {
    pub(crate) fn new(function: &Function, facts: &Facts) -> Self {
        let count = function.instruction_count();
        let mut flow = Dataflow {
            cfg: facts.cfg(function),
            spans: Vec::new(),
            block_of: Vec::with_capacity(count),
            defs: HashMap::new(),
            feeds: Vec::with_capacity(count),
            live_outs: Vec::new(),
            read: vec![false; count],
            members: vec![Vec::new(); count],
            leader: Vec::with_capacity(count),
            pinned: Vec::with_capacity(count),
        };
        for (index, block) in function.blocks.iter().enumerate() {
            let (start, length) = (flow.block_of.len(), block.instructions.len());
            let body = facts.first_terminator(block);
            flow.spans.push(start..start + length);
            flow.block_of.resize(start + length, index);
            flow.pinned.extend((0..length).map(|offset| offset >= body));
            flow.follow_physical(function, index, facts);
        }
        flow.group(function, facts);
        flow.follow_virtual(function);
        flow
    }

    fn follow_physical(&mut self, function: &Function, block: usize, facts: &Facts) {
        let mut latest: HashMap<Unit, (usize, bool)> = HashMap::new();
        let feeds_of = |latest: &HashMap<Unit, (usize, bool)>, register: &Name| {
            let units = facts.units(register);
            let defs = units.iter().filter_map(|unit| latest.get(unit));
            let feed = |&(def, implicit): &(usize, bool)| Feed {
                register: register.clone(),
                def,
                implicit,
            };
            let mut feeds: Vec<Feed> = defs.map(feed).collect();
            feeds.dedup();
            feeds
        };
        let instructions = &function.blocks[block].instructions;
        for (index, instruction) in self.spans[block].clone().zip(instructions) {
            let physical = |operand: &RegisterOperand| match &operand.register {
                Register::Physical(name) if !facts.is_reserved(&operand.register) => {
                    Some(name.clone())
                }
                _ => None,
            };
            let read = reads(instruction).filter_map(physical);
            self.feeds
                .push(read.flat_map(|name| feeds_of(&latest, &name)).collect());
            for def in instruction.defs() {
                for unit in physical(def).iter().flat_map(|name| facts.units(name)) {
                    latest.insert(unit, (index, def.is_implicit()));
                }
            }
        }
        let successors = self.cfg.successors(block).iter();
        let live = successors.flat_map(|&successor| &function.blocks[successor].live_ins);
        let passed_on = live.flat_map(|live_in| feeds_of(&latest, &live_in.register));
        self.live_outs.push(passed_on.collect());
    }

    fn group(&mut self, function: &Function, facts: &Facts) {
        let mut open_call = None;
        for (index, instruction) in function.instructions().enumerate() {
            let leader = if instruction.bundled && index > 0 {
                self.leader[index - 1]
            } else if facts.adjusts_call_frame(instruction) {
                open_call.take().unwrap_or_else(|| *open_call.insert(index))
            } else {
                let call = open_call.filter(|_| facts.is_call(instruction));
                call.unwrap_or(index)
            };
            self.leader.push(leader);
            self.members[leader].push(index);
        }
    }

    fn follow_virtual(&mut self, function: &Function) {
        let mut readers = HashMap::new();
        for (index, instruction) in function.instructions().enumerate() {
            for def in instruction.defs().filter(|def| def.register.is_virtual()) {
                let defs = self.defs.entry(def.register.clone()).or_default();
                defs.push(index);
            }
            readers.extend(reads(instruction).map(|read| (&read.register, index)));
        }
        let virtual_defs = readers.keys().filter_map(|&read| self.defs.get(read));
        let feeds = self.feeds.iter().chain(&self.live_outs).flatten();
        let physical_defs = feeds.map(|feed| &feed.def);
        for &def in virtual_defs.flatten().chain(physical_defs) {
            self.read[def] = true;
        }
    }

    /// The leaders of the groups that can be removed.
    pub(crate) fn removable(&self) -> impl Iterator<Item = usize> {
        (0..self.leader.len()).filter(|&index| {
            let members = &self.members[index];
            !members.is_empty() && members.iter().all(|&member| !self.pinned[member])
        })
    }

    pub(crate) fn defs_of(&self, register: &Register) -> &[usize] {
        self.defs.get(register).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn instruction<'f>(&self, function: &'f Function, index: usize) -> &'f Instruction {
        let block = self.block_of[index];
        &function.blocks[block].instructions[index - self.spans[block].start]
    }

    pub(crate) fn instruction_mut<'f>(
        &self,
        function: &'f mut Function,
        index: usize,
    ) -> &'f mut Instruction {
        let block = self.block_of[index];
        &mut function.blocks[block].instructions[index - self.spans[block].start]
    }

    /// Where an operand is read: a block, and the first instruction that comes too late to define
    /// it. A PHI reads at the end of the predecessor.
    pub(crate) fn read_point(&self, function: &Function, index: usize, operand: usize) -> Point {
        let instruction = self.instruction(function, index);
        let from = instruction.operands.get(operand + 1);
        let predecessor = from
            .filter(|_| instruction.is_phi())
            .and_then(|from| self.cfg.index_of(from.as_block()?));
        match predecessor {
            Some(block) => (block, self.spans[block].end),
            None => (self.block_of[index], index),
        }
    }
}

/// A block, and an instruction of it or its end.
pub(crate) type Point = (usize, usize);

/// The operands whose value the instruction depends on.
pub(super) fn reads(instruction: &Instruction) -> impl Iterator<Item = &RegisterOperand> {
    let operands = instruction.registers();
    operands.filter(|operand| operand.reads_register() && !instruction.is_debug())
}
