//! Finds a value that can stand in for another.

use std::collections::HashMap;

use mirfuzz_mir::{
    Dominators, Function, Instruction, Name, Operand, Register, RegisterFlags, RegisterOperand,
    VirtualRegister, VirtualRegisters,
};

use super::dataflow::{Dataflow, Point};
use crate::facts::{Facts, inserted_parts};

/// A virtual register, or a part of one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Value {
    pub(crate) register: Register,
    pub(crate) part: Option<Name>,
}

impl Value {
    pub(crate) fn of(operand: &RegisterOperand) -> Self {
        Value {
            register: operand.register.clone(),
            part: operand.subregister.clone(),
        }
    }

    /// Makes `operand` read this value. The caller clears the register's other kill flags.
    pub(crate) fn put_in(&self, operand: &mut RegisterOperand) {
        operand.register = self.register.clone();
        operand.subregister = self.part.clone();
        operand.class = None;
        operand.flags.remove(RegisterFlags::KILLED);
    }
}

#[derive(Debug)]
pub(crate) struct Values<'a> {
    facts: &'a Facts<'a>,
    flow: &'a Dataflow,
    dominators: Dominators,
    registers: VirtualRegisters,
    /// The registers that have one definition, which gives them a real value.
    defined_by: HashMap<usize, Vec<Register>>,
}

impl<'a> Values<'a> {
    pub(crate) fn new(function: &Function, facts: &'a Facts<'a>, flow: &'a Dataflow) -> Self {
        let mut defined_by: HashMap<usize, Vec<Register>> = HashMap::new();
        for (index, instruction) in function.instructions().enumerate() {
            for def in instruction.defs().filter(|def| def.subregister.is_none()) {
                if flow.defs_of(&def.register).len() == 1 && !is_undefined(instruction) {
                    defined_by
                        .entry(index)
                        .or_default()
                        .push(def.register.clone());
                }
            }
        }
        Values {
            facts,
            flow,
            dominators: Dominators::new(&flow.cfg),
            registers: VirtualRegisters::new(function),
            defined_by,
        }
    }

    /// Whether every path to `point` runs through the instruction `def`.
    pub(crate) fn precedes(&self, def: usize, (block, index): Point) -> bool {
        match self.flow.block_of[def] {
            same if same == block => def < index,
            other => self.dominators.dominates(other, block),
        }
    }

    /// The results of `def` that `reader` can take in place of `operand`.
    pub(crate) fn offered_by(
        &self,
        def: usize,
        reader: &Instruction,
        operand: &RegisterOperand,
    ) -> Option<Value> {
        let mut results = self.defined_by.get(&def)?.iter();
        results.find_map(|register| {
            let forms = [operand.subregister.clone(), None].map(|part| Value {
                register: register.clone(),
                part,
            });
            forms
                .into_iter()
                .find(|value| self.fits(value, reader, operand))
        })
    }

    /// Whether `reader` can take `value` in place of `operand`, as far as classes and types go.
    pub(crate) fn fits(
        &self,
        value: &Value,
        reader: &Instruction,
        operand: &RegisterOperand,
    ) -> bool {
        // Later passes take apart the code that leads to a jump table, and trust its shape.
        let names_table = |operand: &Operand| matches!(operand.bare(), Operand::JumpTable(_));
        if reader.leading_defs() == 0 && reader.operands.iter().any(names_table) {
            return false;
        }
        let (Some(new), Some(old)) = (
            self.registers.get(&value.register),
            self.registers.get(&operand.register),
        ) else {
            return false;
        };
        let class = |register: &VirtualRegister, part: &Option<Name>| match part {
            Some(part) => self.facts.part(register.class.as_ref()?, part),
            None => register.class.clone(),
        };
        if value.part == operand.subregister && new == old {
            return true;
        }
        let part_allowed = value.part.is_none()
            || operand.subregister.is_some()
            || operand.is_implicit()
            || self.facts.reads_parts(&reader.opcode);
        // Another class need not have a part of the same name.
        let has_part = value.part.is_none() || value.part != operand.subregister;
        match (class(new, &value.part), class(old, &operand.subregister)) {
            (Some(inner), Some(outer)) if part_allowed && has_part && new.ty == old.ty => {
                self.facts.is_within(&inner, &outer)
            }
            _ => false,
        }
    }
}

pub(super) fn is_undefined(instruction: &Instruction) -> bool {
    instruction.opcode.ends_with("IMPLICIT_DEF")
}

/// What `def` makes the given part of its result from, the likeliest source first.
pub(super) fn sources(def: &Instruction, part: Option<&Name>) -> Vec<Value> {
    let inserted =
        inserted_parts(def).filter(|&(input, index)| Some(index) == part && !input.is_undef());
    let inputs = def
        .uses()
        .filter(|input| input.register.is_virtual() && input.reads_register());
    let same_part = inputs.filter_map(|input| match (&input.subregister, part) {
        (Some(_), Some(_)) => None,
        (own, part) => Some(Value {
            register: input.register.clone(),
            part: own.as_ref().or(part).cloned(),
        }),
    });
    let inserted = inserted.map(|(input, _)| Value::of(input));
    inserted.chain(same_part).collect()
}
