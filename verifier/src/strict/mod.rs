//! Rules that plain `llc -verify-machineinstrs` does not apply. They run only on a function that
//! tracks liveness and keeps all the others.

mod components;
mod flag_copies;
mod jump_tables;
mod lanes;
mod live_ins;
mod part_sizes;
mod unwinding;

use std::collections::BTreeMap;

use crate::code::{Code, Instruction, Operand};
use crate::rules::Family;

pub(crate) const FAMILIES: &[Family] = &[
    lanes::check,
    components::check,
    live_ins::check,
    part_sizes::check,
    jump_tables::check,
    flag_copies::check,
    unwinding::check,
];

/// One mention of a virtual register.
struct Access<'a> {
    instruction: &'a Instruction<'a>,
    operand: &'a Operand<'a>,
    /// Counts the bundles of the function.
    step: usize,
}

/// The accesses of one register, by the index of their block.
type Accesses<'a> = BTreeMap<usize, Vec<Access<'a>>>;

/// The accesses of each virtual register in the order of execution: a bundle's uses come before
/// its definitions, and a PHI's use comes at the end of its predecessor.
fn accesses<'a>(code: &'a Code<'a>) -> Vec<Accesses<'a>> {
    let mut all: Vec<Accesses> = code.virtuals.iter().map(|_| Accesses::new()).collect();
    let mut add = |block, instruction, operand: &'a Operand, step| {
        if let Some(register) = operand.as_virtual() {
            all[register].entry(block).or_default().push(Access {
                instruction,
                operand,
                step,
            });
        }
    };
    let bundles = code
        .blocks
        .iter()
        .flat_map(|block| block.bundles().map(|bundle| (block.index, bundle)));
    for (step, (block, bundle)) in bundles.enumerate() {
        for wants_defs in [false, true] {
            for instruction in bundle.iter().filter(|member| !member.source.is_debug()) {
                let operands = instruction
                    .operands
                    .iter()
                    .filter(|operand| operand.is_def() == wants_defs);
                for operand in operands.filter(|_| wants_defs || !instruction.source.is_phi()) {
                    add(block, instruction, operand, step);
                }
            }
        }
    }
    for phi in code.blocks.iter().flat_map(|block| block.phis()) {
        for [operand, label] in phi.operands.get(1..).unwrap_or_default().as_chunks().0 {
            if let Some(predecessor) = code.block_of(label) {
                add(predecessor, phi, operand, usize::MAX);
            }
        }
    }
    all
}
