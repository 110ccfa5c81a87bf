//! Changes of the values that an instruction reads.

use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{
    Function, Instruction, Operand, Register, RegisterFlags, RegisterOperand, VirtualRegisters,
};

use super::{Site, is_plain, is_selected_ssa};
use crate::Dice;

fn defines_physical(instruction: &Instruction) -> bool {
    instruction.defs().any(|def| def.register.is_physical())
}

/// Whether it only computes one whole virtual register, and may do so anywhere.
fn is_pure(instruction: &Instruction, target: &Description) -> bool {
    let mut defs = instruction.defs();
    let is_at_hand = |read: &RegisterOperand| match &read.register {
        Register::Physical(name) => target.registers.get(name).is_some_and(|it| it.reserved),
        _ => true,
    };
    let is_portable = |operand: &Operand| {
        matches!(
            operand,
            Operand::Register(_)
                | Operand::Immediate(_)
                | Operand::SubregisterIndex(_)
                | Operand::TypedInteger { .. }
                | Operand::IntPredicate(_)
        )
    };
    matches!((defs.next(), defs.next()), (Some(def), None) if def.register.is_virtual() && def.subregister.is_none())
        && is_plain(instruction, target)
        && instruction.leading_defs() == 1
        && instruction.memory.is_empty()
        && instruction.operands.iter().all(is_portable)
        && instruction.uses().all(is_at_hand)
}

/// Has an instruction read another value of the same class.
pub(super) fn rewire(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let (operand, input) = site.input(dice)?;
    let other = site
        .earlier(site.registers.get(&input)?, dice)
        .filter(|other| *other != input)?;
    site.read(operand, other)
}

/// Has an instruction read a copy of its input.
pub(super) fn copy(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let input = site.input(dice)?;
    let operands = [
        RegisterOperand::def(Register::None),
        RegisterOperand::read(input.1.clone()),
    ];
    site.feed(input, Instruction::new("COPY", operands.map(Operand::from)))
}

/// Computes an input once more.
pub(super) fn repeat(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let input = site.input(dice)?;
    let earlier = &site.function.blocks[site.block].instructions[..site.index];
    let position = earlier
        .iter()
        .rposition(|other| other.defs().any(|def| def.register == input.1))?;
    let is_undisturbed = !earlier[position..].iter().any(defines_physical);
    let source = Some(earlier[position].clone())
        .filter(|source| is_undisturbed && is_pure(source, site.target))?;
    site.feed(input, source)
}

/// Computes an input with an instruction of another function, from values of this one.
pub(super) fn transplant(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let input = site.input(dice)?;
    let source = computed_as_in_donor(site, &input.1, |_| true, dice)?;
    site.feed(input, source)
}

/// An instruction of another function that `suits`, and defines a register like `wanted` from values
/// of this one.
pub(super) fn computed_as_in_donor(
    site: &Site<'_>,
    wanted: &Register,
    suits: impl Fn(&Instruction) -> bool,
    dice: &mut Dice,
) -> Option<Instruction> {
    let donors = site.material.donors.iter();
    let donor = *dice
        .pick(&Vec::from_iter(
            donors.filter(|donor| donor.instructions().any(&suits)),
        ))
        .filter(|donor| stage(donor) == stage(site.function))?;
    let theirs = VirtualRegisters::new(donor);
    let fits = |instruction: &&Instruction| {
        suits(instruction)
            && is_pure(instruction, site.target)
            && instruction
                .defs()
                .all(|def| theirs.get(&def.register) == site.registers.get(wanted))
    };
    let mut source = (*dice.pick(&donor.instructions().filter(fits).collect::<Vec<_>>())?).clone();
    for operand in source
        .registers_mut()
        .filter(|operand| operand.is_use() && operand.register.is_virtual())
    {
        operand.register = site.earlier(theirs.get(&operand.register)?, dice)?;
    }
    Some(source)
}

/// How far GlobalISel has come, which decides what instructions may be there.
fn stage(function: &Function) -> [bool; 3] {
    use mirfuzz_mir::Property::{Legalized, RegBankSelected, Selected};
    [Legalized, RegBankSelected, Selected].map(|property| function.has(property))
}

/// Reads an input once more, later in the block, so that no pass may fold it away.
pub(super) fn use_again(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let (_, input) = site.input(dice).filter(|_| site.is_selected_ssa())?;
    let instructions = &site.function.blocks[site.block].instructions;
    let run = instructions[site.index..]
        .iter()
        .take_while(|later| is_plain(later, site.target))
        .count();
    site.forget_kills_of(&input);
    site.observe(site.index + 1 + dice.below(run), input);
    Some(())
}

/// Any instruction reads `undef` in place of a value, and at times a register with no definition at all.
pub(super) fn undefine(
    function: &mut Function,
    target: &Description,
    dice: &mut Dice,
) -> Option<()> {
    is_selected_ssa(function).then_some(())?;
    let registers = VirtualRegisters::new(function);
    let is_ordinary = |instruction: &&mut Instruction| {
        let opcode = target.opcodes.get(&instruction.opcode);
        !instruction.is_phi()
            && opcode.is_some_and(|opcode| {
                !opcode.is(Traits::META | Traits::VARIADIC | Traits::CUSTOM_INSERTER)
            })
    };
    let is_value =
        |read: &RegisterOperand| read.is_use() && read.register.is_virtual() && !read.is_implicit();
    let code = function.instructions_mut().filter(is_ordinary);
    let mut readers = Vec::from_iter(code.filter(|one| one.registers().any(is_value)));
    let place = dice.below(readers.len());
    let reads = readers.get_mut(place)?.registers_mut();
    let mut reads = Vec::from_iter(reads.filter(|read| is_value(read)));
    let read = reads.swap_remove(dice.below(reads.len()));
    let class = registers.class(&read.register);
    read.flags = (read.flags - RegisterFlags::KILLED) | RegisterFlags::UNDEF;
    if dice.chance(0.6) {
        read.class = class.cloned();
        read.register = Register::Virtual(registers.next_number());
    }
    // As a frozen poison with two uses becomes.
    let twin = reads.into_iter().find(|other| {
        other.subregister == read.subregister && registers.class(&other.register) == class
    });
    if let Some(twin) = twin.filter(|_| dice.chance(0.3)) {
        twin.flags = (twin.flags - RegisterFlags::KILLED) | RegisterFlags::UNDEF;
        (twin.register, twin.class) = (read.register.clone(), read.class.clone());
    }
    Some(())
}
