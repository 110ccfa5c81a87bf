//! What is copied to the flags was copied from them, and is used for nothing else, on a back end
//! where no instruction does such a copy.

use crate::code::{Code, Instruction, Operand};
use crate::error::Report;

pub(super) fn check(code: &Code, report: &mut Report) {
    let flags = code.target.quirks.copied_flags;
    let flags = flags.and_then(|name| code.target.registers.id(name));
    let Some(flags) = flags.filter(|_| code.is_ssa) else {
        return;
    };
    let is_flags = |operand: &Operand| operand.as_physical() == Some(flags);
    let mut holds_flags = vec![false; code.virtuals.len()];
    for (to, from) in code.instructions().filter_map(copy) {
        if let Some(register) = to.as_virtual() {
            holds_flags[register] = is_flags(from);
        }
    }
    let holds_flags = |operand: &Operand| operand.as_virtual().is_some_and(|one| holds_flags[one]);
    for instruction in code.instructions().filter(|one| !one.source.is_debug()) {
        if let Some((_, from)) = copy(instruction).filter(|(to, _)| is_flags(to)) {
            let message = "Copy to the flags of a value that was not copied from them";
            report.require(holds_flags(from), from, message);
            continue;
        }
        for operand in instruction.operands.iter().filter(|one| one.is_use()) {
            let message = "Copy of the flags is used as a value";
            report.require(!holds_flags(operand), operand, message);
        }
    }
}

/// The destination and the source of a `COPY`.
fn copy<'a>(instruction: &'a Instruction) -> Option<(&'a Operand<'a>, &'a Operand<'a>)> {
    match (instruction.name(), &instruction.operands[..]) {
        ("COPY", [to, from, ..]) => Some((to, from)),
        _ => None,
    }
}
