//! The shape of a block: distinct edges, terminators last, and what may be live or taken at its start.

use std::collections::HashSet;

use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{BlockAttribute, Operand};

use crate::code::{Block, Code};
use crate::error::Report;

/// Parts of the names of personalities under which one call may unwind to several pads.
const MANY_PAD_PERSONALITIES: &[&str] = &[
    "CxxFrameHandler",
    "C_specific_handler",
    "except_handler",
    "ProcessCLRException",
    "wasm",
    "_sj",
];

pub(super) fn check(code: &Code, report: &mut Report) {
    let has_phis = code
        .blocks
        .iter()
        .any(|block| block.phis().next().is_some());
    for block in &code.blocks {
        let is_distinct = |edges: &[usize]| {
            edges.len() < 2 || HashSet::<_>::from_iter(edges).len() == edges.len()
        };
        let (predecessors, successors) = (
            code.cfg.predecessors(block.index),
            code.cfg.successors(block.index),
        );
        report.require(
            is_distinct(predecessors),
            block,
            "MBB has duplicate entries in its predecessor list.",
        );
        report.require(
            is_distinct(successors),
            block,
            "MBB has duplicate entries in its successor list.",
        );
        if has_phis && code.tracks_liveness() && block.index > 0 && !block.is_entered_abnormally() {
            no_allocatable_live_ins(code, block, report);
        }
        landing_pads(code, block, report);
        address_taken(code, block, report);
        terminators_last(block, report);
    }
}

/// While there are PHIs, values cross edges in virtual registers.
fn no_allocatable_live_ins(code: &Code, block: &Block, report: &mut Report) {
    for &id in &block.live_ins {
        let register = &code.target.registers[id];
        if register.allocatable && code.is_reserved(id) == Some(false) {
            report
                .add(block, "MBB has allocatable live-in, but isn't entry, landing-pad, or inlineasm-br-indirect-target.")
                .note(format!("the register is ${}", register.name));
        }
    }
}

fn landing_pads(code: &Code, block: &Block, report: &mut Report) {
    let Some((_, ir)) = code.ir else { return };
    let allows_many = |name: &str| {
        MANY_PAD_PERSONALITIES
            .iter()
            .any(|part| name.contains(part))
    };
    let pads = code
        .successors(block)
        .filter(|successor| successor.is_landing_pad())
        .count();
    let holds = pads < 2 || ir.personality().is_some_and(allows_many);
    report.require(holds, block, "MBB has more than one landing pad successor");
}

fn address_taken(code: &Code, block: &Block, report: &mut Report) {
    let Some((module, _)) = code.ir else { return };
    for attribute in &block.source.attributes {
        if let BlockAttribute::IrBlockAddressTaken(name) = attribute {
            let mut operands = code
                .instructions()
                .flat_map(|instruction| &instruction.operands);
            let is_taken = module.takes_address(&code.function.name, name)
                || operands.any(|operand| matches!(operand.source, Operand::BlockAddress { block, .. } if block == name));
            report.require(
                is_taken,
                block,
                "ir-block-address-taken is associated with basic block not used by a blockaddress.",
            );
        }
    }
}

fn terminators_last(block: &Block, report: &mut Report) {
    let mut tail = block
        .heads()
        .skip_while(|head| !head.is(Traits::TERMINATOR));
    // This one is a terminator only so that nothing is moved into the call that follows it.
    if tail
        .next()
        .is_some_and(|first| first.name() != "G_INVOKE_REGION_START")
    {
        for head in tail.filter(|head| !head.is(Traits::TERMINATOR)) {
            report.add(
                head,
                "Non-terminator instruction after the first terminator",
            );
        }
    }
}
