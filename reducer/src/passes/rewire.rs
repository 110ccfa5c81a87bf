//! Tries each value in place of each other one, where that leaves an instruction with no reader.
//! The number of such cuts is quadratic, so the larger the function, the fewer values are tried.

use std::collections::HashSet;

use mirfuzz_mir::{Function, Instruction, RegisterFlags};

use crate::AllowedChanges;
use crate::edit::{Dataflow, Orphans, Value, Values, clear_lifetime_flags, edit_body};
use crate::facts::Facts;
use crate::picker::Picker;

/// Shared evenly among the instructions.
const MAX_SITES: usize = 64;

/// An instruction, one of its operands, and what that will read.
type Change = (usize, usize, Value);

pub(super) fn rewire(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let each = MAX_SITES / function.instruction_count().max(1);
    if each == 0 {
        return Some(());
    }
    let flow = Dataflow::new(function, facts);
    let values = Values::new(function, facts, &flow);
    let alternatives = |old: usize| {
        let (function, flow, values) = (&*function, &flow, &values);
        let others = (0..flow.leader.len()).rev().filter(move |&new| new != old);
        let possible = others.filter_map(move |new| changes(function, flow, values, old, new));
        possible.take(each)
    };
    let sites = flow
        .removable()
        .filter(|&old| flow.read[old])
        .flat_map(alternatives);
    let chosen = picker.among(sites).concat();
    shrink(function, facts, !chosen.is_empty(), |function| {
        let mut stretched = HashSet::new();
        for (reader, position, value) in chosen {
            let operand = &mut flow.instruction_mut(function, reader).operands[position];
            value.put_in(operand.as_register_mut()?);
            stretched.insert(value.register);
        }
        clear_lifetime_flags(function, &stretched);
        Some(())
    })
}

/// What it takes for the readers of `old` to read a result of `new`, if all of them can.
fn changes(
    function: &Function,
    flow: &Dataflow,
    values: &Values,
    old: usize,
    new: usize,
) -> Option<Vec<Change>> {
    let mut changes = Vec::new();
    for (index, reader) in function.instructions().enumerate() {
        for (position, operand) in reader.operands.iter().enumerate() {
            let read = operand.as_register().filter(|one| one.reads_register());
            if let Some(read) = read.filter(|read| flow.defs_of(&read.register) == [old]) {
                let point = flow.read_point(function, index, position);
                let value = values.offered_by(new, reader, read);
                changes.push((
                    index,
                    position,
                    value.filter(|_| values.precedes(new, point))?,
                ));
            }
        }
    }
    (!changes.is_empty()).then_some(changes)
}

/// Replaces a computation by `IMPLICIT_DEF`, where that frees its inputs. A failure without
/// undefined values is worth more than a shorter one with them, so it takes a free hand.
pub(super) fn implicit_defs(
    function: &mut Function,
    facts: &Facts,
    picker: &mut Picker,
) -> Option<()> {
    if facts.allowed != AllowedChanges::Free {
        return Some(());
    }
    let flow = Dataflow::new(function, facts);
    let is_site = |&index: &usize| {
        let instruction = flow.instruction(function, index);
        flow.read[index]
            && !instruction.is_phi()
            && instruction.leading_defs() == 1
            && instruction.uses().any(|read| read.register.is_virtual())
    };
    let chosen = picker.among(flow.removable().filter(is_site));
    shrink(function, facts, !chosen.is_empty(), |function| {
        for index in chosen {
            let instruction = flow.instruction_mut(function, index);
            let mut def = instruction.defs().next()?.clone();
            def.flags.remove(RegisterFlags::EARLY_CLOBBER);
            let generic = instruction.opcode.starts_with("G_");
            let opcode = if generic {
                "G_IMPLICIT_DEF"
            } else {
                "IMPLICIT_DEF"
            };
            *instruction = Instruction {
                position: instruction.position,
                ..Instruction::new(opcode, [def.into()])
            };
        }
        Some(())
    })
}

/// Runs `edit` if it is `wanted`, and keeps it only if instructions go.
fn shrink(
    function: &mut Function,
    facts: &Facts,
    wanted: bool,
    edit: impl FnOnce(&mut Function) -> Option<()>,
) -> Option<()> {
    if !wanted {
        return Some(());
    }
    let before = function.instruction_count();
    edit_body(function, facts, Orphans::Remove, edit)?;
    (function.instruction_count() < before).then_some(())
}
