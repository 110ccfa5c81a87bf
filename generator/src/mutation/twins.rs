//! Copies of code that differ from it in little, for the passes that pair, merge or outline.

use std::collections::HashMap;

use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{
    AtomicOrdering, Block, Instruction, MemoryAttribute, MemoryFlags, MemoryOperand, MemorySize,
    Operand, Register, RegisterFlags, Type,
};

use super::{Site, is_plain};
use crate::Dice;

/// The same load or store again, beside the first or with another memory operand.
pub(super) fn access(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    (site.is_selected_ssa()
        && site.here().memory.len() == 1
        && site
            .here()
            .defs()
            .all(|def| def.register.is_virtual() && !def.is_implicit()))
    .then_some(())?;
    let beside = site.beside(dice).filter(|_| dice.chance(0.7));
    let must_differ = beside.is_none();
    let mut twin = beside.unwrap_or_else(|| site.here().clone());
    if must_differ || dice.chance(0.2) {
        strengthen(&mut twin.memory[0], dice);
    }
    twin.comments.clear();
    let index = site.index;
    for instruction in [&mut twin, &mut site.instructions()[index]] {
        instruction
            .registers_mut()
            .for_each(|operand| operand.flags -= RegisterFlags::KILLED);
    }
    let results = site.renumber(std::slice::from_mut(&mut twin));
    site.instructions().insert(index + 1, twin);
    results
        .into_iter()
        .for_each(|result| site.observe(index + 2, result));
    Some(())
}

/// Makes it volatile, or atomic in a way that needs no other instruction.
fn strengthen(memory: &mut MemoryOperand, dice: &mut Dice) {
    let is_plain_word = matches!(memory.size, MemorySize::Type(Type::Scalar(8 | 16 | 32)))
        && memory.ordering.is_none()
        && !memory
            .attributes
            .iter()
            .any(|one| matches!(one, MemoryAttribute::Align(_)));
    memory.flags -= MemoryFlags::INVARIANT;
    match is_plain_word
        && !memory
            .flags
            .contains(MemoryFlags::LOAD | MemoryFlags::STORE)
        && dice.chance(0.5)
    {
        true => memory.ordering = Some(AtomicOrdering::Monotonic),
        false => memory.flags |= MemoryFlags::VOLATILE,
    }
}

/// One of the branches to a block that returns gets a copy of that for itself.
pub(super) fn tail(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let (blocks, target) = (&site.function.blocks, site.target);
    let is = |block: &Block, traits| {
        block
            .instructions
            .last()
            .and_then(|last| target.opcodes.get(&last.opcode))
            .is_some_and(|opcode| opcode.is(traits))
    };
    let is_copyable = |one: &Instruction| {
        one.is_phi()
            || is_plain(one, target)
            || one.opcode == "INLINEASM"
            || target.is(one, Traits::RETURN)
    };
    let own = &blocks[site.block];
    (site.is_selected_ssa()
        && is(own, Traits::RETURN)
        && is(blocks.last()?, Traits::BARRIER)
        && own.attributes.is_empty()
        && own.instructions.iter().all(is_copyable))
    .then_some(())?;
    let names_it = |block: &Block| {
        block
            .instructions
            .iter()
            .filter(|one| !one.is_phi())
            .flat_map(|one| &one.operands)
            .any(|operand| *operand == Operand::Block(own.number))
    };
    let is_predecessor = |block: &&Block| {
        block
            .successors
            .iter()
            .flatten()
            .any(|next| next.block == own.number)
            || names_it(block)
    };
    let branching = Vec::from_iter((0..blocks.len()).filter(|&index| {
        names_it(&blocks[index]) && (index + 1 != site.block || is(&blocks[index], Traits::BARRIER))
    }));
    let from = *dice.pick(&branching).filter(|_| {
        blocks.iter().filter(is_predecessor).count() > 1 && site.function.jump_tables.is_none()
    })?;

    let (old, from_number) = (own.number, blocks[from].number);
    let mut twin = Block {
        number: blocks.iter().map(|block| block.number).max()? + 1,
        name: None,
        comments: Vec::new(),
        ..own.clone()
    };
    let edges = |phi: &mut Instruction, is_kept: &dyn Fn(bool) -> bool| {
        let pairs = phi.operands.split_off(1);
        phi.operands.extend(
            pairs
                .chunks(2)
                .filter(|pair| is_kept(pair[1] == Operand::Block(from_number)))
                .flatten()
                .cloned(),
        );
    };
    twin.instructions
        .iter_mut()
        .filter(|one| one.is_phi())
        .for_each(|phi| edges(phi, &|is_its| is_its));
    site.instructions()
        .iter_mut()
        .filter(|one| one.is_phi())
        .for_each(|phi| edges(phi, &|is_its| !is_its));
    site.renumber(&mut twin.instructions);
    if let Some(memory) = twin
        .instructions
        .iter_mut()
        .flat_map(|one| &mut one.memory)
        .next()
        .filter(|_| dice.chance(0.6))
    {
        strengthen(memory, dice);
    }
    let from = &mut site.function.blocks[from];
    let operands = from
        .instructions
        .iter_mut()
        .filter(|one| !one.is_phi())
        .flat_map(|one| &mut one.operands);
    operands
        .filter(|operand| **operand == Operand::Block(old))
        .for_each(|operand| *operand = Operand::Block(twin.number));
    from.successors
        .iter_mut()
        .flatten()
        .filter(|next| next.block == old)
        .for_each(|next| next.block = twin.number);
    site.function.blocks.push(twin);
    Some(())
}

impl Site<'_> {
    /// Gives copied instructions registers of their own for what they define, and returns those.
    fn renumber(&self, copies: &mut [Instruction]) -> Vec<Register> {
        let (mut fresh, mut results) = (HashMap::new(), Vec::new());
        for operand in copies
            .iter_mut()
            .flat_map(Instruction::registers_mut)
            .filter(|operand| operand.register.is_virtual())
        {
            if operand.is_def() {
                operand.class = self.registers.class(&operand.register).cloned();
                operand.flags -= RegisterFlags::DEAD;
                let register = results.push_mut(Register::Virtual(
                    self.registers.next_number() + fresh.len() as u32,
                ));
                fresh.insert(operand.register.clone(), register.clone());
            }
            operand.register = fresh
                .get(&operand.register)
                .unwrap_or(&operand.register)
                .clone();
        }
        results
    }
}
