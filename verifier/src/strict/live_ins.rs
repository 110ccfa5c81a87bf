//! A register that is live into a block is live out of each of its predecessors.
//!
//! LLVM checks this only for registers that are not allocatable and have no aliases.

use crate::code::Code;
use crate::error::Report;
use crate::rules::physical_liveness::Live;

pub(super) fn check(code: &Code, report: &mut Report) {
    let entry = Live::pristine(code);
    for block in &code.blocks {
        let live = entry.through(block, |_, _, _, _| {});
        // The unwinder defines what a landing pad starts with.
        for successor in code
            .successors(block)
            .filter(|successor| !successor.is_entered_abnormally())
        {
            for &register in &successor.live_ins {
                if live.has_part_of(register) || code.is_reserved(register) != Some(false) {
                    continue;
                }
                let message = if live.has_ended(register) {
                    "Live-in register is killed in a predecessor"
                } else {
                    "Live-in register is not live out of a predecessor"
                };
                let name = &code.target.registers[register].name;
                report
                    .add(successor, message)
                    .note(format!("${name} in {}", block.label()));
            }
        }
    }
}
