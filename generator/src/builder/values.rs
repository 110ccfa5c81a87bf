//! The values in scope, and how an operand is found among them or made.

use mirfuzz_mir::{Instruction, Operand, Register, RegisterOperand};

use super::Builder;
use crate::vocabulary::{Fit, Sort};

/// How often an operand is a value that nothing has read yet, if there is one. Such chains keep
/// code alive with few instructions that only observe.
const PREFER_UNREAD: f64 = 0.6;
/// How many idioms deep a missing value is made, before it is left undefined.
pub(super) const DEEPEST_MAKING: usize = 4;

pub(super) struct Value {
    pub(super) register: u32,
    pub(super) sort: Sort,
    pub(super) is_read: bool,
    /// What was in scope where it was defined.
    outer: VisibleValues,
}

/// The latest value in scope, from which the others are chained. These sets thus form a tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct VisibleValues(Option<usize>);

pub(super) fn read(register: u32) -> Operand {
    RegisterOperand::read(Register::Virtual(register)).into()
}

impl Builder<'_> {
    /// The indices of the values in `scope`, latest first.
    pub(super) fn members(&self, scope: VisibleValues) -> impl Iterator<Item = usize> {
        std::iter::successors(scope.0, |&index| self.values[index].outer.0)
    }

    /// The values that are in both.
    pub(super) fn common(&self, mut one: VisibleValues, mut other: VisibleValues) -> VisibleValues {
        while one != other {
            let later = if one > other { &mut one } else { &mut other };
            *later = later
                .0
                .map_or(VisibleValues(None), |index| self.values[index].outer);
        }
        one
    }

    pub(super) fn fresh_register(&mut self) -> u32 {
        self.registers += 1;
        self.registers - 1
    }

    pub(super) fn bring_into_scope(&mut self, register: u32, sort: Sort) {
        self.values.push(Value {
            register,
            sort,
            is_read: false,
            outer: self.scope,
        });
        self.scope = VisibleValues(Some(self.values.len() - 1));
    }

    /// Gives `instruction` a new register to define, which no other step will read.
    pub(super) fn temporary(&mut self, sort: Sort, mut instruction: Instruction) -> u32 {
        let register = self.fresh_register();
        instruction
            .operands
            .insert(0, self.vocabulary.sorts.definition(sort, register).into());
        self.emit(instruction);
        register
    }

    pub(super) fn define(&mut self, sort: Sort, instruction: Instruction) -> u32 {
        let register = self.temporary(sort, instruction);
        self.bring_into_scope(register, sort);
        register
    }

    /// An instruction of `opcode`, or of its `G_` form if `sort` is generic, with no operands yet.
    pub(super) fn bare(&self, opcode: &str, sort: Sort) -> Instruction {
        let prefix = if self.vocabulary.sorts.ty(sort).is_some() {
            "G_"
        } else {
            ""
        };
        Instruction::new(format!("{prefix}{opcode}"), [])
    }

    pub(super) fn implicit_def(&self, sort: Sort) -> Instruction {
        self.bare("IMPLICIT_DEF", sort)
    }

    /// One of the latest values in `scope` whose sort is acceptable.
    pub(super) fn pick(
        &mut self,
        scope: VisibleValues,
        accepts: impl Fn(Sort) -> bool,
    ) -> Option<usize> {
        let acceptable = self
            .members(scope)
            .filter(|&index| accepts(self.values[index].sort));
        let latest: Vec<usize> = acceptable
            .take(self.setup.scenario.definition().reach)
            .collect();
        let unread = latest.iter().find(|&&index| !self.values[index].is_read);
        unread
            .filter(|_| self.dice.chance(PREFER_UNREAD))
            .or_else(|| self.dice.pick(&latest))
            .copied()
    }

    pub(super) fn is_at_hand(&self, sort: Sort) -> bool {
        let fits =
            |index: usize| self.vocabulary.sorts.fit(self.values[index].sort, sort) != Fit::Not;
        self.members(self.scope).any(fits)
    }

    pub(super) fn take(&mut self, index: usize) -> u32 {
        self.values[index].is_read = true;
        self.values[index].register
    }

    /// A register of `sort` or of a subclass. `making` counts the values that wait for this one.
    pub(super) fn operand(&mut self, sort: Sort, making: usize) -> u32 {
        let sorts = &self.vocabulary.sorts;
        let fits = |have| sorts.fit(have, sort) != Fit::Not;
        let found = self.pick(self.scope, fits).or_else(|| {
            (making < DEEPEST_MAKING).then(|| self.make(sort, making + 1))?;
            self.pick(self.scope, fits)
        });
        let Some(index) = found else {
            return self.temporary(sort, self.implicit_def(sort));
        };
        let register = self.take(index);
        match sorts.fit(self.values[index].sort, sort) {
            Fit::Exactly => register,
            _ => self.temporary(sort, Instruction::new("COPY", [read(register)])),
        }
    }

    fn make(&mut self, sort: Sort, making: usize) {
        let vocabulary = self.vocabulary;
        let mut sequences = vocabulary.tuples.sequences.iter();
        let sequence =
            sequences.find(|parts| vocabulary.sorts.fit(parts[0].whole, sort) != Fit::Not);
        let producers = vocabulary.producers(sort);
        let ready = producers
            .iter()
            .filter(|idiom| idiom.inputs.iter().all(|input| self.is_at_hand(input.1)));
        let ready: Vec<_> = ready.collect();
        match (self.dice.pick(&ready), sequence) {
            (Some(idiom), _) => drop(self.place(idiom, making)),
            (None, Some(parts)) => self.assemble(parts, making),
            (None, None) => {
                if let Some(idiom) = self.dice.pick(producers) {
                    self.place(idiom, making);
                }
            }
        }
    }
}
