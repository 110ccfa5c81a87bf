//! Numbers registers, blocks and table rows from zero, in the order in which they appear.

use std::collections::HashMap;

use mirfuzz_mir::{Function, Instruction, Mapping, Operand, Pointer, Register, StackSlot, Value};

use crate::facts::Facts;
use crate::picker::Picker;

/// Old numbers to new.
type Numbers = HashMap<u32, u32>;

pub(super) fn renumber(function: &mut Function, _: &Facts, picker: &mut Picker) -> Option<()> {
    // Keys and operands that the model does not interpret would keep the old numbers.
    let rows = function.registers.iter().map(|row| &row.other);
    let opaque = rows.chain([&function.properties]).any(has_reference)
        || function
            .instructions()
            .any(|one| one.unknown_syntax().next().is_some())
        || function
            .blocks
            .iter()
            .any(|one| one.unknown_syntax().next().is_some());
    if !opaque && picker.pick() {
        registers(function);
        blocks_and_rows(function)?;
    }
    Some(())
}

fn has_reference(keys: &Mapping) -> bool {
    fn refers(value: &Value) -> bool {
        match value {
            Value::Plain(text) | Value::Quoted(text) => text.starts_with('%'),
            Value::Sequence(items) => items.iter().any(refers),
            Value::Mapping(keys) => has_reference(keys),
        }
    }
    keys.entries.iter().any(|entry| refers(&entry.value))
}

fn registers(function: &mut Function) {
    let mut numbers: HashMap<Register, u32> = HashMap::new();
    let mut number = |register: &Register| {
        let next = numbers.len() as u32;
        *numbers.entry(register.clone()).or_insert(next)
    };
    let defs = function.instructions().flat_map(Instruction::defs);
    for def in defs.filter(|def| def.register.is_virtual()) {
        number(&def.register);
    }
    for row in &mut function.registers {
        row.id = number(&Register::Virtual(row.id));
    }
    let code = function
        .blocks
        .iter_mut()
        .flat_map(|block| &mut block.instructions);
    let operands = code.flat_map(Instruction::registers_mut);
    let live_ins = function.live_ins.iter_mut();
    let mentions = operands
        .map(|operand| &mut operand.register)
        .chain(live_ins.filter_map(|live_in| live_in.virtual_register.as_mut()));
    for register in mentions.filter(|register| register.is_virtual()) {
        *register = Register::Virtual(number(register));
    }
}

fn count_off<'a>(ids: impl Iterator<Item = &'a mut u32>) -> Numbers {
    let assign = |(new, id): (u32, &mut u32)| (std::mem::replace(id, new), new);
    (0..).zip(ids).map(assign).collect()
}

fn update(id: &mut u32, numbers: &Numbers) -> Option<()> {
    *id = *numbers.get(id)?;
    Some(())
}

fn blocks_and_rows(function: &mut Function) -> Option<()> {
    let blocks = count_off(function.blocks.iter_mut().map(|block| &mut block.number));
    let stack = count_off(function.stack.iter_mut().map(|row| &mut row.id));
    let fixed = count_off(function.fixed_stack.iter_mut().map(|row| &mut row.id));
    let constants = count_off(function.constants.iter_mut().map(|row| &mut row.id));
    let mut tables = Numbers::new();
    if let Some(all) = &mut function.jump_tables {
        tables = count_off(all.tables.iter_mut().map(|row| &mut row.id));
        for entry in all.tables.iter_mut().flat_map(|row| &mut row.blocks) {
            update(entry, &blocks)?;
        }
    }
    let update_slot = |slot: &mut StackSlot| match slot {
        StackSlot::Ordinary(id) => update(id, &stack),
        StackSlot::Fixed(id) => update(id, &fixed),
    };
    let edges = function
        .blocks
        .iter_mut()
        .flat_map(|block| &mut block.successors);
    for edge in edges.flatten() {
        update(&mut edge.block, &blocks)?;
    }
    for instruction in function.instructions_mut() {
        for operand in &mut instruction.operands {
            match operand.bare_mut() {
                Operand::Block(id) => update(id, &blocks)?,
                Operand::Constant { id, .. } => update(id, &constants)?,
                Operand::JumpTable(id) => update(id, &tables)?,
                Operand::Stack(slot) => update_slot(slot)?,
                _ => {}
            }
        }
        for access in &mut instruction.memory {
            if let Some(Pointer::StackObject(slot)) = &mut access.pointer {
                update_slot(slot)?;
            }
        }
    }
    Some(())
}
