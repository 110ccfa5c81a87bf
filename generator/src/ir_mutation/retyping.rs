//! The same function on other types. One type gives way to another throughout, and each instruction is
//! then mended, or the edit is given up.

use std::cmp::Ordering;

use mirfuzz_ir::{Attributes, CastOp, Function, Instruction, Int, Op, Operand, Type, Value};

use super::local::{forms_of, is_number};
use crate::Dice;
use crate::operations::types::{
    self, Kind, LANE_COUNTS, MOST_BITS, ODD_WIDTHS, Shape, USUAL_WIDTHS,
};
use crate::operations::{Catalogue, atomic_size, constants, possible_flags};

#[derive(Clone, Debug)]
pub(super) enum Retyping {
    /// From the first to the second, in vectors too.
    Scalar(Type, Type),
    /// The same for a wider integer, whose constants keep their values, as if a width were hard-coded.
    Widening(Type, Type),
    /// Each count of lanes is multiplied by the first, and divided by the second.
    Lanes(u32, u32),
    /// Fixed vectors become scalable, or scalable ones fixed.
    Shape(Shape),
    /// Numbers become vectors of so many lanes.
    Vectors(u32),
}

impl Retyping {
    pub(super) fn all(function: &Function, floats: &[Type]) -> Vec<Retyping> {
        let mut own = Vec::new();
        for ty in function
            .parameters
            .iter()
            .map(|parameter| &parameter.ty)
            .chain(function.instructions().map(|one| &one.ty))
        {
            own.extend((is_number(ty) && !own.contains(&ty)).then_some(ty));
        }
        let (mut all, mut seen) = (Vec::new(), vec![&Type::BOOL]);
        let integers = Vec::from_iter(USUAL_WIDTHS.into_iter().chain(ODD_WIDTHS).map(Type::Int));
        for scalar in own.iter().map(|ty| ty.scalar()) {
            if !seen.contains(&scalar) {
                let others = if Kind::of(scalar) == Some(Kind::Integer) {
                    &integers[..]
                } else {
                    floats
                };
                all.extend(
                    others
                        .iter()
                        .filter(|other| *other != scalar)
                        .map(|other| Retyping::Scalar(scalar.clone(), other.clone())),
                );
                let is_wider = |other: &Type| {
                    Kind::of(scalar) == Some(Kind::Integer)
                        && types::bits(other) > types::bits(scalar)
                };
                let wider = USUAL_WIDTHS.into_iter().map(Type::Int).filter(is_wider);
                all.extend(wider.map(|other| Retyping::Widening(scalar.clone(), other)));
                seen.push(scalar);
            }
        }
        match own
            .iter()
            .filter(|ty| ty.is_vector())
            .min_by_key(|ty| types::lanes(ty))
        {
            Some(vector) => {
                all.extend(LANE_COUNTS.map(|lanes| Retyping::Lanes(lanes, types::lanes(vector))));
                all.push(Retyping::Shape(if vector.is_scalable() {
                    Shape::Fixed
                } else {
                    Shape::Scalable
                }));
            }
            None => all.extend([1, 2, 3, 4, 8, 16].map(Retyping::Vectors)),
        }
        all
    }

    fn of(&self, ty: &Type) -> Type {
        match (self, ty) {
            (_, Type::Struct { fields, is_packed }) => Type::Struct {
                fields: fields.iter().map(|field| self.of(field)).collect(),
                is_packed: *is_packed,
            },
            (_, Type::Array(length, element)) => Type::Array(*length, self.of(element).into()),
            (Retyping::Scalar(from, to) | Retyping::Widening(from, to), _)
                if ty.scalar() == from =>
            {
                ty.with_scalar(to.clone())
            }
            (Retyping::Lanes(times, parts), Type::Vector { lanes, .. }) => {
                Shape::of(ty).with((lanes * times / parts).max(1), ty.scalar().clone())
            }
            (Retyping::Shape(shape), Type::Vector { lanes, .. }) => {
                shape.with(*lanes, ty.scalar().clone())
            }
            (Retyping::Vectors(lanes), _) if is_number(ty) && !ty.is_vector() => {
                Type::vector(*lanes, ty.clone())
            }
            _ => ty.clone(),
        }
    }

    /// None for a type that no front end makes, or that takes too long.
    fn checked(&self, ty: &Type) -> Option<Type> {
        let new = self.of(ty);
        let is_absurd = |ty: &Type| {
            ty.is_vector()
                && (types::bits(ty) > 4 * MOST_BITS
                    || Kind::of(ty) == Some(Kind::Float)
                        && matches!(
                            ty.scalar(),
                            Type::Other(_) | Type::Float(mirfuzz_ir::Format::X87)
                        ))
        };
        (new == *ty
            || !new.any(&is_absurd) && (new.is_vector() || !new.is_scalable() || ty.is_scalable()))
        .then_some(new)
    }

    pub(super) fn apply(
        &self,
        function: &mut Function,
        catalogue: &Catalogue,
        dice: &mut Dice,
    ) -> Option<()> {
        for parameter in &mut function.parameters {
            self.described(&mut parameter.ty, &mut parameter.attributes)?;
        }
        self.described(&mut function.result, &mut function.prefix)?;
        function
            .instructions_mut()
            .try_for_each(|instruction| self.instruction(instruction, catalogue, dice))
    }

    fn described(&self, ty: &mut Type, attributes: &mut Attributes) -> Option<()> {
        let new = self.checked(ty)?;
        if new != *ty {
            attributes.remove(&["range", "returned"]);
        }
        if new.is_vector() {
            attributes.remove(&["signext", "zeroext", "noext"]);
        }
        *ty = new;
        Some(())
    }

    fn instruction(
        &self,
        instruction: &mut Instruction,
        catalogue: &Catalogue,
        dice: &mut Dice,
    ) -> Option<()> {
        let old = instruction.clone();
        instruction.ty = self.checked(&old.ty)?;
        for (index, operand) in instruction.operands.iter_mut().enumerate() {
            let is_index = match old.op {
                Op::GetElementPtr(_) | Op::ExtractElement => index > 0,
                Op::InsertElement => index == 2,
                _ => matches!(old.op, Op::Alloca { .. }),
            };
            match &old.op {
                Op::ShuffleVector if index == 2 => {
                    *operand = mask(
                        operand,
                        [&old.operands[0].ty, &self.of(&old.operands[0].ty)],
                        &instruction.ty,
                    )?
                }
                _ if is_index && operand.local().is_none() && !operand.ty.is_vector() => {}
                _ => *operand = self.operand(operand)?,
            }
        }
        if *instruction == old {
            return Some(());
        }
        instruction
            .metadata
            .retain(|(kind, _)| !["range", "fpmath"].contains(&&**kind));
        if let Op::Call(call) = &mut instruction.op {
            self.described(&mut old.ty.clone(), &mut call.prefix)?;
            old.arguments()
                .iter()
                .zip(&mut call.arguments)
                .try_for_each(|(argument, attributes)| {
                    self.described(&mut argument.ty.clone(), attributes)
                })?;
        }
        if old.callee().is_some_and(|name| name.starts_with("llvm.")) {
            let refitted = |form: &crate::operations::template::Template| {
                form.fitted(
                    &instruction.ty,
                    &form.partition(instruction.arguments()).0,
                    &form.partition(old.arguments()).1,
                    dice,
                )
            };
            let call = forms_of(catalogue, &old).find_map(refitted)?;
            *instruction = Instruction {
                result: old.result,
                flags: old.flags,
                ..call
            };
        }
        mend(instruction)
    }

    fn operand(&self, operand: &Operand) -> Option<Operand> {
        let ty = self.checked(&operand.ty)?;
        let value = match (&operand.value, ty.scalar()) {
            _ if ty == operand.ty => operand.value.clone(),
            (Value::Local(_) | Value::Zero | Value::Undef | Value::Poison, _) => {
                operand.value.clone()
            }
            (Value::Bits(bits), Type::Int(width)) => {
                let bits = match self {
                    Retyping::Widening(..) => bits.resized(*width, false),
                    _ => resized(bits, *width),
                };
                return Some(constants::splat(&ty, Value::Bits(bits)));
            }
            (Value::Bits(bits), Type::Float(format)) => {
                let value = operand
                    .ty
                    .format()?
                    .decimal(bits)
                    .parse()
                    .unwrap_or(f64::NAN);
                return Some(constants::splat(
                    &ty,
                    Value::Bits(constants::real(*format, value)),
                ));
            }
            (Value::Splat(lane), _) => Value::Splat(self.operand(lane)?.into()),
            (Value::Members(members), _) if !ty.is_scalable() => {
                let count = if ty.is_vector() {
                    types::lanes(&ty) as usize
                } else {
                    members.len()
                };
                Value::Members(
                    members
                        .iter()
                        .cycle()
                        .take(count)
                        .map(|member| self.operand(member))
                        .collect::<Option<_>>()?,
                )
            }
            _ => return None,
        };
        Some(Operand::new(ty, value))
    }
}

/// What is a boundary of its width stays that boundary.
fn resized(number: &Int, width: u32) -> Int {
    let own = number.width();
    match number {
        _ if own <= 2 => number.resized(width, own > 1),
        _ if *number == Int::least(own, true) => Int::least(width, true),
        _ if !number == Int::least(own, true) => !&Int::least(width, true),
        _ if *number == Int::new(own, own - 1) => Int::new(width, width - 1),
        _ => number.resized(width, true),
    }
}

/// For a shuffle whose operands had the first of `inputs` as their type, and have the second.
fn mask(old: &Operand, inputs: [&Type; 2], result: &Type) -> Option<Operand> {
    let [before, after] = inputs.map(|ty| u64::from(types::lanes(ty)));
    let moved = |lane: &Operand| match &lane.value {
        Value::Bits(index) => Some(Operand::int(Int::new(
            32,
            index
                .to_u64()
                .map(|index| index / before * after + index % before % after)?,
        ))),
        _ => Some(lane.clone()),
    };
    let value = match &old.value {
        Value::Members(lanes) if !result.is_scalable() => Value::Members(
            lanes
                .iter()
                .cycle()
                .take(types::lanes(result) as usize)
                .map(moved)
                .collect::<Option<_>>()?,
        ),
        Value::Zero | Value::Poison | Value::Undef => old.value.clone(),
        _ => return None,
    };
    Some(Operand::new(result.with_scalar(Type::Int(32)), value))
}

/// Makes an instruction fit its new types. None if nothing can.
fn mend(instruction: &mut Instruction) -> Option<()> {
    let (ty, operands) = (&instruction.ty, &instruction.operands);
    let is_valid = match &mut instruction.op {
        Op::Cast(op) => {
            *op = cast(*op, &operands[0].ty, ty)?;
            true
        }
        Op::Load(access)
        | Op::Store(access)
        | Op::AtomicRmw(access, _)
        | Op::CmpXchg(access, _) => {
            let accessed = operands
                .iter()
                .map(|operand| &operand.ty)
                .find(|ty| is_number(ty))
                .unwrap_or(ty);
            access.align = access
                .ordering
                .as_ref()
                .map_or(Some(access.align), |_| atomic_size(accessed).map(Some))?;
            true
        }
        Op::Br => operands[0].ty == Type::BOOL,
        Op::Switch => {
            !operands[0].ty.is_vector()
                && (2..operands.len())
                    .step_by(2)
                    .all(|index| !operands[..index].contains(&operands[index]))
        }
        Op::GetElementPtr(_) => operands.iter().all(|operand| {
            !operand.ty.is_vector() || operand.ty.with_scalar(ty.scalar().clone()) == *ty
        }),
        Op::Alloca { .. } => operands.iter().all(|operand| !operand.ty.is_vector()),
        // A callee that has no body takes whatever it is given, but assembly does not.
        Op::Call(_) => !matches!(operands[0].value, Value::Other(_)),
        Op::LandingPad { .. } | Op::Resume => false,
        _ => true,
    };
    if matches!(instruction.op, Op::Cast(_)) {
        instruction.flags &= possible_flags(instruction).iter().copied().collect();
    }
    is_valid.then_some(())
}

/// The cast between two types that is most like `old`.
fn cast(old: CastOp, from: &Type, to: &Type) -> Option<CastOp> {
    use CastOp::*;
    let is_alike = from.with_scalar(to.scalar().clone()) == *to;
    match (old, types::width(from).cmp(&types::width(to))) {
        (BitCast, _) => (types::bits(from) == types::bits(to)
            && from.is_scalable() == to.is_scalable())
        .then_some(BitCast),
        _ if !is_alike => None,
        (Trunc | ZExt | SExt | FpTrunc | FpExt, Ordering::Equal) => (from == to).then_some(BitCast),
        (Trunc | ZExt | SExt, Ordering::Greater) => Some(Trunc),
        (Trunc, Ordering::Less) => Some(ZExt),
        (FpTrunc | FpExt, Ordering::Greater) => Some(FpTrunc),
        (FpTrunc, Ordering::Less) => Some(FpExt),
        (PtrToAddr, _) => Some(PtrToInt),
        _ => Some(old),
    }
}
