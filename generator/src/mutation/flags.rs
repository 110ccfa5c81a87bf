//! Changes of what an operand says of liveness. Each leaves it true.

use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{Register, RegisterFlags};

use super::Site;
use crate::Dice;

/// Has something read a register that the instruction only clobbered, such as the flags.
pub(super) fn revive(site: &mut Site<'_>, _: &mut Dice) -> Option<()> {
    // What a pseudo-instruction clobbers, it may not really define.
    site.target
        .opcodes
        .get(&site.here().opcode)
        .filter(|opcode| {
            site.is_selected_ssa() && !opcode.is(Traits::PSEUDO | Traits::CUSTOM_INSERTER)
        })?;
    let (index, empty) = (site.index, site.target.quirks.ordering_registers);
    let dead = site.instructions()[index].registers_mut().find(|def| {
        def.flags
            .contains(RegisterFlags::DEAD | RegisterFlags::IMPLICIT)
            && matches!(&def.register, Register::Physical(name) if !empty.contains(&&**name))
    })?;
    dead.flags -= RegisterFlags::DEAD;
    let register = dead.register.clone();
    site.observe(index + 1, register);
    Some(())
}

/// Marks the last use of a value that does not leave its block.
pub(super) fn kill(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let (operand, input) = site.input(dice).filter(|_| site.is_selected_ssa())?;
    let mentions = |instructions: &mut dyn Iterator<Item = &mirfuzz_mir::Instruction>| {
        instructions
            .flat_map(|one| one.registers())
            .filter(|one| one.register == input)
            .count()
    };
    let so_far = &site.function.blocks[site.block].instructions[..=site.index];
    let is_local = so_far
        .iter()
        .any(|one| one.defs().any(|def| def.register == input))
        && !so_far
            .iter()
            .any(|one| one.is_phi() && one.uses().any(|read| read.register == input));
    (is_local && mentions(&mut so_far.iter()) == mentions(&mut site.function.instructions()))
        .then_some(())?;
    site.forget_kills_of(&input);
    let index = site.index;
    site.instructions()[index].operands[operand]
        .as_register_mut()?
        .flags |= RegisterFlags::KILLED;
    Some(())
}

/// These flags are optional, and passes must not count on them.
pub(super) fn forget(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let (index, flag) = (
        site.index,
        *dice.pick(&[
            RegisterFlags::KILLED,
            RegisterFlags::KILLED,
            RegisterFlags::RENAMABLE,
        ])?,
    );
    site.instructions()[index]
        .registers_mut()
        .find(|operand| operand.flags.contains(flag))?
        .flags -= flag;
    Some(())
}
