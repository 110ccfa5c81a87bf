//! Writes a program a step at a time. Each value in scope dominates the current point.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::{Call, Listing, Program, arithmetic, control, learnt, memory};
use crate::Dice;
use crate::probes::Width::Fixed;
use crate::probes::{F32, F64, I8, I16, I32, I64, Ty};

type Step = fn(&mut Writer<'_>);

/// With how often each is taken.
const STEPS: &[(Step, u32)] = &[
    (arithmetic::binary, 12),
    (arithmetic::intrinsic, 3),
    (arithmetic::divide, 1),
    (arithmetic::constant, 2),
    (arithmetic::select, 3),
    (arithmetic::convert, 4),
    (arithmetic::lanes, 4),
    (memory::load, 6),
    (memory::store, 2),
    (memory::interleave, 1),
    (memory::local, 1),
    (control::call, 2),
    (control::branch, 3),
    (control::switch, 1),
    (control::repeat, 3),
    (control::predicated_loop, 2),
];
/// How often a style has a step or a type.
const IN_STYLE: f64 = 0.7;
/// From how many of the latest values of its type an operand is picked.
const REACH: usize = 8;
/// How often an operand is loaded although there are values to pick from.
const FRESH_OPERAND: f64 = 0.25;
/// How often a step is one of the calls, in a program that has any.
const CALLING: f64 = 0.4;

pub(super) struct Value {
    name: String,
    ty: Ty,
}

pub(super) struct Writer<'a> {
    pub(super) program: &'a Program,
    pub(super) calls: &'a [Call],
    /// The values that they have given.
    pub(super) results: Vec<String>,
    omitted: &'a BTreeSet<usize>,
    /// How many details have been met.
    details: usize,
    /// Those of the current step.
    pub(super) dice: Dice,
    pub(super) scope: Vec<Value>,
    /// The label of the current block.
    pub(super) block: String,
    /// How many branches and loops are open.
    pub(super) depth: usize,
    /// How much of the output is used.
    pub(super) stored: usize,
    pub(super) allocas: String,
    left: &'a [u64],
    steps: Vec<(Step, u32)>,
    types: Vec<Ty>,
    text: String,
    names: usize,
}

impl<'a> Writer<'a> {
    pub(super) fn new(listing: &'a Listing) -> Self {
        let program = &listing.program;
        let mut dice = Dice::new(&[program.style]);
        let mut steps = STEPS.to_vec();
        steps.retain(|_| dice.chance(IN_STYLE));
        let mut types = vec![I32, I32, I64];
        let vectors = [(I8, 128), (I16, 128), (I32, 128), (I32, 256)];
        let vectors = vectors.map(|(element, bits)| element.vector(Fixed(bits)));
        for group in [&[I8, I16][..], &[F32, F64], &vectors] {
            if dice.chance(IN_STYLE) {
                types.extend(group);
            }
        }
        Writer {
            program,
            calls: &listing.calls,
            results: Vec::new(),
            omitted: &listing.omitted,
            details: 0,
            dice,
            scope: Vec::new(),
            block: "%entry".to_owned(),
            depth: 0,
            stored: 0,
            allocas: String::new(),
            left: &program.steps,
            steps,
            types,
            text: String::new(),
            names: 0,
        }
    }

    /// Its body.
    pub(super) fn function(mut self) -> String {
        self.bring_into_scope("%argument".to_owned(), I32);
        self.steps(usize::MAX);
        let result = self.operand(I32);
        self.close_scope(0);
        self.line(format!("ret i32 {result}"));
        self.allocas + &self.text
    }

    /// Counts a detail, and says whether it is to be left out.
    pub(super) fn omits(&mut self) -> bool {
        self.details += 1;
        self.omitted.contains(&(self.details - 1))
    }

    /// Of those in scope that a call has given.
    pub(super) fn latest_result(&self, ty: Ty) -> Option<String> {
        let is_one = |value: &&Value| value.ty == ty && self.results.contains(&value.name);
        Some(self.scope.iter().rfind(is_one)?.name.clone())
    }

    /// Takes up to `count` steps.
    pub(super) fn steps(&mut self, count: usize) {
        let outer = self.dice.clone();
        for _ in 0..count {
            let Some(&seed) = self.left.split_off_first() else {
                break;
            };
            self.dice = Dice::new(&[seed]);
            if !self.calls.is_empty() && self.dice.chance(CALLING) {
                learnt::call(self);
            } else if let Some(&(step, _)) = self.dice.weighted(&self.steps, |step| step.1) {
                step(self);
            }
        }
        self.dice = outer;
    }

    /// Stores the values that came into scope after the first `outer`, and forgets them. So each
    /// is observed, whatever its other readers make of it, and lives long.
    pub(super) fn close_scope(&mut self, outer: usize) {
        for value in self.scope.split_off(outer) {
            memory::observe(self, &value.name, value.ty);
        }
    }

    pub(super) fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.dice.below(items.len())]
    }

    /// One of the style's types, if any is acceptable.
    pub(super) fn ty(&mut self, accepts: impl Fn(Ty) -> bool) -> Option<Ty> {
        let types = Vec::from_iter(self.types.iter().copied().filter(|&ty| accepts(ty)));
        self.dice.pick(&types).copied()
    }

    pub(super) fn any_type(&mut self) -> Ty {
        self.ty(|_| true).unwrap_or(I32)
    }

    pub(super) fn operand(&mut self, ty: Ty) -> String {
        let value = self.value(ty);
        match self.omits() {
            false => value,
            true if ty == I32 => "%argument".to_owned(),
            true => ty.splat(if ty.is_float() { "3.0" } else { "3" }),
        }
    }

    fn value(&mut self, ty: Ty) -> String {
        let fitting = self.scope.iter().rev().filter(|value| value.ty == ty);
        let latest: Vec<_> = fitting.take(REACH).collect();
        if latest.is_empty() || self.dice.chance(FRESH_OPERAND) {
            let name = memory::fixed_load(self, ty);
            return self.bring_into_scope(name, ty);
        }
        latest[self.dice.below(latest.len())].name.clone()
    }

    pub(super) fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub(super) fn line(&mut self, instruction: impl Display) {
        self.text += &format!("  {instruction}\n");
    }

    pub(super) fn start_block(&mut self, label: &str) {
        self.text += &format!("{}:\n", &label[1..]);
        self.block = label.to_owned();
    }

    /// A value that no other step will read.
    pub(super) fn temporary(&mut self, instruction: impl Display) -> String {
        let name = self.name();
        self.line(format!("{name} = {instruction}"));
        name
    }

    pub(super) fn define(&mut self, ty: Ty, instruction: impl Display) -> String {
        let name = self.temporary(instruction);
        self.bring_into_scope(name, ty)
    }

    pub(super) fn bring_into_scope(&mut self, name: String, ty: Ty) -> String {
        self.scope.push(Value {
            name: name.clone(),
            ty,
        });
        name
    }
}
