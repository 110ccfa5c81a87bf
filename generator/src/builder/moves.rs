//! Steps that move values and their parts, and leave the real work to the register allocator.

use mirfuzz_mir::{
    Instruction, MemoryFlags, MemoryOperand, Operand, Register, RegisterFlags, RegisterOperand,
    Type,
};

use super::Builder;
use super::values::read;
use crate::feature::Feature;
use crate::vocabulary::{Fit, Part, Sort};

/// With undefined values on, how often a part of a tuple is one.
const UNDEFINED_PART: f64 = 0.2;
/// How often a part is read straight from another tuple, as after the peephole optimiser.
const PART_OF_ANOTHER: f64 = 0.3;
/// How often a step works on a kind of tuple that is in scope, if any is.
const TUPLE_AT_HAND: f64 = 0.85;

impl<'a> Builder<'a> {
    pub(super) fn copy(&mut self) {
        if let Some(index) = self.pick(self.scope, |_| true) {
            let source = read(self.take(index));
            self.define(self.values[index].sort, Instruction::new("COPY", [source]));
        }
    }

    pub(super) fn undef(&mut self) {
        if let Some(index) = self.pick(self.scope, |_| true) {
            let sort = self.values[index].sort;
            self.define(sort, self.implicit_def(sort));
        }
    }

    pub(super) fn sequence(&mut self) {
        let sequences = &self.vocabulary.tuples.sequences;
        match self.favour_at_hand(sequences, |parts| parts[0].whole) {
            Some(parts) => self.assemble(parts, 0),
            None => self.insert(),
        }
    }

    pub(super) fn assemble(&mut self, parts: &[Part], making: usize) {
        let mut operands = Vec::new();
        for part in parts {
            operands.extend([
                self.part(part.sort, making),
                Operand::SubregisterIndex(part.index.clone()),
            ]);
        }
        self.define(parts[0].whole, Instruction::new("REG_SEQUENCE", operands));
    }

    pub(super) fn insert(&mut self) {
        if let Some(part) = self.favour_at_hand(&self.vocabulary.tuples.writable, |part| part.whole)
        {
            let base = read(self.operand_or_undefined(part.whole, 0));
            let operands = [
                base,
                read(self.operand_or_undefined(part.sort, 0)),
                Operand::SubregisterIndex(part.index.clone()),
            ];
            self.define(part.whole, Instruction::new("INSERT_SUBREG", operands));
        }
    }

    pub(super) fn extract(&mut self) {
        if let Some(part) = self.favour_at_hand(&self.vocabulary.tuples.readable, |part| part.whole)
        {
            let source = self.read_part(part, 0);
            self.define(part.sort, Instruction::new("COPY", [source]));
        }
    }

    pub(super) fn observe(&mut self) {
        if let Some(index) = self.pick(self.scope, |_| true) {
            let observer = self.observer(index);
            observer
                .into_iter()
                .for_each(|instruction| self.emit(instruction));
        }
    }

    /// Instructions that keep a value alive, and change no register.
    pub(super) fn observer(&mut self, index: usize) -> Vec<Instruction> {
        let register = Register::Virtual(self.take(index));
        let Some(ty) = self.vocabulary.sorts.ty(self.values[index].sort) else {
            let operand = RegisterOperand::read(register).with_flags(RegisterFlags::IMPLICIT);
            return vec![self.vocabulary.nop.clone().with(operand)];
        };
        // Only a generic instruction can read a generic register.
        let address = self.fresh_register();
        let pointer = RegisterOperand::def(Register::Virtual(address))
            .with_class("_")
            .with_type(Type::Pointer(0));
        let store = Instruction::new(
            "G_STORE",
            [RegisterOperand::read(register).into(), read(address)],
        );
        let memory = MemoryOperand::new(MemoryFlags::STORE | MemoryFlags::VOLATILE, ty);
        vec![
            Instruction::new("G_IMPLICIT_DEF", [pointer.into()]),
            store.with_memory(memory),
        ]
    }

    fn part(&mut self, sort: Sort, making: usize) -> Operand {
        let vocabulary = self.vocabulary;
        if self.dice.chance(PART_OF_ANOTHER) {
            let fitting = vocabulary
                .tuples
                .readable
                .iter()
                .filter(|part| vocabulary.sorts.fit(part.sort, sort) == Fit::Exactly);
            let sources: Vec<&Part> = fitting.filter(|part| self.is_at_hand(part.whole)).collect();
            if let Some(source) = self.dice.pick(&sources) {
                return self.read_part(source, making);
            }
        }
        read(self.operand_or_undefined(sort, making))
    }

    fn read_part(&mut self, part: &Part, making: usize) -> Operand {
        let whole = Register::Virtual(self.operand(part.whole, making));
        RegisterOperand::read(whole)
            .with_subregister(part.index.clone())
            .into()
    }

    fn operand_or_undefined(&mut self, sort: Sort, making: usize) -> u32 {
        if self.setup.has(Feature::Undef) && self.dice.chance(UNDEFINED_PART) {
            self.temporary(sort, self.implicit_def(sort))
        } else {
            self.operand(sort, making)
        }
    }

    /// Live ranges only get tangled if the steps keep to a few kinds of tuple.
    fn favour_at_hand<T>(&mut self, items: &'a [T], whole: impl Fn(&T) -> Sort) -> Option<&'a T> {
        let at_hand: Vec<&T> = items
            .iter()
            .filter(|item| self.is_at_hand(whole(item)))
            .collect();
        let favoured = self
            .dice
            .pick(&at_hand)
            .copied()
            .filter(|_| self.dice.chance(TUPLE_AT_HAND));
        favoured.or_else(|| self.dice.pick(items))
    }
}
