//! Simplifies the instructions that stay.

use mirfuzz_mir::{Function, Instruction, InstructionFlags, Operand, RegisterFlags};

use crate::AllowedChanges;
use crate::edit::{Orphans, edit_body};
use crate::facts::Facts;
use crate::picker::Picker;

/// Drops implicit operands that the opcode does not call for. Of physical registers only the
/// arguments of calls and returns go, unless anything may: LLVM adds the others for a reason.
pub(super) fn implicit(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let mut chosen = Vec::new();
    for (index, instruction) in function.instructions().enumerate() {
        let is_optional = |&(_, operand): &(usize, &Operand)| {
            operand.as_register().is_some_and(|operand| {
                // An expansion finds its scratch register by its position.
                let is_scratch = operand.flags.contains(RegisterFlags::EARLY_CLOBBER);
                let allowed = (operand.register.is_virtual() && !is_scratch)
                    || facts.allowed == AllowedChanges::Free
                    || facts.is_argument(instruction, operand);
                operand.is_implicit() && allowed && !facts.implies(instruction, operand)
            })
        };
        let sites = instruction.operands.iter().enumerate().filter(is_optional);
        chosen.extend(picker.among(sites.map(|(position, _)| (index, position))));
    }
    if chosen.is_empty() {
        return Some(());
    }
    edit_body(function, facts, Orphans::Remove, |function| {
        let mut code: Vec<&mut Instruction> = function.instructions_mut().collect();
        for &(index, position) in chosen.iter().rev() {
            code[index].operands.remove(position);
        }
        Some(())
    })
}

/// Drops the flags that only promise something, which any pass of LLVM may do too.
pub(super) fn flags(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    let (mut kept, mut optional) = (InstructionFlags::empty(), RegisterFlags::KILLED);
    if facts.allowed == AllowedChanges::Free {
        optional |= RegisterFlags::DEAD | RegisterFlags::RENAMABLE;
    } else {
        kept = InstructionFlags::FRAME_SETUP | InstructionFlags::FRAME_DESTROY;
    }
    for instruction in function.instructions_mut() {
        if !kept.contains(instruction.flags) && picker.pick() {
            instruction.flags &= kept;
        }
        for operand in instruction.registers_mut() {
            if operand.flags.intersects(optional) && picker.pick() {
                operand.flags -= optional;
            }
        }
    }
    Some(())
}

/// Drops memory operands, which says that the instruction may touch any memory.
pub(super) fn memory(function: &mut Function, _: &Facts, picker: &mut Picker) -> Option<()> {
    let selected = |instruction: &&mut Instruction| !instruction.opcode.starts_with("G_");
    for instruction in function.instructions_mut().filter(selected) {
        if !instruction.memory.is_empty() && picker.pick() {
            instruction.memory.clear();
        }
    }
    Some(())
}

/// Sets long immediates to zero. Which values an opcode accepts is written nowhere, so this is only
/// for a predicate that answers for the result.
pub(super) fn immediates(
    function: &mut Function,
    facts: &Facts,
    picker: &mut Picker,
) -> Option<()> {
    const ONE_DIGIT: std::ops::RangeInclusive<i64> = 0..=9;
    if facts.allowed != AllowedChanges::Free {
        return Some(());
    }
    // The immediates of inline assembly describe its other operands.
    let plain = |one: &&mut Instruction| !one.opcode.starts_with("INLINEASM");
    let code = function.instructions_mut().filter(plain);
    for operand in code.flat_map(|instruction| &mut instruction.operands) {
        match operand {
            Operand::Immediate(value) if !ONE_DIGIT.contains(value) && picker.pick() => *value = 0,
            Operand::TypedInteger { value, .. } if value.len() > 1 && picker.pick() => {
                *value = "0".into();
            }
            _ => {}
        }
    }
    Some(())
}
