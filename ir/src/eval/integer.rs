//! Operations on one lane of integers.

use std::cmp::Ordering;

use num_bigint::BigInt;

use super::{Evaluated, Lane, Stop};
use crate::{BinaryOp, Flags, Int, IntPredicate};

pub fn binary(
    op: BinaryOp,
    flags: Flags,
    width: u32,
    left: &Lane,
    right: &Lane,
) -> Evaluated<Lane> {
    use BinaryOp::*;
    let arithmetic = |exact: fn(BigInt, BigInt) -> BigInt| {
        Lane::lift(width, flags.is_empty(), [left, right], |[a, b]| {
            let fits = |is_signed| {
                Int::exactly(
                    width,
                    &exact(a.value(is_signed), b.value(is_signed)),
                    is_signed,
                )
                .is_some()
            };
            let wraps = flags.contains(Flags::NUW) && !fits(false)
                || flags.contains(Flags::NSW) && !fits(true);
            (!wraps)
                .then(|| Int::wrapping(width, exact(a.value(false), b.value(false))))
                .into()
        })
    };
    let distance = |bits: &Int| bits.to_i64().filter(|_| flags.is_empty());
    Ok(match (op, left, right) {
        (Add, Lane::Address(pointer), Lane::Bits(bits))
        | (Add, Lane::Bits(bits), Lane::Address(pointer))
            if let Some(distance) = distance(bits) =>
        {
            Lane::Address(pointer.plus(distance))
        }
        (Sub, Lane::Address(one), Lane::Address(other))
            if one.place.object == other.place.object =>
        {
            Int::wrapping(width, one.place.offset.wrapping_sub(other.place.offset)).into()
        }
        (Add, ..) => arithmetic(|a, b| a + b),
        (Sub, ..) => arithmetic(|a, b| a - b),
        (Mul, ..) => arithmetic(|a, b| a * b),
        (UDiv | SDiv | URem | SRem, ..) => divide(op, flags, width, left, right)?,
        (Shl | LShr | AShr, ..) => shift(op, flags, width, left, right),
        (And | Or | Xor, ..) => bitwise(op, flags, width, left, right),
    })
}

fn divide(op: BinaryOp, flags: Flags, width: u32, left: &Lane, right: &Lane) -> Evaluated<Lane> {
    let is_signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
    let may_be = |lane: &Lane, value: Int| lane.admits(&value, &|_| None);
    if may_be(right, Int::zero(width)) {
        return Err(Stop::Undefined("a division by zero"));
    }
    if is_signed && may_be(right, Int::ones(width)) && may_be(left, Int::least(width, true)) {
        return Err(Stop::Undefined("a division overflows"));
    }
    Ok(Lane::lift(
        width,
        flags.is_empty(),
        [left, right],
        |[a, b]| {
            let (a, b) = (a.value(is_signed), b.value(is_signed));
            let remainder = Int::wrapping(width, &a % &b);
            match op {
                BinaryOp::URem | BinaryOp::SRem => remainder.into(),
                _ if flags.contains(Flags::EXACT) && !remainder.is_zero() => Lane::Poison,
                _ => Int::wrapping(width, a / b).into(),
            }
        },
    ))
}

/// An amount that a value of `width` bits can be shifted by.
pub(super) fn amount(bits: &Int, width: u32) -> Option<u32> {
    u32::try_from(bits.to_u64()?)
        .ok()
        .filter(|&amount| amount < width)
}

fn shift(op: BinaryOp, flags: Flags, width: u32, left: &Lane, right: &Lane) -> Lane {
    let shifted = |value: &Int, amount| match op {
        BinaryOp::Shl => value.shl(amount),
        _ => value.shr(amount, op == BinaryOp::AShr),
    };
    if let Some(amount) = right
        .known()
        .and_then(|bits| amount(bits, width))
        .filter(|_| flags.is_empty())
    {
        return left.rearranged(width, |value| shifted(value, amount));
    }
    Lane::lift(width, false, [left, right], |[value, by]| {
        let Some(amount) = amount(by, width) else {
            return Lane::Poison;
        };
        let result = shifted(value, amount);
        let loses_bits = flags.contains(Flags::NUW) && result.shr(amount, false) != *value
            || flags.contains(Flags::NSW) && result.shr(amount, true) != *value
            || flags.contains(Flags::EXACT) && result.shl(amount) != *value;
        (!loses_bits).then_some(result).into()
    })
}

fn bitwise(op: BinaryOp, flags: Flags, width: u32, left: &Lane, right: &Lane) -> Lane {
    let Some(((a, a_free), (b, b_free))) = left.split(width).zip(right.split(width)) else {
        return Lane::Poison;
    };
    let (a_most, b_most, free) = (&a | &a_free, &b | &b_free, &a_free | &b_free);
    let (fixed, free) = match op {
        BinaryOp::And => (&a & &b, &free & &(&a_most & &b_most)),
        BinaryOp::Or if flags.contains(Flags::DISJOINT) && !(&a_most & &b_most).is_zero() => {
            return Lane::Poison;
        }
        BinaryOp::Or => (&a | &b, &free & &!&(&a | &b)),
        _ => (&a ^ &b, free),
    };
    match (left, right) {
        (Lane::Opaque, Lane::Opaque | Lane::Bits(_)) | (Lane::Bits(_), Lane::Opaque)
            if !free.is_zero() =>
        {
            Lane::Opaque
        }
        _ => Lane::loose(fixed, free),
    }
}

impl IntPredicate {
    pub fn is_signed(self) -> bool {
        use IntPredicate::*;
        matches!(self, Sgt | Sge | Slt | Sle)
    }

    pub fn holds(self, order: Ordering) -> bool {
        use IntPredicate::*;
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Ugt | Sgt => order.is_gt(),
            Uge | Sge => order.is_ge(),
            Ult | Slt => order.is_lt(),
            Ule | Sle => order.is_le(),
        }
    }
}

pub fn compare(
    predicate: IntPredicate,
    flags: Flags,
    width: u32,
    left: &Lane,
    right: &Lane,
) -> Lane {
    /// No object lies this near to either end of memory.
    const NEAR: u64 = 1 << 12;
    let is_near = |pointer: &super::Pointer| pointer.place.offset.unsigned_abs() < NEAR;
    let is_equality = matches!(predicate, IntPredicate::Eq | IntPredicate::Ne) && flags.is_empty();
    match (left, right) {
        (Lane::Address(one), Lane::Address(other))
            if one.place.object == other.place.object
                && flags.is_empty()
                && is_near(one)
                && is_near(other) =>
        {
            predicate
                .holds(one.place.offset.cmp(&other.place.offset))
                .into()
        }
        (Lane::Address(pointer), Lane::Bits(bits)) | (Lane::Bits(bits), Lane::Address(pointer))
            if is_equality
                && is_near(pointer)
                && (bits.is_zero() || super::memory::is_in_arena(bits)) =>
        {
            (predicate == IntPredicate::Ne).into()
        }
        _ if is_equality
            && left.known().zip(right.known()).is_none()
            && surely_differ(width, left, right) =>
        {
            (predicate == IntPredicate::Ne).into()
        }
        _ => Lane::lift(1, flags.is_empty(), [left, right], |[a, b]| {
            match flags.contains(Flags::SAMESIGN) && a.is_negative() != b.is_negative() {
                true => Lane::Poison,
                false => predicate.holds(a.compare(b, predicate.is_signed())).into(),
            }
        }),
    }
}

fn surely_differ(width: u32, left: &Lane, right: &Lane) -> bool {
    let both = left.split(width).zip(right.split(width));
    both.is_some_and(|((a, a_free), (b, b_free))| !(&(&a ^ &b) & &!&(&a_free | &b_free)).is_zero())
}

/// `trunc`, `zext` or `sext`.
pub fn resize(flags: Flags, (from, to): (u32, u32), is_signed: bool, lane: &Lane) -> Lane {
    if from == to {
        return lane.clone();
    }
    if flags.is_empty() {
        return lane.rearranged(from, |bits| bits.resized(to, is_signed));
    }
    Lane::lift(to, false, [lane], |[bits]| {
        let result = bits.resized(to, is_signed);
        let is_poison = flags.contains(Flags::NNEG) && bits.is_negative()
            || flags.contains(Flags::NUW) && result.resized(from, false) != *bits
            || flags.contains(Flags::NSW) && result.resized(from, true) != *bits;
        (!is_poison).then_some(result).into()
    })
}

pub fn select(width: u32, condition: &Lane, when_true: &Lane, when_false: &Lane) -> Lane {
    let is_one_value = |lane: &Lane| matches!(lane, Lane::Bits(_) | Lane::Opaque);
    match condition {
        Lane::Poison => Lane::Poison,
        Lane::Bits(bit) if bit.is_zero() => when_false.clone(),
        Lane::Bits(_) => when_true.clone(),
        Lane::Opaque if is_one_value(when_true) && is_one_value(when_false) => Lane::Opaque,
        _ => when_true.or(when_false, width),
    }
}

pub fn freeze(width: u32, lane: &Lane) -> Lane {
    if *lane == Lane::Poison {
        Lane::any(width)
    } else {
        lane.clone()
    }
}
