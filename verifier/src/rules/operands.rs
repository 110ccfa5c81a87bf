//! An instruction has the operands that its opcode lists: their number, kinds, ties and flags.

use mirfuzz_mir::target::{OperandInfo, OperandKind, Traits};
use mirfuzz_mir::{self as mir, InstructionFlags, MemoryFlags, RegisterFlags};

use crate::code::{Code, Instruction, Operand};
use crate::error::Report;

pub(super) fn check(code: &Code, report: &mut Report) {
    for instruction in code.instructions() {
        whole(instruction, report);
        let opcode = instruction.opcode;
        for (index, operand) in instruction.operands.iter().enumerate() {
            // A patchpoint need not have the result that its opcode lists.
            let is_absent_result = instruction.name() == "PATCHPOINT" && !operand.is_register();
            match opcode.operands.get(index) {
                Some(info) if index < opcode.defs && !is_absent_result => {
                    definition(operand, info, report)
                }
                Some(info) => {
                    if index + 1 < opcode.operands.len() || !opcode.is(Traits::VARIADIC) {
                        listed_use(code, instruction, operand, info, report);
                    }
                    tied_use(instruction, operand, info, report);
                }
                None => report.require(
                    opcode.is(Traits::VARIADIC) || may_be_extra(operand),
                    operand,
                    "Extra explicit operand on non-variadic instruction",
                ),
            }
            if index < opcode.defs {
                tied_definition(instruction, operand, report);
            }
            flags(code, operand, report);
        }
    }
}

fn whole(instruction: &Instruction, report: &mut Report) {
    let (expected, given) = (
        instruction.opcode.operands.len(),
        instruction.operands.len(),
    );
    if given < expected {
        report
            .add(instruction, "Too few operands")
            .note(format!("{expected} expected, {given} given"));
    }
    report.require(
        !instruction
            .source
            .flags
            .contains(InstructionFlags::NOCONVERGENT)
            || instruction.opcode.is(Traits::CONVERGENT),
        instruction,
        "NoConvergent flag expected only on convergent instructions.",
    );
    for memory in &instruction.source.memory {
        let is_allowed = |access, traits| !memory.flags.contains(access) || instruction.is(traits);
        report.require(
            is_allowed(MemoryFlags::LOAD, Traits::MAY_LOAD),
            instruction,
            "Missing mayLoad flag",
        );
        report.require(
            is_allowed(MemoryFlags::STORE, Traits::MAY_STORE),
            instruction,
            "Missing mayStore flag",
        );
    }
}

fn definition(operand: &Operand, info: &OperandInfo, report: &mut Report) {
    if !operand.is_register() {
        report.add(operand, "Explicit definition must be a register");
    } else if !operand.is_def() && !info.optional_def {
        report.add(operand, "Explicit definition marked as use");
    } else if operand.is_implicit() {
        report.add(operand, "Explicit definition marked as implicit");
    }
}

fn listed_use(
    code: &Code,
    instruction: &Instruction,
    operand: &Operand,
    info: &OperandInfo,
    report: &mut Report,
) {
    let may_define = info.optional_def || instruction.opcode.is(Traits::VARIADIC_DEFS);
    report.require(
        !operand.is_def() || may_define,
        operand,
        "Explicit operand marked as def",
    );
    report.require(
        !operand.is_implicit(),
        operand,
        "Explicit operand marked as implicit",
    );
    match (info.kind, operand.source) {
        (OperandKind::Register, mir::Operand::Register(_) | mir::Operand::Stack(_)) => {}
        (OperandKind::Register, _) => _ = report.add(operand, "Expected a register operand."),
        (OperandKind::PcRelative, _) if code.target.quirks.indexes_pc_relative => {}
        (OperandKind::Immediate | OperandKind::PcRelative, mir::Operand::Register(_)) => {
            report.add(operand, "Expected a non-register operand.");
        }
        _ => {}
    }
}

fn may_be_extra(operand: &Operand) -> bool {
    use mir::Operand::{CustomRegisterMask, McSymbol, Metadata, RegisterMask};
    operand.is_implicit()
        || matches!(
            operand.source,
            RegisterMask(_) | CustomRegisterMask(_) | Metadata(_) | McSymbol { .. }
        )
}

fn tied_use(instruction: &Instruction, operand: &Operand, info: &OperandInfo, report: &mut Report) {
    let message = match (info.tied_to.map(usize::from), operand.tie) {
        (None, None) => return,
        (None, Some(_)) => "Explicit operand should not be tied",
        (Some(_), _) if !operand.is_register() => "Tied use must be a register",
        (Some(_), None) => "Operand should be tied",
        (Some(expected), Some(tie)) if expected != tie => "Tied def doesn't match MCInstrDesc",
        (Some(_), Some(tie)) => match (operand.as_physical(), &instruction.operands[tie]) {
            (Some(_), def) if !def.is_register() => "Tied counterpart must be a register",
            (Some(used), def) if def.as_physical().is_some_and(|defined| defined != used) => {
                "Tied physical registers must match."
            }
            _ => return,
        },
    };
    report.add(operand, message);
}

fn tied_definition(instruction: &Instruction, operand: &Operand, report: &mut Report) {
    let Some(tie) = operand.tie else { return };
    match instruction.opcode.operands.get(tie) {
        Some(info) => report.require(
            info.tied_to.is_some(),
            operand,
            "Explicit def tied to explicit use without tie constraint",
        ),
        None => report.require(
            instruction.operands[tie].is_implicit(),
            operand,
            "Explicit def should be tied to implicit use",
        ),
    }
}

fn flags(code: &Code, operand: &Operand, report: &mut Report) {
    if operand
        .flags
        .contains(RegisterFlags::DEF | RegisterFlags::UNDEF)
        && operand.as_virtual().is_some()
    {
        report.require(
            operand.subregister.is_some(),
            operand,
            "Undef virtual register def operands require a subregister",
        );
    }
    if let Some(register) = operand
        .as_physical()
        .filter(|_| operand.has(RegisterFlags::RENAMABLE))
    {
        report.require(
            code.is_reserved(register) != Some(true),
            operand,
            "isRenamable set on reserved register",
        );
    }
}
