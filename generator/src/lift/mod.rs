//! From a machine function back to IR, for which selection may give much the same function.
//!
//! Control flow, PHIs and generic opcodes map one to one. A run of instructions that is an idiom
//! becomes the probe that the idiom was learned from. What only keeps a value alive becomes a volatile
//! store, and a value of unknown origin a volatile load. The IR is always valid, but it is a guess:
//! the dice decide what the function leaves open, so that several can be tried.

mod body;
mod control;
mod generic;
mod idioms;
mod moves;
mod style;
mod ty;

use std::collections::{BTreeSet, HashMap};

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{
    Cfg, Dominators, Function, Instruction, Name, Register, RegisterOperand, VirtualRegisters,
};

use crate::vocabulary::Idiom;
use crate::{Dice, Vocabulary};
use body::{Body, Value};
use style::Style;
use ty::{IrType, Layout};

/// The variables that follow a subprogram's node are so few that their values replace one another.
pub const DEBUG_VARIABLES: u32 = 3;

pub struct Lifter<'a> {
    vocabulary: &'a Vocabulary,
    target: &'a Description,
    layout: Layout,
    /// The idioms that hold each opcode, the shortest first.
    by_opcode: HashMap<&'a str, Vec<&'a Idiom>>,
    /// The types that probes have given in each class.
    by_class: HashMap<&'a str, Vec<IrType>>,
}

/// The IR function to be written.
#[derive(Clone, Copy, Debug)]
pub struct Heading<'a> {
    pub name: &'a str,
    pub attributes: &'a str,
    /// The number of its subprogram's node. Without one, debug instructions are left out.
    pub scope: Option<u32>,
}

/// The work on one function.
struct Lifting<'a> {
    lifter: &'a Lifter<'a>,
    function: &'a Function,
    registers: VirtualRegisters,
    cfg: Cfg,
    dominators: Dominators,
    dice: Dice,
    body: Body<'a>,
    scope: Option<u32>,
    /// The latest value of each register, and the block that gave it.
    values: HashMap<Register, (usize, Value)>,
    /// The type that each class has in this function.
    class_types: HashMap<Name, IrType>,
    parameters: Vec<String>,
    clauses: BTreeSet<&'static str>,
    /// What the current block branches on.
    condition: Option<Value>,
    style: Style,
}

impl<'a> Lifter<'a> {
    pub fn new(vocabulary: &'a Vocabulary, target: &'a Description) -> Lifter<'a> {
        let layout = Layout::read(&target.data_layout);
        let mut idioms = vocabulary.all_idioms();
        idioms.sort_by_key(|idiom| idiom.body.instruction_count());
        let mut by_opcode = HashMap::<_, Vec<_>>::new();
        let mut by_class = HashMap::<_, Vec<_>>::new();
        for idiom in idioms {
            let Some(source) = &idiom.source else {
                continue;
            };
            let opcodes = idiom.body.instructions().map(|one| &*one.opcode);
            for opcode in BTreeSet::from_iter(opcodes) {
                by_opcode.entry(opcode).or_default().push(idiom);
            }
            let result = IrType::read(&source.result, &layout);
            if let [(_, sort)] = idiom.outputs[..]
                && let Some(name) = vocabulary.sorts.class(sort)
                && target.classes.get(name).map(|class| class.bits) == result.bits()
            {
                by_class.entry(&**name).or_default().push(result);
            }
        }
        // The first lane of a scalable register may be copied out as a scalar.
        for types in by_class.values_mut() {
            if types.iter().any(IrType::is_scalable) {
                types.retain(IrType::is_scalable);
            }
        }
        Lifter {
            vocabulary,
            target,
            layout,
            by_opcode,
            by_class,
        }
    }

    /// A definition that needs the dialect's [prelude](crate::Dialect::prelude).
    pub fn lift(&self, function: &Function, heading: Heading<'_>, mut dice: Dice) -> String {
        let cfg = Cfg::new(function, |instruction| self.target.is_barrier(instruction));
        let pointer = self.vocabulary.dialect.target.recipe().pointers[0];
        let mut lifting = Lifting {
            lifter: self,
            function,
            registers: VirtualRegisters::new(function),
            dominators: Dominators::new(&cfg),
            body: Body::new(cfg.block_count(), pointer),
            cfg,
            style: Style::draw(&mut dice),
            dice,
            scope: heading.scope,
            values: HashMap::new(),
            class_types: HashMap::new(),
            parameters: Vec::new(),
            clauses: BTreeSet::new(),
            condition: None,
        };
        lifting.blocks();
        let words = [heading.attributes].into_iter().chain(lifting.clauses);
        format!(
            "define void @{}({}) {} {{\n{}}}\n",
            heading.name,
            lifting.parameters.join(", "),
            Vec::from_iter(words).join(" "),
            lifting.body
        )
    }
}

impl Lifting<'_> {
    /// Translates the first of `rest`, or more, and says how many.
    fn step(&mut self, rest: &[Instruction]) -> usize {
        let first = &rest[0];
        let is_observer = first.opcode == self.lifter.vocabulary.nop.opcode
            && first
                .uses()
                .any(|read| read.is_implicit() && read.register.is_virtual());
        if first.is_debug() {
            self.debug_record(first);
        } else if is_observer {
            self.opaque(first);
        } else if self
            .generic(first)
            .or_else(|| self.constant(first))
            .is_none()
        {
            if let Some(count) = self.whole_idiom(rest) {
                return count;
            }
            let known = self.as_move(first).or_else(|| self.terminator(first));
            if known.or_else(|| self.part_of_idiom(first)).is_none() {
                self.opaque(first);
            }
        }
        1
    }

    /// Keeps what it reads alive. What it defines is unknown.
    fn opaque(&mut self, instruction: &Instruction) {
        for operand in instruction.uses().filter(|read| !read.is_undef()) {
            if operand.register.is_virtual() || self.known(&operand.register).is_some() {
                let value = self.read(operand);
                self.body.observe(&value);
            }
        }
        for operand in instruction.defs() {
            self.values.remove(&operand.register);
            if operand.register.is_virtual() {
                let value = self.read(operand);
                self.write(operand, value);
            }
        }
    }

    fn debug_record(&mut self, instruction: &Instruction) {
        let register = instruction.registers().next();
        let value = register.and_then(|operand| self.known(&operand.register));
        self.record(&value.unwrap_or(Value::new(IrType::WORD, "poison")));
    }

    fn record(&mut self, value: &Value) {
        let Some(scope) = self.scope else { return };
        let variable = scope + 1 + self.dice.below(DEBUG_VARIABLES as usize) as u32;
        self.body.line(format_args!(
            "  #dbg_value({value}, !{variable}, !DIExpression(), !DILocation(line: 1, scope: !{scope}))"
        ));
    }

    /// The value of a register, if its definition dominates the current point.
    fn known(&self, register: &Register) -> Option<Value> {
        let (block, value) = self.values.get(register)?;
        let dominates = self.dominators.dominates(*block, self.body.current());
        dominates.then(|| value.clone())
    }

    fn read(&mut self, operand: &RegisterOperand) -> Value {
        let whole = match self.known(&operand.register) {
            Some(value) if !operand.is_undef() => value,
            _ => {
                let ty = self.type_of(&operand.register);
                match operand.is_undef() {
                    true => Value::new(ty, self.style.undefined),
                    false if self.dice.chance(self.style.passing) => self.parameter(ty),
                    false => self.body.unknown(&ty),
                }
            }
        };
        match &operand.subregister {
            Some(index) => self.subregister(whole, index),
            None => whole,
        }
    }

    fn write(&mut self, operand: &RegisterOperand, mut value: Value) {
        if let Some(index) = &operand.subregister {
            let whole = self.read(&RegisterOperand {
                subregister: None,
                ..operand.clone()
            });
            value = self.with_subregister(whole, value, index, &operand.register);
        }
        if operand.register.is_virtual() && value.name.starts_with('%') {
            if self.dice.chance(self.style.freezing) {
                value = self.body.define(&value.ty, format_args!("freeze {value}"));
            }
            if self.dice.chance(self.style.observing) {
                self.body.observe(&value);
            }
            if self.dice.chance(self.style.recording) {
                self.record(&value);
            }
        }
        let block = self.body.current();
        self.values.insert(operand.register.clone(), (block, value));
    }

    /// The type that a register has where nothing else gives it one.
    fn type_of(&mut self, register: &Register) -> IrType {
        let Lifter { target, layout, .. } = self.lifter;
        if let Some(ty) = self.registers.ty(register) {
            return IrType::of_generic(ty, layout);
        }
        let name = self.registers.class(register);
        let Some(class) = name.and_then(|name| target.classes.get(name)) else {
            return IrType::WORD;
        };
        let seen = self.lifter.by_class.get(&*class.name);
        let choose = || {
            let seen = seen.and_then(|types| self.dice.pick(types)).cloned();
            seen.unwrap_or_else(|| IrType::of_size(class.bits, class.holds_scalable_values()))
        };
        let ty = self.class_types.entry(class.name.clone());
        ty.or_insert_with(choose).clone()
    }
}
