//! Small changes to a function of any target and stage.
//!
//! Most work within one block, on instructions whose effects are all in their operands. It keeps
//! definitions before uses and drops the kill flags that it belies; the caller verifies the rest.

mod flags;
mod immediates;
mod order;
mod pairs;
mod twins;
mod values;

use std::collections::HashSet;

use mirfuzz_mir::target::{Description, Opcode, Traits};
use mirfuzz_mir::{
    Function, Instruction, InstructionFlags, Property, Register, RegisterFlags, RegisterOperand,
    VirtualRegister, VirtualRegisters,
};

use crate::Dice;
pub use pairs::Pairs;

type Change = fn(&mut Site<'_>, &mut Dice) -> Option<()>;

const CHANGES: &[(Change, u32)] = &[
    (order::hoist, 4),
    (order::sink, 4),
    (values::rewire, 3),
    (values::copy, 2),
    (values::repeat, 2),
    (values::transplant, 3),
    (pairs::meet, 6),
    (values::use_again, 2),
    (flags::revive, 3),
    (flags::kill, 2),
    (flags::forget, 1),
    (immediates::change, 4),
    (twins::access, 4),
    (twins::tail, 1),
];
/// How often a change is an undefined operand, where that is allowed.
const UNDEFINED: f64 = 0.15;

/// What changes draw on, for one subtarget.
#[derive(Clone, Debug, Default)]
pub struct Material {
    /// Functions whose instructions may be woven in.
    pub donors: Vec<Function>,
    pub pairs: Pairs,
}

/// An instruction to change, or to put something before.
struct Site<'a> {
    function: &'a mut Function,
    block: usize,
    index: usize,
    registers: VirtualRegisters,
    material: &'a Material,
    target: &'a Description,
}

/// Makes one change, if the place that is drawn allows it. Code with an undefined operand has no
/// one meaning, so that comes only if `may_undefine`.
pub fn mutate(
    function: &mut Function,
    material: &Material,
    target: &Description,
    may_undefine: bool,
    dice: &mut Dice,
) -> bool {
    if may_undefine && dice.chance(UNDEFINED) {
        return values::undefine(function, target, dice).is_some();
    }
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
            material,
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
        && !instruction
            .flags
            .intersects(InstructionFlags::FRAME_SETUP | InstructionFlags::FRAME_DESTROY)
        && instruction.attachments.is_empty()
        && !instruction.opcode.starts_with("INLINEASM")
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

    /// Whether each virtual register has one definition, and instructions have been selected.
    fn is_selected_ssa(&self) -> bool {
        is_selected_ssa(self.function)
    }

    /// Puts an instruction that does nothing but read `register` before the one at `index`.
    fn observe(&mut self, index: usize, register: Register) {
        let read = RegisterOperand::read(register).with_flags(RegisterFlags::IMPLICIT);
        self.instructions()
            .insert(index, Instruction::opaque([read.into()]));
    }

    /// The registers that hold no value of the program.
    fn private_results(&self) -> Vec<&Register> {
        let quirks = self.target.quirks;
        let own = (self.function.instructions()).filter(|one| quirks.has_private_result(one));
        Vec::from_iter(own.flat_map(Instruction::defs).map(|def| &def.register))
    }

    /// A virtual register like `wanted` that is defined whole earlier in the block.
    fn earlier(&self, wanted: &VirtualRegister, dice: &mut Dice) -> Option<Register> {
        let defs = self.function.blocks[self.block].instructions[..self.index]
            .iter()
            .flat_map(Instruction::defs);
        let private = self.private_results();
        let fitting = defs.filter(|def| {
            def.subregister.is_none()
                && self.registers.get(&def.register) == Some(wanted)
                && !private.contains(&&def.register)
        });
        dice.pick(&fitting.collect::<Vec<_>>())
            .map(|def| def.register.clone())
    }

    /// A use of a virtual register that this instruction does not also define, by operand index.
    fn input(&self, dice: &mut Dice) -> Option<(usize, Register)> {
        let (here, private) = (self.here(), self.private_results());
        let operands = here
            .operands
            .iter()
            .enumerate()
            .filter_map(|(index, operand)| Some((index, operand.as_register()?)));
        let is_input = |operand: &RegisterOperand| {
            operand.register.is_virtual()
                && !operand.is_undef()
                && here.defs().all(|def| def.register != operand.register)
                && !private.contains(&&operand.register)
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
        // Out of SSA, tied operands are one register, so the result cannot have a new one.
        let opcode = self.target.opcodes.get(&source.opcode);
        if opcode.is_some_and(Opcode::has_tied_operand) && !self.is_selected_ssa() {
            return None;
        }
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

fn is_selected_ssa(function: &Function) -> bool {
    let mut defined = HashSet::new();
    let mut defs = function
        .instructions()
        .flat_map(Instruction::defs)
        .filter(|def| def.register.is_virtual());
    defs.all(|def| def.subregister.is_none() && def.ty.is_none() && defined.insert(&def.register))
        && !defined.is_empty()
        && function.property(Property::IsSsa) != Some(false)
}
