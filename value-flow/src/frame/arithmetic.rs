//! Runs the instructions that have an [`Action`] on [`Amounts`].

use mirfuzz_mir::target::quirks::{Addressing, FrameAction as Action, starts_with_any};
use mirfuzz_mir::target::{Id, PhysReg, Traits};
use mirfuzz_mir::{Instruction, Operand, Register, RegisterOperand};

use super::Frame;
use super::amounts::{Amount, Amounts};
use crate::parts::physical;
use crate::{label_of, moves};

impl<'a> Frame<'a> {
    pub(super) fn action(&self, instruction: &Instruction) -> Option<Action> {
        let moves_stack = || instruction.defs().any(|def| self.is_stack_pointer(def));
        match *self.rows.get(&*instruction.opcode)? {
            Action::Push(_) | Action::Pop(_) | Action::Leave if !moves_stack() => None,
            action => Some(action),
        }
    }

    pub(super) fn is(&self, instruction: &Instruction, traits: Traits) -> bool {
        self.target.is(instruction, traits)
    }

    pub(super) fn is_stack_pointer(&self, operand: &RegisterOperand) -> bool {
        physical(&operand.register, self.target)
            .is_some_and(|id| Some(id) == self.target.stack_pointer)
    }

    /// The operands that it reads, without its predicate.
    fn sources(&self, instruction: &'a Instruction) -> Vec<&'a Operand> {
        let opcode = self.target.opcodes.get(&instruction.opcode);
        let is_source = |&(index, operand): &(usize, &Operand)| match operand {
            Operand::Register(one) => {
                one.is_use() && !one.is_implicit() && one.register != Register::None
            }
            _ => !opcode
                .and_then(|opcode| opcode.operands.get(index))
                .is_some_and(|info| info.predicate),
        };
        instruction
            .operands
            .iter()
            .enumerate()
            .filter(is_source)
            .map(|(_, operand)| operand)
            .collect()
    }

    /// What the instruction puts in its first definition, given what `base` says of its operands.
    pub(super) fn result(
        &self,
        instruction: &'a Instruction,
        base: &dyn Fn(&Operand) -> Option<Amount>,
    ) -> Option<Amount> {
        let sources = self.sources(instruction);
        let number = |operand: &Operand| match *operand {
            Operand::Immediate(value) => Some(value as i32),
            Operand::Constant { id, .. } => {
                let row = self.after.constants.iter().find(|row| row.id == id)?;
                Some(row.value.strip_prefix("i32 ")?.parse::<i64>().ok()? as i32)
            }
            _ => None,
        };
        let numbers = Vec::from_iter(sources.iter().filter_map(|one| number(one)));
        let others = sources.iter().filter(|one| number(one).is_none());
        let mut amounts = others.map(|one| base(one));
        let first = numbers.first().copied().unwrap_or(0);
        let sum = |start: Amount| {
            amounts
                .clone()
                .try_fold(start, |sum, amount| Some(sum + amount?))
        };
        match self.action(instruction)? {
            // PowerPC's indexed store with update names the value that it stores first.
            Action::Add(_) if self.is(instruction, Traits::MAY_STORE) => {
                Some(amounts.nth(1)?? + amounts.next()??)
            }
            Action::Add(scale) => sum(Amount::bytes(first) * scale),
            Action::Link(record) => sum(Amount::bytes(-record) + Amount::bytes(first) * -1),
            Action::AddShifted(sign) => {
                sum(Amount::bytes(first.checked_shl(*numbers.get(1)? as u32)?) * sign)
            }
            Action::AddVectors(scale) => sum(Amount::vectors(first) * scale),
            Action::AddMultiple(factor) => Some(amounts.next()?? * factor + amounts.next()??),
            Action::Copy if self.copied(instruction).is_some() => base(self.copied(instruction)?),
            Action::Align if label_of(instruction).is_none() => {
                (amounts.next()??.entry == 1).then_some(Amount::ALIGNED)
            }
            Action::Subtract => Some(amounts.next()?? + amounts.next()?? * -1),
            Action::Or => Some(Amount::bytes(
                amounts.next()??.as_number()? | (first & i32::from(u16::MAX)),
            )),
            Action::ShiftLeft => Some(amounts.next()?? * 1_i32.checked_shl(first as u32)?),
            Action::Multiply => {
                let (one, other) = (amounts.next()??, amounts.next()??);
                (other.as_number().map(|factor| one * factor))
                    .or_else(|| Some(other * one.as_number()?))
            }
            Action::FromStack(scale) => {
                let mut operands = instruction.operands.iter();
                let is_stack = |one: &&Operand| {
                    one.as_register()
                        .is_some_and(|one| self.is_stack_pointer(one))
                };
                Some(base(operands.find(is_stack)?)? + Amount::bytes(first) * scale)
            }
            Action::VectorLength(scale) => Some(Amount::vectors(scale)),
            Action::Address => self
                .address(instruction, base)
                .filter(|_| sources.len() == 3),
            Action::PreIndexed(scale) | Action::PostIndexed(scale) => {
                let register = sources.iter().rfind(|one| one.as_register().is_some())?;
                Some(base(register)? + Amount::bytes(first) * scale)
            }
            _ => None,
        }
    }

    /// The one register that a copy reads, beside any that is always zero.
    pub(super) fn copied(&self, instruction: &'a Instruction) -> Option<&'a Operand> {
        let is_zero = |operand: &Operand| match operand.as_register() {
            Some(one) => physical(&one.register, self.target)
                .is_some_and(|id| self.target.registers[id].constant),
            None => operand.as_immediate() == Some(0),
        };
        let sources = self.sources(instruction);
        let mut rest = sources.iter().filter(|one| !is_zero(one));
        let first = *rest.next().or(sources.first())?;
        let register = |operand: &'a Operand| Some(&operand.as_register()?.register);
        (register(first).is_some() && rest.all(|other| register(other) == register(first)))
            .then_some(first)
    }

    /// The address that it accesses.
    pub(super) fn address(
        &self,
        instruction: &'a Instruction,
        base: &dyn Fn(&Operand) -> Option<Amount>,
    ) -> Option<Amount> {
        use Operand::{Immediate, Register as Reg, Stack};
        let addressing = self.target.quirks.addressing;
        if addressing == Addressing::FiveOperands {
            return instruction
                .operands
                .windows(5)
                .find_map(|operands| match operands {
                    [
                        from @ (Reg(_) | Stack(_)),
                        Immediate(_),
                        Reg(_),
                        Immediate(offset),
                        Reg(_),
                    ] => Some(base(from).map(|from| from + Amount::bytes(*offset as i32))),
                    _ => None,
                })?;
        }
        let action = self.action(instruction)?;
        let scale = match action {
            Action::Access(scale) | Action::PreIndexed(scale) => scale,
            Action::OffsetAccess => 1,
            Action::PostIndexed(_) => 0,
            _ => return None,
        };
        let sources = self.sources(instruction);
        let last = sources
            .iter()
            .rposition(|one| one.as_immediate().is_some())?;
        let from = match action {
            Action::OffsetAccess => sources.get(last + 1)?,
            _ if last + 1 < sources.len() && addressing == Addressing::IndexMayFollow => {
                return None;
            }
            _ => sources.get(last.checked_sub(1)?)?,
        };
        Some(base(from)? + Amount::bytes(sources[last].as_immediate()? as i32) * scale)
    }

    pub(super) fn held(&self, amounts: &Amounts, operand: &Operand) -> Option<Amount> {
        let register = physical(&operand.as_register()?.register, self.target)?;
        match self.target.registers[register].constant {
            true => Some(Amount::default()),
            false => amounts.get(register),
        }
    }

    /// What a push stores or a pop loads, lowest address first.
    pub(super) fn stacked_registers(
        &self,
        instruction: &'a Instruction,
        is_pop: bool,
    ) -> Vec<&'a RegisterOperand> {
        let named = moves::explicit(&instruction.operands);
        let mut registers = Vec::from_iter(
            named.filter(|one| one.is_def() == is_pop && !self.is_stack_pointer(one)),
        );
        if starts_with_any(&instruction.opcode, self.target.quirks.reversed_pushes) {
            registers.reverse();
        }
        registers
    }

    pub(super) fn run(&self, instruction: &'a Instruction, amounts: &mut Amounts) {
        let (target, action) = (self.target, self.action(instruction));
        let stack = target
            .stack_pointer
            .and_then(|register| amounts.get(register));
        let moved = |bytes: i32, is_pop| {
            let count = self.stacked_registers(instruction, is_pop).len().max(1) as i32;
            stack.map(|stack| stack + Amount::bytes(bytes) * count)
        };
        let is_call = self.is(instruction, Traits::CALL) || instruction.opcode == "INLINEASM";
        let writes_stack = instruction.defs().any(|def| self.is_stack_pointer(def));
        let result = self.result(instruction, &|operand| self.held(amounts, operand));
        let first = instruction.defs().next().filter(|def| !def.is_implicit());
        let new_stack = match action {
            _ if is_call && label_of(instruction).is_some() => stack,
            _ if is_call => None,
            Some(Action::Push(bytes)) => moved(-bytes, false),
            Some(Action::Pop(bytes)) => moved(bytes, true),
            Some(Action::Leave | Action::RestoreAll) if writes_stack => Some(Amount::ENTRY),
            Some(Action::Stay) => stack,
            Some(Action::CloseWindow) => Some(Amount::ENTRY),
            _ if first.map_or(writes_stack, |def| self.is_stack_pointer(def)) => result,
            _ => stack.filter(|_| !writes_stack),
        };
        let reads_stack = instruction.uses().any(|one| self.is_stack_pointer(one));
        amounts.stack_varies &=
            new_stack.is_none() && (!writes_stack || is_call || reads_stack && action.is_some());
        for mask in &instruction.operands {
            if let Operand::RegisterMask(name) = mask
                && let Some(mask) = target.masks.get(name)
            {
                amounts.keep(|register| {
                    mask.preserves(register) || target.registers[register].reserved
                });
            }
        }
        let id = |def: &RegisterOperand| -> Option<Id<PhysReg>> { physical(&def.register, target) };
        instruction
            .defs()
            .filter_map(id)
            .for_each(|register| amounts.set(register, None, target));
        if let Some(register) = first.and_then(id) {
            amounts.set(register, result, target);
        }
        if let Some(Action::Link(record)) = action
            && let Some(register) = instruction
                .defs()
                .find(|def| def.is_implicit())
                .and_then(id)
        {
            amounts.set(
                register,
                stack.map(|stack| stack + Amount::bytes(-record)),
                target,
            );
        }
        if let Some(register) = target.stack_pointer {
            amounts.set(register, new_stack, target);
        }
    }
}
