//! Edits that keep a function valid, for the passes to build on.

mod dataflow;
mod graph;
mod physical;
mod removal;
mod values;

use std::collections::{HashMap, HashSet};

use mirfuzz_mir::{Function, Instruction, Position, Register, VirtualRegisters};

pub(crate) use dataflow::Dataflow;
pub(crate) use graph::{Graph, incoming};
pub(crate) use removal::{Mend, clear_lifetime_flags, remove};
pub(crate) use values::{Value, Values};

use crate::facts::Facts;

/// What becomes of the instructions that an edit leaves with no reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Orphans {
    Remove,
    Keep,
}

/// Runs `edit`, then brings the function's tables in line with its new body.
/// `None`, here and in all edits, means that the result would not be valid.
pub(crate) fn edit_body(
    function: &mut Function,
    facts: &Facts,
    orphans: Orphans,
    edit: impl FnOnce(&mut Function) -> Option<()>,
) -> Option<()> {
    // Positions are neither printed nor compared, so they can carry identity through the edit.
    for (line, instruction) in (1..).zip(function.instructions_mut()) {
        instruction.position = Position { line, column: 0 };
    }
    let calls: Vec<_> = function
        .call_sites
        .iter()
        .map(|site| {
            let block = function.blocks.get(site.block as usize)?;
            block.instructions.get(site.offset as usize).map(identity)
        })
        .collect();
    let registers = VirtualRegisters::new(function);
    let were_read = (orphans == Orphans::Remove).then(|| removal::needed(function, facts));

    edit(function)?;

    if let Some(were_read) = were_read {
        let was_read = |instruction: &Instruction| {
            let index = identity(instruction).checked_sub(1);
            index.is_some_and(|index| were_read[index as usize])
        };
        removal::remove_orphans(function, facts, was_read);
    }
    relocate_call_sites(function, &calls);
    redeclare_registers(function, &registers);
    Some(())
}

/// Zero for an instruction that the edit made.
fn identity(instruction: &Instruction) -> u32 {
    instruction.position.line
}

fn relocate_call_sites(function: &mut Function, calls: &[Option<u32>]) {
    if calls.is_empty() {
        return;
    }
    let mut places = HashMap::new();
    for (index, block) in (0..).zip(&function.blocks) {
        for (offset, instruction) in (0..).zip(&block.instructions) {
            places.insert(identity(instruction), (index, offset));
        }
    }
    let mut calls = calls.iter();
    function.call_sites.retain_mut(|site| {
        let place = calls.next().and_then(|call| places.get(call.as_ref()?));
        if let Some(&place) = place {
            (site.block, site.offset) = place;
        }
        place.is_some()
    });
}

/// Forgets the registers that are gone, and restores a class that went with its only mention.
fn redeclare_registers(function: &mut Function, before: &VirtualRegisters) {
    let after = VirtualRegisters::new(function);
    let mut mentioned = HashSet::new();
    let operands = function
        .instructions_mut()
        .flat_map(Instruction::registers_mut);
    for operand in operands.filter(|operand| operand.register.is_virtual()) {
        if mentioned.insert(operand.register.clone()) && after.class(&operand.register).is_none() {
            operand.class = before.class(&operand.register).cloned();
        }
        if operand.is_def() || operand.class.is_some() {
            operand.ty = operand.ty.or(before.ty(&operand.register));
        }
    }
    function
        .registers
        .retain(|row| mentioned.contains(&Register::Virtual(row.id)));
    for live_in in &mut function.live_ins {
        live_in
            .virtual_register
            .take_if(|register| !mentioned.contains(register));
    }
}
