//! Inline assembly is its text, its flags, groups of operands that each start with their size,
//! perhaps a source location, and then only implicit registers.

use mirfuzz_mir as mir;

use crate::code::{Block, Code, Instruction};
use crate::error::Report;

/// From `HasSideEffects` to `MayUnwind`.
const KNOWN_FLAGS: std::ops::Range<i64> = 0..1 << 7;

pub(super) fn check(code: &Code, report: &mut Report) {
    for block in &code.blocks {
        for instruction in block
            .instructions
            .iter()
            .filter(|instruction| instruction.is_inline_asm())
        {
            template(instruction, report);
            if instruction.name() == "INLINEASM_BR" {
                targets(code, block, instruction, report);
            }
        }
    }
}

fn template(instruction: &Instruction, report: &mut Report) {
    let [text, flags, rest @ ..] = &instruction.operands[..] else {
        report.add(instruction, "Too few operands on inline asm");
        return;
    };
    let is_symbol = matches!(text.source, mir::Operand::ExternalSymbol { .. });
    report.require(is_symbol, text, "Asm string must be an external symbol");
    match flags.immediate() {
        Some(bits) => report.require(KNOWN_FLAGS.contains(&bits), flags, "Unknown asm flags"),
        None => _ = report.add(flags, "Asm flags must be an immediate"),
    }
    let mut rest = rest;
    while let Some(descriptor) = rest.first().and_then(|operand| operand.immediate()) {
        let Some(after) = rest.get(1 + group_size(descriptor)..) else {
            report.add(instruction, "Missing operands in last group");
            return;
        };
        rest = after;
    }
    if let [location, after @ ..] = rest
        && matches!(location.source, mir::Operand::Metadata(_))
    {
        rest = after;
    }
    for operand in rest {
        report.require(
            operand.is_implicit(),
            operand,
            "Expected implicit register after groups",
        );
    }
}

/// Bits 3 to 15 of the immediate that starts a group.
fn group_size(descriptor: i64) -> usize {
    usize::from(descriptor as u16 >> 3)
}

fn targets(code: &Code, block: &Block, instruction: &Instruction, report: &mut Report) {
    for operand in &instruction.operands {
        let is_successor = |target| code.cfg.successors(block.index).contains(&target);
        let holds = code.block_of(operand).is_none_or(is_successor);
        report.require(
            holds,
            operand,
            "INLINEASM_BR indirect target missing from successor list",
        );
    }
}
