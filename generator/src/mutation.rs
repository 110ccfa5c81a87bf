//! Small changes to a function of any target and stage.
//!
//! Each works within one block, on instructions whose effects are all in their operands. It keeps
//! definitions before uses and drops the kill flags that it belies; the caller verifies the rest.

use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{
    Function, Instruction, Operand, Register, RegisterFlags, RegisterOperand, VirtualRegister,
    VirtualRegisters,
};

use crate::Dice;

type Change = fn(&mut Site<'_>, &mut Dice) -> Option<()>;

const CHANGES: &[(Change, u32)] = &[
    (swap, 3),
    (rewire, 3),
    (copy, 2),
    (repeat, 2),
    (transplant, 3),
    (forget_kills, 1),
];

/// An instruction to change, or to put something before.
struct Site<'a> {
    function: &'a mut Function,
    block: usize,
    index: usize,
    registers: VirtualRegisters,
    donors: &'a [Function],
    target: &'a Description,
}

/// Makes one change, if the place that is drawn allows it. `donors` are functions for the same
/// subtarget, whose instructions may be woven in.
pub fn mutate(
    function: &mut Function,
    donors: &[Function],
    target: &Description,
    dice: &mut Dice,
) -> bool {
    let mut places = Vec::new();
    for (block, instructions) in function
        .blocks
        .iter()
        .map(|block| &block.instructions)
        .enumerate()
    {
        let is_free = |&index: &usize| {
            is_plain(&instructions[index], target)
                && !instructions.get(index + 1).is_some_and(|next| next.bundled)
        };
        places.extend(
            (0..instructions.len())
                .filter(is_free)
                .map(|index| (block, index)),
        );
    }
    let (Some(&(block, index)), Some((change, _))) = (
        dice.pick(&places),
        dice.weighted(CHANGES, |change| change.1),
    ) else {
        return false;
    };
    let registers = VirtualRegisters::new(function);
    change(
        &mut Site {
            function,
            block,
            index,
            registers,
            donors,
            target,
        },
        dice,
    )
    .is_some()
}

fn is_plain(instruction: &Instruction, target: &Description) -> bool {
    let special = Traits::TERMINATOR
        | Traits::CALL
        | Traits::META
        | Traits::SIDE_EFFECTS
        | Traits::CONVERGENT;
    let Some(id) = target.opcodes.id(&instruction.opcode) else {
        return false;
    };
    !target.opcodes[id].is(special)
        && ![target.call_frame_setup, target.call_frame_destroy].contains(&Some(id))
        && !instruction.is_phi()
        && !instruction.bundled
        && instruction.flags.is_empty()
        && instruction.attachments.is_empty()
        && !instruction.opcode.starts_with("INLINEASM")
}

fn defines_physical(instruction: &Instruction) -> bool {
    instruction.defs().any(|def| def.register.is_physical())
}

impl Site<'_> {
    fn instructions(&mut self) -> &mut Vec<Instruction> {
        &mut self.function.blocks[self.block].instructions
    }

    fn here(&self) -> &Instruction {
        &self.function.blocks[self.block].instructions[self.index]
    }

    fn forget_kills_of(&mut self, register: &Register) {
        for operand in self
            .function
            .instructions_mut()
            .flat_map(Instruction::registers_mut)
        {
            if operand.register == *register {
                operand.flags -= RegisterFlags::KILLED | RegisterFlags::DEAD;
            }
        }
    }

    /// A virtual register like `wanted` that is defined whole earlier in the block.
    fn earlier(&self, wanted: &VirtualRegister, dice: &mut Dice) -> Option<Register> {
        let defs = self.function.blocks[self.block].instructions[..self.index]
            .iter()
            .flat_map(Instruction::defs);
        let fitting = defs.filter(|def| {
            def.subregister.is_none() && self.registers.get(&def.register) == Some(wanted)
        });
        dice.pick(&fitting.collect::<Vec<_>>())
            .map(|def| def.register.clone())
    }

    /// A use of a virtual register that this instruction does not also define, by operand index.
    fn input(&self, dice: &mut Dice) -> Option<(usize, Register)> {
        let here = self.here();
        let operands = here
            .operands
            .iter()
            .enumerate()
            .filter_map(|(index, operand)| Some((index, operand.as_register()?)));
        let is_input = |operand: &RegisterOperand| {
            operand.register.is_virtual()
                && !operand.is_undef()
                && here.defs().all(|def| def.register != operand.register)
        };
        let inputs: Vec<_> = operands.filter(|(_, operand)| is_input(operand)).collect();
        dice.pick(&inputs)
            .map(|(index, operand)| (*index, operand.register.clone()))
    }

    fn read(&mut self, operand: usize, register: Register) -> Option<()> {
        self.forget_kills_of(&register);
        let index = self.index;
        let operand = self.instructions()[index].operands[operand].as_register_mut()?;
        operand.register = register;
        operand.flags -= RegisterFlags::KILLED;
        Some(())
    }

    /// Puts `source`, which defines one register like the input's, before the instruction, and has
    /// the instruction read that in place of the input.
    fn feed(&mut self, (operand, input): (usize, Register), mut source: Instruction) -> Option<()> {
        let VirtualRegister { class, ty } = self.registers.get(&input)?.clone();
        let fresh = Register::Virtual(self.registers.next_number());
        let def = source.operands.first_mut()?.as_register_mut()?;
        (def.register, def.class, def.ty) = (fresh.clone(), class, ty);
        source.comments.clear();
        let reads: Vec<_> = source
            .uses()
            .map(|operand| operand.register.clone())
            .collect();
        self.read(operand, fresh.clone())?;
        let index = self.index;
        self.instructions().insert(index, source);
        for register in reads.iter().chain([&fresh]) {
            self.forget_kills_of(register);
        }
        Some(())
    }
}

/// Whether it only computes one whole virtual register.
fn is_pure(instruction: &Instruction, target: &Description) -> bool {
    let mut defs = instruction.defs();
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
}

/// Swaps two neighbours that do not depend on each other.
fn swap(site: &mut Site<'_>, _: &mut Dice) -> Option<()> {
    let (index, target) = (site.index.checked_sub(1)?, site.target);
    let [first, second] = &mut site.instructions()[index..=index + 1] else {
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
        let stores = target
            .opcodes
            .get(&one.opcode)
            .is_some_and(|opcode| opcode.is(Traits::MAY_STORE));
        stores && !other.memory.is_empty()
            || one
                .defs()
                .any(|def| other.registers().any(|operand| overlap(def, operand)))
    };
    (is_plain(first, target) && !affects(first, second) && !affects(second, first)).then_some(())?;
    std::mem::swap(first, second);
    first
        .registers_mut()
        .for_each(|operand| operand.flags -= RegisterFlags::KILLED);
    Some(())
}

/// Has an instruction read another value of the same class.
fn rewire(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let (operand, input) = site.input(dice)?;
    let other = site
        .earlier(site.registers.get(&input)?, dice)
        .filter(|other| *other != input)?;
    site.read(operand, other)
}

/// Has an instruction read a copy of its input.
fn copy(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let input = site.input(dice)?;
    let operands = [
        RegisterOperand::def(Register::None),
        RegisterOperand::read(input.1.clone()),
    ];
    site.feed(input, Instruction::new("COPY", operands.map(Operand::from)))
}

/// Computes an input once more.
fn repeat(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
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
fn transplant(site: &mut Site<'_>, dice: &mut Dice) -> Option<()> {
    let input = site.input(dice)?;
    let donor = dice
        .pick(site.donors)
        .filter(|donor| stage(donor) == stage(site.function))?;
    let theirs = VirtualRegisters::new(donor);
    // Any other physical register holds a value only in the donor.
    let is_at_hand = |operand: &RegisterOperand| match &operand.register {
        Register::Physical(name) => site
            .target
            .registers
            .get(name)
            .is_some_and(|it| it.reserved),
        _ => true,
    };
    let fits = |instruction: &&Instruction| {
        is_pure(instruction, site.target)
            && instruction.uses().all(is_at_hand)
            && instruction
                .defs()
                .all(|def| theirs.get(&def.register) == site.registers.get(&input.1))
    };
    let mut source = (*dice.pick(&donor.instructions().filter(fits).collect::<Vec<_>>())?).clone();
    for operand in source
        .registers_mut()
        .filter(|operand| operand.is_use() && operand.register.is_virtual())
    {
        operand.register = site.earlier(theirs.get(&operand.register)?, dice)?;
    }
    site.feed(input, source)
}

/// How far GlobalISel has come, which decides what instructions may be there.
fn stage(function: &Function) -> [bool; 3] {
    use mirfuzz_mir::Property::{Legalized, RegBankSelected, Selected};
    [Legalized, RegBankSelected, Selected].map(|property| function.has(property))
}

/// Kill flags are optional, and passes must not count on them.
fn forget_kills(site: &mut Site<'_>, _: &mut Dice) -> Option<()> {
    let index = site.index;
    let mut operands = site.instructions()[index].registers_mut();
    operands
        .find(|operand| operand.flags.contains(RegisterFlags::KILLED))?
        .flags -= RegisterFlags::KILLED;
    Some(())
}
