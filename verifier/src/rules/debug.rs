//! Debug instructions, and the numbers by which they refer to other instructions.

use std::collections::HashSet;

use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{Attachment, RegisterFlags};

use crate::code::{Code, Instruction};
use crate::error::Report;

/// Tests may write a `DBG_VALUE` with fewer, which then needs no location.
const DBG_VALUE_OPERANDS: usize = 4;

pub(super) fn check(code: &Code, report: &mut Report) {
    let has_debug_info = code.ir.is_some_and(|(_, ir)| ir.has_debug_info());
    let mut numbers = HashSet::new();
    for instruction in code.instructions() {
        if instruction.name().starts_with("DBG_VALUE")
            && instruction.operands.len() == DBG_VALUE_OPERANDS
        {
            let has_location = instruction.source.debug_location().is_some();
            report.require(
                has_location,
                instruction,
                "Missing DebugLoc for debug instruction",
            );
        }
        for operand in instruction
            .operands
            .iter()
            .filter(|operand| operand.has(RegisterFlags::DEBUG_USE))
        {
            let is_debug_use = instruction.source.is_debug() && operand.is_use();
            report.require(
                is_debug_use,
                operand,
                "Register operand must not be marked debug",
            );
        }
        if let Some(number) = tracking_number(instruction) {
            let is_meta = instruction.opcode.is(Traits::META);
            report.require(
                !is_meta,
                instruction,
                "Metadata instruction should not have a value tracking number",
            );
            let is_new = instruction.source.bundled || numbers.insert(number);
            report.require(
                is_new || !has_debug_info,
                instruction,
                "Instruction has a duplicated value tracking number",
            );
        }
    }
}

fn tracking_number(instruction: &Instruction) -> Option<u32> {
    instruction
        .source
        .attachments
        .iter()
        .find_map(|attachment| match attachment {
            Attachment::DebugInstrNumber(number @ 1..) => Some(*number),
            _ => None,
        })
}
