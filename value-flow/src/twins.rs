//! Two `undef` reads of one register may see any value, but it is the same for both.
//!
//! `MachineOperand.h` says so, and a frozen poison with two uses in one instruction depends on it.

use foldhash::HashMap;
use mirfuzz_mir::{Function, Instruction, RegisterOperand};

use crate::fault::Fault;
use crate::{label_of, moves};

/// How many explicit reads the most frequent register has, among those that `counts`.
fn most_alike(instruction: &Instruction, counts: fn(&RegisterOperand) -> bool) -> usize {
    let reads = || moves::explicit(&instruction.operands).filter(|one| one.is_use() && counts(one));
    let alike = |one: &RegisterOperand| {
        reads()
            .filter(|other| {
                (&one.register, &one.subregister) == (&other.register, &other.subregister)
            })
            .count()
    };
    reads().map(alike).max().unwrap_or(0)
}

/// An instruction that has kept its form, and in which such reads have parted.
pub(crate) fn parted(before: &Function, after: &Function) -> Option<Box<Fault>> {
    let twins = |one| most_alike(one, RegisterOperand::is_undef);
    let had_twins = before.instructions().filter(|one| twins(one) > 1);
    let had_twins = HashMap::from_iter(had_twins.filter_map(|one| Some((label_of(one)?, one))));
    let has_parted = |new: &&Instruction| {
        let old = label_of(new).and_then(|label| had_twins.get(&label));
        old.is_some_and(|old| old.opcode == new.opcode && most_alike(new, |_| true) < twins(old))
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
