//! The state of one run, and its control flow.

use foldhash::{HashMap, HashSet};
use smallvec::smallvec;

use super::folding::{Computation, is_computation};
use super::inputs::Chooser;
use super::memory::Memory;
use super::real::Real;
use super::{
    Evaluated, Event, Input, Lane, Lanes, Object, Outcome, Pointer, Program, Stop, unsupported,
};
use crate::{Block, Flags, Format, Function, Instruction, Int, Layout, Op, Operand, Type, Value};

/// A step is one lane of one instruction, or one byte of memory.
const MOST_STEPS: u64 = 60_000;
const MOST_CALL_DEPTH: usize = 24;
/// Of the operands of comparisons, so many are offered to later inputs.
const MOST_HINTS: usize = 16;

/// An instruction, by its address, and one way in which it can go.
pub(super) type Edge = (usize, usize);

/// What a run tells the search for inputs, whether or not it ends well.
#[derive(Default)]
pub(super) struct Feedback<'m> {
    pub(super) edges: HashSet<Edge>,
    pub(super) hints: Vec<Int>,
    pub(super) steps: u64,
    /// Kept only if there is a list.
    pub(super) computations: Option<Vec<Computation<'m>>>,
    /// The same for the blocks that run, apart from those of callees.
    pub(super) path: Option<Vec<&'m Block>>,
}

pub(super) struct Machine<'r, 'm> {
    pub(super) program: &'r Program<'m>,
    /// What it lacks is chosen, and added.
    pub(super) input: &'r mut Input,
    pub(super) chooser: &'r mut Chooser,
    pub(super) feedback: &'r mut Feedback<'m>,
    pub(super) memory: Memory,
    pub(super) events: Vec<Event>,
    pub(super) answered: usize,
    values: HashMap<&'m str, Lanes>,
    depth: usize,
}

impl<'m> Program<'m> {
    /// What `input` lacks is chosen, and added to it.
    pub fn run(&self, input: &mut Input) -> Evaluated<Outcome> {
        self.run_with(input, &mut Chooser::new(self, 0), &mut Feedback::default())
    }

    pub(super) fn run_with(
        &self,
        input: &mut Input,
        chooser: &mut Chooser,
        feedback: &mut Feedback<'m>,
    ) -> Evaluated<Outcome> {
        let mut machine = Machine {
            program: self,
            input,
            chooser,
            feedback,
            memory: Memory::default(),
            events: Vec::new(),
            answered: 0,
            values: HashMap::default(),
            depth: 0,
        };
        for parameter in self
            .function
            .parameters
            .iter()
            .skip(machine.input.arguments.len())
        {
            let argument =
                machine.choose(&parameter.ty, Some(&parameter.name), &parameter.attributes)?;
            machine.input.arguments.push(argument);
        }
        let result = machine.enter(self.function, machine.input.arguments.clone())?;
        Ok(Outcome {
            result,
            writes: machine.memory.into_writes(),
            events: machine.events,
        })
    }
}

impl<'r, 'm> Machine<'r, 'm> {
    pub(super) fn layout(&self) -> &'r Layout {
        &self.program.semantics.layout
    }

    pub(super) fn real(&self, format: Format, flags: Flags) -> Real<'r> {
        let semantics = &self.program.semantics;
        Real {
            format,
            flags: flags | semantics.fast_math,
            semantics,
        }
    }

    pub(super) fn spend(&mut self, steps: u64) -> Evaluated<()> {
        self.feedback.steps = self.feedback.steps.saturating_add(steps);
        if self.feedback.steps > MOST_STEPS {
            Err(Stop::TooLong)
        } else {
            Ok(())
        }
    }

    /// The number of lanes of `ty`, which are paid for.
    pub(super) fn lanes(&mut self, ty: &Type) -> Evaluated<usize> {
        let lanes = self.layout().lanes(ty);
        self.spend(lanes.saturating_mul(1 + u64::from(self.layout().width(ty)) / 512))?;
        Ok(lanes as usize)
    }

    /// A value of `ty` whose lanes follow from their widths.
    pub(super) fn filled(&mut self, ty: &Type, lane: impl Fn(u32) -> Lane) -> Evaluated<Lanes> {
        self.lanes(ty)?;
        let layout = self.layout();
        Ok(layout
            .lane_types(ty)
            .into_iter()
            .map(|ty| lane(layout.width(ty)))
            .collect())
    }

    pub(super) fn note(&mut self, instruction: &Instruction, way: usize) {
        self.feedback
            .edges
            .insert((std::ptr::from_ref(instruction).addr(), way));
    }

    pub(super) fn hint(&mut self, lane: &Lane) {
        let hints = &mut self.feedback.hints;
        hints.extend(lane.known().filter(|_| hints.len() < MOST_HINTS).cloned());
    }

    pub(super) fn operand(&mut self, operand: &'m Operand) -> Evaluated<Lanes> {
        let ty = &operand.ty;
        let count = self.lanes(ty)?;
        let mut lanes = match &operand.value {
            _ if matches!(ty, Type::Label | Type::Metadata) => Lanes::new(),
            Value::Local(name) => match self.values.get(&**name) {
                Some(lanes) => lanes.clone(),
                None => return unsupported(format_args!("%{name}, which is not defined")),
            },
            Value::Global(name) => smallvec![Lane::Address(self.address_of(name)?)],
            Value::Bits(bits) => smallvec![bits.clone().into()],
            Value::Zero => self.filled(ty, |width| Int::zero(width).into())?,
            Value::Undef => self.filled(ty, Lane::any)?,
            Value::Poison => smallvec![Lane::Poison; count],
            Value::Members(members) => {
                let mut lanes = Lanes::new();
                for member in members {
                    lanes.extend(self.operand(member)?);
                }
                lanes
            }
            Value::Splat(element) => self
                .operand(element)?
                .iter()
                .cycle()
                .take(count)
                .cloned()
                .collect(),
            Value::Bytes(bytes) => bytes.iter().map(|&byte| Int::new(8, byte).into()).collect(),
            Value::Expression(expression) => self.step(expression)?,
            Value::Other(text) => {
                return unsupported(format_args!(
                    "`{}`",
                    text.split([' ', '(']).next().unwrap_or(text)
                ));
            }
        };
        let width = self.layout().width(ty);
        let is_other_width =
            |lane: &Lane| width > 0 && lane.known().is_some_and(|bits| bits.width() != width);
        if lanes.len() != count || lanes.first().is_some_and(is_other_width) {
            return unsupported(format_args!("`{operand}`, which has another type"));
        }
        // What holds of every operation holds of every operand, whatever takes it.
        let semantics = &self.program.semantics;
        if semantics.confuses_nans || !semantics.fast_math.is_empty() {
            self.relax(ty, Flags::empty(), &mut lanes);
        }
        Ok(lanes)
    }

    /// Applies fast-math flags to a value that is only passed on.
    pub(super) fn relax(&self, ty: &Type, flags: Flags, lanes: &mut Lanes) {
        for (lane, ty) in lanes.iter_mut().zip(self.layout().lane_types(ty)) {
            if let Some(format) = ty.format() {
                *lane = self.real(format, flags).relaxed(lane);
            }
        }
    }

    fn address_of(&self, name: &str) -> Evaluated<Pointer> {
        let Some(index) = self.program.global(name) else {
            return unsupported(format_args!("@{name}, which is no function or variable"));
        };
        Ok(Pointer::to(
            Object::Global(index),
            self.program.alignment(index),
        ))
    }

    /// Runs the body of `function`.
    pub(super) fn enter(
        &mut self,
        function: &'m Function,
        arguments: Vec<Lanes>,
    ) -> Evaluated<Lanes> {
        if self.depth >= MOST_CALL_DEPTH {
            return Err(Stop::TooLong);
        }
        let (outer, stack) = (std::mem::take(&mut self.values), self.memory.stack_depth());
        for (parameter, mut lanes) in function.parameters.iter().zip(arguments) {
            self.constrain(&parameter.ty, &parameter.attributes, &mut lanes)?;
            if let Some(ty) = parameter.attributes.ty("byval") {
                let size = self.layout().size(ty);
                let copy = self.memory.allocate(
                    size,
                    parameter
                        .attributes
                        .number("align")
                        .unwrap_or(self.layout().alignment(ty)),
                    true,
                );
                self.copy(&copy, lanes.first().unwrap_or(&Lane::Poison), size)?;
                lanes = smallvec![copy];
            }
            self.values.insert(&parameter.name, lanes);
        }
        self.depth += 1;
        let mut result = self.body(function)?;
        self.depth -= 1;
        self.values = outer;
        self.memory.unwind_to(stack);
        self.constrain(&function.result, &function.prefix, &mut result)?;
        match function.attributes.has("noreturn") {
            true => Err(Stop::Undefined("a function returns that says it does not")),
            false => Ok(result),
        }
    }

    fn body(&mut self, function: &'m Function) -> Evaluated<Lanes> {
        let (mut block, mut previous) = (&function.blocks[0], None);
        loop {
            if let (1, Some(path)) = (self.depth, &mut self.feedback.path) {
                path.push(block);
            }
            let phis = block
                .instructions
                .iter()
                .take_while(|one| one.op == Op::Phi)
                .count();
            let (phis, rest) = block.instructions.split_at(phis);
            let incoming = phis.iter().map(|phi| self.incoming(phi, previous));
            for (phi, lanes) in phis.iter().zip(incoming.collect::<Evaluated<Vec<_>>>()?) {
                self.values
                    .extend(phi.result.as_deref().map(|name| (name, lanes)));
            }
            let Some((last, rest)) = rest.split_last() else {
                return unsupported("a block with no end");
            };
            for instruction in rest {
                self.execute(instruction)?;
            }
            self.spend(1)?;
            let way = match (&last.op, &last.operands[..]) {
                (Op::Ret, []) => return Ok(Lanes::new()),
                (Op::Ret, [value]) if value.ty == function.result => return self.operand(value),
                (Op::Br, [_]) => 0,
                (Op::Br, [condition, ..]) => 1 + usize::from(self.decision(condition)?.is_zero()),
                (Op::Switch, [value, _, cases @ ..]) => {
                    let value = Value::Bits(self.decision(value)?);
                    let is_taken = |case: &[Operand]| match (&case[0].value, &value) {
                        (Value::Zero, Value::Bits(bits)) => bits.is_zero(),
                        (constant, _) => *constant == value,
                    };
                    cases
                        .chunks(2)
                        .position(is_taken)
                        .map_or(1, |case| 3 + 2 * case)
                }
                // No callee throws.
                (Op::Call(_), [.., _, _]) => {
                    self.execute(last).map(|()| last.operands.len() - 2)?
                }
                (Op::Unreachable, _) => return Err(Stop::Undefined("`unreachable` is reached")),
                _ => return unsupported(format_args!("`{}`", last.opcode())),
            };
            self.note(last, way);
            let name = last.operands.get(way).and_then(Operand::local);
            let Some(next) = function
                .blocks
                .iter()
                .find(|block| Some(&block.name) == name)
            else {
                return unsupported("a branch to no block");
            };
            (block, previous) = (next, Some(block));
        }
    }

    fn execute(&mut self, instruction: &'m Instruction) -> Evaluated<()> {
        let lanes = self.step(instruction)?;
        if self.feedback.computations.is_some() && is_computation(instruction) {
            let operands = instruction
                .operands
                .iter()
                .skip(usize::from(instruction.callee().is_some()));
            let operands = operands.map(|operand| self.operand(operand));
            let (operands, result) = (operands.collect::<Evaluated<_>>()?, lanes.clone());
            self.feedback
                .computations
                .get_or_insert_default()
                .push(Computation {
                    instruction,
                    operands,
                    result,
                });
        }
        self.values
            .extend(instruction.result.as_deref().map(|name| (name, lanes)));
        Ok(())
    }

    fn incoming(&mut self, phi: &'m Instruction, from: Option<&Block>) -> Evaluated<Lanes> {
        let Some(value) = from.and_then(|from| phi.incoming(&from.name)) else {
            return unsupported("a phi that lacks a predecessor");
        };
        let mut lanes = self.operand(value)?;
        if !phi.flags.is_empty() {
            self.relax(&phi.ty, phi.flags, &mut lanes);
        }
        Ok(lanes)
    }

    fn decision(&mut self, condition: &'m Operand) -> Evaluated<Int> {
        required(
            self.operand(condition)?.first(),
            "a branch on an undefined value",
        )
        .cloned()
    }

    /// Whether both operands are one `freeze`, and so are equal whatever their value.
    pub(super) fn are_one_frozen_value(&self, instruction: &Instruction) -> bool {
        matches!(&instruction.operands[..], [left, right]
            if left == right && self.depth == 1 && left.local().is_some_and(|name| self.program.frozen.contains(&**name)))
    }
}

/// The value of a lane that the course of the run depends on.
pub(super) fn required<'a>(lane: Option<&'a Lane>, otherwise: &'static str) -> Evaluated<&'a Int> {
    match lane {
        Some(Lane::Bits(bits)) => Ok(bits),
        Some(Lane::Opaque) => {
            unsupported("a value from a target's intrinsic that decides what happens")
        }
        _ => Err(Stop::Undefined(otherwise)),
    }
}
