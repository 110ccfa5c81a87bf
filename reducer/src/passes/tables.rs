//! Removes the rows of a function's tables that its code does not use.

use std::collections::HashSet;

use mirfuzz_mir::{Function, Name, Operand, Register, StackSlot, Value};

use crate::facts::{Facts, Unit};
use crate::picker::Picker;

/// Stack objects, constants and jump tables.
pub(super) fn unused(function: &mut Function, _: &Facts, picker: &mut Picker) -> Option<()> {
    let (mut slots, mut constants, mut tables) = (HashSet::new(), HashSet::new(), HashSet::new());
    for instruction in function.instructions() {
        slots.extend(instruction.memory.iter().filter_map(|one| one.stack_slot()));
        for operand in &instruction.operands {
            match *operand.bare() {
                Operand::Stack(slot) => slots.insert(slot),
                Operand::Constant { id, .. } => constants.insert(id),
                Operand::JumpTable(id) => tables.insert(id),
                _ => false,
            };
        }
    }
    let keys = function.properties.entries.iter();
    let sections = keys.filter_map(|entry| entry.value.as_mapping());
    let values = sections.flat_map(|section| &section.entries);
    slots.extend(values.filter_map(|entry| named_slot(&entry.value)));

    let mut stays = |used: bool| used || !picker.pick();
    function
        .fixed_stack
        .retain(|object| stays(slots.contains(&StackSlot::Fixed(object.id))));
    function
        .stack
        .retain(|object| stays(slots.contains(&StackSlot::Ordinary(object.id))));
    function
        .constants
        .retain(|constant| stays(constants.contains(&constant.id)));
    if let Some(jump_tables) = &mut function.jump_tables {
        let rows = &mut jump_tables.tables;
        rows.retain(|table| stays(tables.contains(&table.id)));
    }
    function.jump_tables.take_if(|all| all.tables.is_empty());
    function.call_sites.retain(|_| stays(false));
    Some(())
}

/// The object in a key such as `stackProtector: '%stack.0.guard'`.
fn named_slot(value: &Value) -> Option<StackSlot> {
    let mut words = value.as_str()?.split('.');
    let (kind, id) = (words.next()?, words.next()?.parse().ok()?);
    match kind {
        "%stack" => Some(StackSlot::Ordinary(id)),
        "%fixed-stack" => Some(StackSlot::Fixed(id)),
        _ => None,
    }
}

/// Live-ins that no instruction mentions.
pub(super) fn live_ins(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let mut read: HashSet<Unit> = HashSet::new();
    for operand in function.instructions().flat_map(|one| one.uses()) {
        if let Register::Physical(name) = &operand.register {
            read.extend(facts.units(name));
        }
    }
    let blocks = function.blocks.iter().flat_map(|block| &block.live_ins);
    let names = blocks.map(|live_in| &live_in.register);
    let names = names.chain(function.live_ins.iter().map(|live_in| &live_in.register));
    let mut seen = HashSet::new();
    let unread = names.filter(|&name| {
        seen.insert(name) && !facts.units(name).iter().any(|unit| read.contains(unit))
    });
    let gone: Vec<Name> = picker.among(unread.cloned());
    for block in &mut function.blocks {
        block.live_ins.retain(|one| !gone.contains(&one.register));
    }
    function
        .live_ins
        .retain(|one| !gone.contains(&one.register));
    Some(())
}
