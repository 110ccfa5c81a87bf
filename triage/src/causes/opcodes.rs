//! The same pass fails on the same opcode, which has survived the reduction of both files.

use std::collections::BTreeSet;

use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{Instruction, Module, Name};
use mirfuzz_oracle::Context;

use super::Witness;

/// These only make, carry or end values, and survive in the reproducers of any bug.
const PLUMBING: &[&str] = &[
    "COPY",
    "PHI",
    "G_PHI",
    "INSERT_SUBREG",
    "EXTRACT_SUBREG",
    "REG_SEQUENCE",
    "SUBREG_TO_REG",
    "G_ANYEXT",
    "G_SEXT",
    "G_ZEXT",
    "G_TRUNC",
    "G_BITCAST",
    "G_PTR_ADD",
];
const SCAFFOLDING: Traits = Traits::MAY_LOAD
    .union(Traits::MAY_STORE)
    .union(Traits::CALL)
    .union(Traits::TERMINATOR)
    .union(Traits::MOVE_REGISTER)
    .union(Traits::MOVE_IMMEDIATE);

/// One file has a single opcode that computes anything, so that is what its bug is about. The other
/// needs that opcode too.
pub(super) fn links<'w, 'a>(
    cx: Context<'_>,
    witness: &Witness<'_>,
    peers: &[&'w Witness<'a>],
) -> Vec<(&'w Witness<'a>, String)> {
    let is_near = |peer: &&&Witness<'_>| {
        (&peer.target, &peer.signature.pass) == (&witness.target, &witness.signature.pass)
    };
    let link = |&peer: &&'w Witness<'a>| {
        let mut own = suspects(cx, witness)?;
        let opcode = own.pop_first().filter(|_| own.is_empty())?;
        let evidence = format!(
            "In one pass, both need {opcode}, and {} nothing else",
            witness.id()
        );
        suspects(cx, peer)?
            .contains(&opcode)
            .then_some((peer, evidence))
    };
    peers.iter().filter(is_near).filter_map(link).collect()
}

/// None without the target's tables.
fn suspects(cx: Context<'_>, witness: &Witness<'_>) -> Option<BTreeSet<Name>> {
    let target = cx.llvm.describe(&witness.file.args).ok()?;
    let computes = |instruction: &&Instruction| {
        let opcode = target.opcodes.get(&instruction.opcode);
        instruction.leading_defs() > 0
            && instruction
                .uses()
                .any(|operand| operand.register.is_virtual())
            && !PLUMBING.contains(&&*instruction.opcode)
            && opcode.is_some_and(|opcode| !opcode.traits.intersects(SCAFFOLDING))
    };
    let module = Module::parse(&witness.file.text()).ok()?;
    let instructions = module
        .functions
        .iter()
        .flat_map(|function| function.instructions());
    Some(
        instructions
            .filter(computes)
            .map(|instruction| instruction.opcode.clone())
            .collect(),
    )
}
