//! Two `undef` reads of one register may see any value, but it is the same for both.
//!
//! `MachineOperand.h` says so, and a frozen poison with two uses in one instruction depends on it.

use foldhash::HashMap;
use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{Function, Instruction, RegisterOperand};

use crate::fault::Fault;
use crate::{label_of, moves};

/// Its explicit reads, if it has just two.
fn sources(instruction: &Instruction) -> Option<[&RegisterOperand; 2]> {
    let reads = moves::explicit(&instruction.operands).filter(|one| one.is_use());
    Vec::from_iter(reads).try_into().ok()
}

fn are_alike([one, other]: [&RegisterOperand; 2]) -> bool {
    (&one.register, &one.subregister) == (&other.register, &other.subregister)
}

/// An instruction that has kept its form, and in which such reads have parted. Both must be sources,
/// which they are if they commute. Another may only supply the lanes that a mask leaves out.
pub(crate) fn parted(
    before: &Function,
    after: &Function,
    target: &Description,
) -> Option<Box<Fault>> {
    let has_twins = |one: &&Instruction| {
        target.is(one, Traits::COMMUTABLE)
            && sources(one).is_some_and(|reads| reads[0].is_undef() && are_alike(reads))
    };
    let had_twins = before.instructions().filter(has_twins);
    let had_twins = HashMap::from_iter(had_twins.filter_map(|one| Some((label_of(one)?, one))));
    let has_parted = |new: &&Instruction| {
        let old = label_of(new).and_then(|label| had_twins.get(&label));
        old.is_some_and(|old| old.opcode == new.opcode)
            && sources(new).is_some_and(|reads| !are_alike(reads))
    };
    after.blocks.iter().find_map(|block| {
        Some(Fault::at(
            "two reads of one undefined register have parted",
            block,
            block.instructions.iter().find(has_parted)?,
            "read one register twice, whatever that holds",
            "it reads two, whose values may differ",
        ))
    })
}
