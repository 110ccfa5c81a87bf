//! In SSA form, a landing pad is entered from the labelled call of its predecessor, so what that block
//! defines after the call is not there. LLVM's verifier takes the edge to leave from the block's end.

use std::collections::HashSet;

use mirfuzz_mir::target::Traits;

use super::{Access, accesses};
use crate::code::{Block, Code, Operand};
use crate::error::Report;

pub(super) fn check(code: &Code, report: &mut Report) {
    if !code.is_ssa || !code.blocks.iter().any(Block::is_landing_pad) {
        return;
    }
    let accesses = accesses(code);
    for block in &code.blocks {
        for pad in code.successors(block).filter(|one| one.is_landing_pad()) {
            let unwound = reached(code, pad, block);
            let is_in_pad =
                |access: &Access| pad.phis().any(|phi| std::ptr::eq(phi, access.instruction));
            for register in defined_after_the_call(block) {
                for (index, some) in &accesses[register] {
                    let is_early = |access: &&Access| {
                        access.operand.reads() && (unwound.contains(index) || is_in_pad(access))
                    };
                    for access in some.iter().filter(is_early) {
                        report.add(
                            access.operand,
                            "Reading a value that is defined after the call that unwinds",
                        );
                    }
                }
            }
        }
    }
}

fn defined_after_the_call<'a>(block: &'a Block) -> impl Iterator<Item = usize> + 'a {
    let all = &block.instructions;
    let last_call = |end: usize| all[..end].iter().rposition(|one| one.is(Traits::CALL));
    let label = all.iter().rposition(|one| one.name() == "EH_LABEL");
    // LLVM's own tests often leave the labels out.
    let call = label.and_then(last_call).or_else(|| last_call(all.len()));
    let later = call.map_or(&[][..], |call| &all[call + 1..]);
    let operands = later.iter().flat_map(|one| &one.operands);
    operands
        .filter(|one| one.is_def())
        .filter_map(Operand::as_virtual)
}

/// The blocks that `pad` leads to before `avoided` runs again.
fn reached(code: &Code, pad: &Block, avoided: &Block) -> HashSet<usize> {
    let (mut reached, mut pending) = (HashSet::new(), vec![pad.index]);
    while let Some(index) = pending.pop() {
        if index != avoided.index && reached.insert(index) {
            pending.extend(code.cfg.successors(index));
        }
    }
    reached
}
