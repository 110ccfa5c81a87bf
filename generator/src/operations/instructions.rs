//! The instructions of IR that compute a value, as operations.

use std::cmp::Ordering;

use mirfuzz_ir::{
    BinaryOp, CastOp, FloatOp, FloatPredicate, Instruction, Int, IntPredicate, Op, Operand, Type,
    Value,
};
use strum::VariantArray;

use super::builder::Builder;
use super::template::{Callee, Parameter, Pattern, Slot, Template};
use super::types::{self, Kind, Shape};

/// The forms of each instruction.
pub(super) fn templates() -> Vec<Vec<Template>> {
    use Kind::{Float, Integer, Pointer};
    use Ordering::{Greater, Less};
    use Pattern::{Element, Fixed, Shaped};
    const OWN: Pattern = Pattern::Slot(0);

    let binary = |op, kind| forms(op, &[kind], OWN, &[OWN, OWN]);
    let compare = |op, kind| forms(op, &[kind], Shaped(0, Type::BOOL), &[OWN, OWN]);
    let cast = |op, kinds: [Kind; 2], order: &[Ordering]| {
        let forms = forms(Op::Cast(op), &kinds, Pattern::Slot(1), &[OWN]).into_iter();
        Vec::from_iter(forms.map(|form| Template {
            order: order.to_vec(),
            ..form
        }))
    };
    let on_any = |op: Op, result: Pattern, parameters: &[Pattern]| {
        [Integer, Float, Pointer]
            .map(|kind| forms(op.clone(), &[kind], result.clone(), parameters))
            .concat()
    };
    let on_vectors = |forms: Vec<Template>| {
        Vec::from_iter(forms.into_iter().filter(|form| form.shape != Shape::Scalar))
    };

    let mut all = Vec::from_iter(
        BinaryOp::VARIANTS
            .iter()
            .map(|&op| binary(Op::Binary(op), Integer)),
    );
    all.extend(
        FloatOp::VARIANTS
            .iter()
            .map(|&op| binary(Op::Float(op), Float)),
    );
    // Comparisons come in several groups, since each predicate is lowered in a way of its own.
    for predicates in IntPredicate::VARIANTS.chunks(2) {
        all.push(
            predicates
                .iter()
                .flat_map(|&one| {
                    [Integer, Pointer]
                        .map(|kind| compare(Op::ICmp(one), kind))
                        .concat()
                })
                .collect(),
        );
    }
    for predicates in FloatPredicate::VARIANTS.chunks(4) {
        all.push(
            predicates
                .iter()
                .flat_map(|&one| compare(Op::FCmp(one), Float))
                .collect(),
        );
    }
    all.extend([
        forms(Op::FNeg, &[Float], OWN, &[OWN]),
        cast(CastOp::Trunc, [Integer, Integer], &[Greater]),
        cast(CastOp::ZExt, [Integer, Integer], &[Less]),
        cast(CastOp::SExt, [Integer, Integer], &[Less]),
        cast(CastOp::FpTrunc, [Float, Float], &[Greater]),
        cast(CastOp::FpExt, [Float, Float], &[Less]),
        cast(CastOp::FpToUi, [Float, Integer], &[]),
        cast(CastOp::FpToSi, [Float, Integer], &[]),
        cast(CastOp::UiToFp, [Integer, Float], &[]),
        cast(CastOp::SiToFp, [Integer, Float], &[]),
        [
            cast(CastOp::PtrToInt, [Pointer, Integer], &[]),
            cast(CastOp::IntToPtr, [Integer, Pointer], &[]),
        ]
        .concat(),
        on_any(Op::Select, OWN, &[Shaped(0, Type::BOOL), OWN, OWN]),
        on_any(Op::Select, OWN, &[Fixed(Type::BOOL), OWN, OWN]),
        on_any(Op::Freeze, OWN, &[OWN]),
        on_vectors(on_any(
            Op::ExtractElement,
            Element(0),
            &[OWN, Fixed(Type::Int(32))],
        )),
        on_vectors(on_any(
            Op::InsertElement,
            OWN,
            &[OWN, Element(0), Fixed(Type::Int(32))],
        )),
    ]);
    all
}

fn forms(op: Op, kinds: &[Kind], result: Pattern, parameters: &[Pattern]) -> Vec<Template> {
    let form = |shape| Template {
        callee: Callee::Instruction(op.clone()),
        shape,
        slots: kinds.iter().map(|&kind| Slot::new(kind, 1)).collect(),
        order: Vec::new(),
        result: result.clone(),
        parameters: parameters
            .iter()
            .map(|ty| Parameter {
                ty: ty.clone(),
                immediates: Vec::new(),
            })
            .collect(),
    };
    Shape::ALL.map(form).into()
}

/// To or from another type of the same size.
pub(super) fn bitcast(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    let (kind, bits) = (
        Kind::of(lead).filter(|&kind| kind != Kind::Pointer)?,
        types::bits(lead),
    );
    let integers = [1, 4, 8, 16, 32, 64, bits].map(Type::Int);
    let recut = |element: &Type| {
        let lanes = Some(bits / types::width(element))
            .filter(|lanes| lanes * types::width(element) == bits && *lanes <= 64)?;
        let shape = match Shape::of(lead) {
            Shape::Scalable => Shape::Scalable,
            _ if lanes == 1 => Shape::Scalar,
            _ => Shape::Fixed,
        };
        // No vector has the target's own floats, and no scalable one a lane that is wider than a register.
        let is_usual = shape == Shape::Scalar || types::width(element) <= 64;
        Some(shape.with(lanes, element.clone())).filter(|other| other != lead && is_usual)
    };
    let others = Vec::from_iter(
        integers
            .iter()
            .chain(
                builder
                    .style
                    .floats
                    .iter()
                    .filter(|_| kind == Kind::Integer || lead.is_vector()),
            )
            .filter_map(recut),
    );
    let other = builder.dice.pick(&others)?.clone();
    let (from, to) = if builder.dice.chance(0.5) {
        (lead, &other)
    } else {
        (&other, lead)
    };
    let value = builder.value(from);
    Some(builder.emit(Instruction::new(
        to.clone(),
        Op::Cast(CastOp::BitCast),
        vec![value],
    )))
}

/// With a mask of one of the kinds that back ends have instructions for, or nearly so.
pub(super) fn shuffle(builder: &mut Builder<'_>, lead: &Type) -> Option<Operand> {
    let (shape, lanes) = (Shape::of(lead), types::lanes(lead));
    (shape != Shape::Scalar).then_some(())?;
    let count = *builder
        .dice
        .pick(&[lanes, lanes, lanes, lanes, lanes.div_ceil(2), 2 * lanes])?;
    let mask = match shape {
        Shape::Fixed => Value::Members(mask(builder, lanes, count)),
        _ => Value::Zero,
    };
    let first = builder.value(lead);
    let second = match builder.dice.chance(0.3) {
        true => Operand::new(lead.clone(), Value::Poison),
        false => builder.operand(lead),
    };
    let operands = vec![
        first,
        second,
        Operand::new(shape.with(count, Type::Int(32)), mask),
    ];
    Some(builder.emit(Instruction::new(
        shape.with(count, lead.scalar().clone()),
        Op::ShuffleVector,
        operands,
    )))
}

fn mask(builder: &mut Builder<'_>, lanes: u32, count: u32) -> Vec<Operand> {
    let dice = &mut builder.dice;
    let (kind, start, stride) = (
        dice.below(8),
        dice.below(lanes as usize) as u32,
        2 + dice.below(3) as u32,
    );
    let noise = *dice.pick(&[0.0, 0.0, 0.1, 0.3]).unwrap_or(&0.0);
    let lane = |lane: u32| {
        let random = dice.below(2 * lanes as usize) as u32;
        let index = match kind {
            0 => start,
            1 => start + lane,
            2 => lane * stride + start % stride,
            3 => lane / 2 + lane % 2 * lanes + start / lanes.div_ceil(2) * (lanes / 2),
            4 => lane ^ start,
            5 => lane + random % 2 * lanes,
            6 => lane / stride,
            _ => random,
        };
        match (dice.chance(noise), dice.chance(0.7)) {
            (true, true) => Operand::new(Type::Int(32), Value::Poison),
            (true, false) => Operand::int(Int::new(32, random)),
            _ => Operand::int(Int::new(32, index % (2 * lanes))),
        }
    };
    (0..count).map(lane).collect()
}
