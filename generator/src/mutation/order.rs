//! Moves an instruction past others that it has nothing to do with. That weaves two idioms together, and
//! may put an instruction between a compare and its branch, or between two accesses.

use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{Instruction, Register, RegisterFlags, RegisterOperand};

use super::{Site, is_plain};
use crate::Dice;

const FARTHEST: usize = 8;

pub(super) fn hoist(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let (index, target) = (site.index, site.target);
    let firsts = (0..index).rev().take(1 + dice.below(FARTHEST));
    firsts
        .map_while(|first| swap(site.instructions(), first, target))
        .last()
}

pub(super) fn sink(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let (index, target) = (site.index, site.target);
    (index..)
        .take(1 + dice.below(FARTHEST))
        .map_while(|first| swap(site.instructions(), first, target))
        .last()
}

/// The one at `index` and the next, if neither depends on the other.
fn swap(instructions: &mut [Instruction], index: usize, target: &Description) -> Option<()> {
    let is_bundled = instructions.get(index + 2).is_some_and(|next| next.bundled);
    let [first, second] = instructions
        .get_mut(index..index + 2)
        .filter(|_| !is_bundled)?
    else {
        return None;
    };
    let units = |operand: &RegisterOperand| match &operand.register {
        Register::Physical(name) => target
            .registers
            .get(name)
            .map_or(&[][..], |register| &register.units),
        _ => &[],
    };
    let overlap = |one: &RegisterOperand, other: &RegisterOperand| {
        one.register == other.register || units(one).iter().any(|unit| units(other).contains(unit))
    };
    let affects = |one: &Instruction, other: &Instruction| {
        let stores = target.is(one, Traits::MAY_STORE);
        // Selection leaves no argument in its register across what may become several blocks.
        let may_branch = target.is(one, Traits::CUSTOM_INSERTER | Traits::GENERIC);
        let is_physical = |operand: &RegisterOperand| operand.register.is_physical();
        stores && !other.memory.is_empty()
            || may_branch && other.opcode == "COPY" && other.registers().any(is_physical)
            || one
                .defs()
                .any(|def| other.registers().any(|operand| overlap(def, operand)))
    };
    (is_plain(first, target)
        && is_plain(second, target)
        && !affects(first, second)
        && !affects(second, first))
    .then_some(())?;
    std::mem::swap(first, second);
    first
        .registers_mut()
        .for_each(|operand| operand.flags -= RegisterFlags::KILLED);
    Some(())
}
