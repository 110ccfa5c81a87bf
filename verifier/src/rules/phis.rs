//! PHIs lead their block, and have one register for each predecessor.

use std::collections::HashSet;

use mirfuzz_mir::RegisterFlags;

use crate::code::{Block, Code, Instruction, Operand};
use crate::error::Report;

pub(super) fn check(code: &Code, report: &mut Report) {
    let reachable: HashSet<usize> = code.cfg.reverse_post_order().into_iter().collect();
    for block in &code.blocks {
        let later = block
            .instructions
            .iter()
            .skip_while(|instruction| instruction.source.is_phi());
        for phi in later.filter(|instruction| instruction.source.is_phi()) {
            report.add(phi, "Found PHI instruction after non-PHI");
        }
        for phi in block.phis() {
            let covered = operands(code, block, phi, report);
            let predecessors = code
                .cfg
                .predecessors(block.index)
                .iter()
                .filter(|_| reachable.contains(&block.index));
            for &missing in predecessors.filter(|predecessor| !covered.contains(predecessor)) {
                report
                    .add(phi, "Missing PHI operand")
                    .note(format!("{} is a predecessor", code.blocks[missing].label()));
            }
        }
    }
}

/// Gives the predecessors that `phi` has a register for.
fn operands(code: &Code, block: &Block, phi: &Instruction, report: &mut Report) -> HashSet<usize> {
    let mut covered = HashSet::new();
    let Some((result, inputs)) = phi.operands.split_first() else {
        return covered;
    };
    report.require(
        result.is_def(),
        result,
        "Expected first PHI operand to be a register def",
    );
    report.require(
        !result.is_def() || result.as_virtual().is_some(),
        result,
        "Expected first PHI operand to be a virtual register",
    );
    plain(result, report);
    for input in inputs.chunks(2) {
        let (value, label) = (&input[0], &input[input.len() - 1]);
        plain(value, report);
        match code.block_of(label) {
            _ if !value.is_register() => {
                _ = report.add(value, "Expected PHI operand to be a register")
            }
            None => _ = report.add(label, "Expected PHI operand to be a basic block"),
            Some(from) if code.cfg.successors(from).contains(&block.index) => {
                _ = covered.insert(from)
            }
            Some(_) => {
                report.add(label, "PHI operand is not in the CFG");
                report.add(label, "PHI input is not a predecessor block");
            }
        }
    }
    covered
}

fn plain(operand: &Operand, report: &mut Report) {
    let unexpected = RegisterFlags::IMPLICIT
        | RegisterFlags::INTERNAL
        | RegisterFlags::EARLY_CLOBBER
        | RegisterFlags::DEBUG_USE;
    report.require(
        !operand.has(unexpected) && operand.tie.is_none(),
        operand,
        "Unexpected flag on PHI operand",
    );
}
