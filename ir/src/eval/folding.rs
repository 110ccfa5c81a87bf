//! A second opinion on a run, from LLVM's constant folder.
//!
//! The folder cannot be asked for the meaning of a whole function, since it refines poison and
//! undefined behaviour to values. It is asked for each operation that the run did, on the operands
//! that it had, where those are defined.

use std::fmt::Write;

use super::inputs::Chooser;
use super::machine::Feedback;
use super::{Evaluated, Input, Lane, Lanes, Program, Semantics};
use crate::{Attributes, Function, Instruction, Layout, Module, Op, Operand, Type, Value};

/// No more are asked of one run.
const MOST_QUESTIONS: usize = 2000;

pub(super) struct Computation<'m> {
    pub(super) instruction: &'m Instruction,
    pub(super) operands: Vec<Lanes>,
    pub(super) result: Lanes,
}

/// Whether its result follows from numbers alone.
pub(super) fn is_computation(instruction: &Instruction) -> bool {
    let has_pointer = |ty: &Type| ty.any(&|part| matches!(part, Type::Pointer(_)));
    let operands = match &instruction.op {
        Op::Call(_)
            if instruction
                .callee()
                .is_some_and(|name| name.starts_with("llvm.")) =>
        {
            instruction.arguments()
        }
        Op::Call(_) | Op::Freeze | Op::Load(_) | Op::AtomicRmw(..) | Op::CmpXchg(..) => {
            return false;
        }
        _ => &instruction.operands,
    };
    instruction.ty != Type::Void
        && !has_pointer(&instruction.ty)
        && !operands.iter().any(|one| has_pointer(&one.ty))
}

/// With fixed vectors of the same length in place of scalable ones.
fn fixed(layout: &Layout, ty: &Type) -> Type {
    match ty {
        Type::Vector { .. } => Type::vector(layout.lanes(ty) as u32, ty.scalar().clone()),
        Type::Struct { fields, is_packed } => Type::Struct {
            fields: fields.iter().map(|field| fixed(layout, field)).collect(),
            is_packed: *is_packed,
        },
        other => other.clone(),
    }
}

/// One of the values that `lanes` stand for, with scalable vectors made fixed.
pub fn constant(layout: &Layout, ty: &Type, mut lanes: &[Lane]) -> Operand {
    let value = match (ty, lanes.first()) {
        (Type::Vector { .. } | Type::Array(..) | Type::Struct { .. }, _) => {
            let count = match ty {
                Type::Array(length, _) => *length,
                Type::Struct { fields, .. } => fields.len() as u64,
                _ => layout.lanes(ty),
            };
            let member = |member| {
                constant(
                    layout,
                    member,
                    lanes
                        .split_off(..layout.lanes(member) as usize)
                        .unwrap_or_default(),
                )
            };
            Value::Members(
                (0..count)
                    .filter_map(|index| ty.member(index))
                    .map(member)
                    .collect(),
            )
        }
        (_, Some(Lane::Nan { format, .. })) => Value::Bits(format.quiet_nan()),
        (_, lane) => match (ty, lane.and_then(|lane| lane.split(layout.width(ty)))) {
            (_, None) => Value::Poison,
            (Type::Pointer(_), Some((bits, _))) => {
                let cast = Instruction::new(
                    ty.clone(),
                    Op::Cast(crate::CastOp::IntToPtr),
                    vec![Operand::int(bits)],
                );
                Value::Expression(cast.into())
            }
            (_, Some((bits, _))) => Value::Bits(bits),
        },
    };
    Operand::new(fixed(layout, ty), value)
}

/// Questions for `opt -S -passes=instsimplify`, and the reference's answers.
#[derive(Default)]
pub struct Folding {
    layout: Layout,
    questions: Vec<(Instruction, Lanes)>,
}

#[derive(Debug, Default)]
pub struct Opinion {
    pub agreed: usize,
    /// The operations that the folder leaves as they are.
    pub unfolded: Vec<String>,
    /// Each has the operation and both results.
    pub disagreements: Vec<String>,
}

impl Folding {
    /// Adds the operations of one run. All runs must have one layout.
    pub fn add(&mut self, program: &Program<'_>, input: &Input) -> Evaluated<()> {
        let mut feedback = Feedback {
            computations: Some(Vec::new()),
            ..Feedback::default()
        };
        program.run_with(
            &mut input.clone(),
            &mut Chooser::new(program, 0),
            &mut feedback,
        )?;
        self.layout = program.semantics.layout.clone();
        let computations = feedback.computations.unwrap_or_default().into_iter();
        for Computation {
            instruction,
            operands,
            result,
        } in computations
            .filter(|one| !one.result.iter().all(Lane::is_free))
            .take(MOST_QUESTIONS)
        {
            let mut question = Instruction {
                result: Some("r".into()),
                ty: fixed(&self.layout, &instruction.ty),
                metadata: Vec::new(),
                ..instruction.clone()
            };
            let skipped = usize::from(question.callee().is_some());
            for (operand, lanes) in question.operands.iter_mut().skip(skipped).zip(&operands) {
                if operand.ty != Type::Metadata {
                    *operand = constant(&self.layout, &operand.ty, lanes);
                }
            }
            if let Op::Call(call) = &mut question.op {
                call.attributes = call.attributes.only(|key| key == "strictfp");
            }
            self.questions.push((question, result));
        }
        Ok(())
    }

    /// The module to fold.
    pub fn module(&self) -> String {
        let mut text = format!(
            "target datalayout = \"{}\"\n",
            if self.layout.is_big_endian { "E" } else { "e" }
        );
        let mut declarations = std::collections::BTreeMap::new();
        for (number, (question, _)) in self.questions.iter().enumerate() {
            let ty = &question.ty;
            let _ = writeln!(
                text,
                "define {ty} @f{number}() {{\n  {question}\n  ret {ty} %r\n}}"
            );
            if let Some(name) = question.callee() {
                let mut callee = Function {
                    name: name.clone(),
                    prefix: Attributes::default(),
                    ..question.signature()
                };
                callee
                    .parameters
                    .iter_mut()
                    .for_each(|parameter| parameter.attributes.0.clear());
                declarations.insert(name, callee.to_string() + "\n");
            }
        }
        text + &String::from_iter(declarations.into_values())
    }

    /// `folded` is what `opt` made of [`Folding::module`].
    pub fn opinion(&self, folded: &str) -> Opinion {
        let (mut opinion, folded) = (Opinion::default(), Module::parse(folded));
        let mut answers = folded
            .functions()
            .filter(|function| function.is_definition());
        for (question, expected) in &self.questions {
            let answer = answers.next().and_then(|function| {
                let last = function.instructions().last()?;
                let alone = Module {
                    items: vec![crate::Item::Function(function.clone())],
                    ..Module::default()
                };
                last.operands
                    .first()
                    .filter(|value| value.local().is_none())?;
                let lanes = Program::new(&alone, &function.name, Semantics::default())
                    .ok()?
                    .run(&mut Input::default());
                Some((last, lanes.ok()?.result))
            });
            let is_admitted = |(expected, found): (&Lane, &Lane)| match found {
                Lane::Bits(bits) => expected.admits(bits, &|_| None),
                _ => expected.is_free() || expected == found,
            };
            match answer {
                None => opinion.unfolded.push(question.to_string()),
                Some((_, lanes)) if expected.iter().zip(&lanes).all(is_admitted) => {
                    opinion.agreed += 1
                }
                Some((found, _)) => opinion.disagreements.push(format!(
                    "{question}\n  the folder: {found}\n  the reference: {expected:?}"
                )),
            }
        }
        opinion
    }
}
