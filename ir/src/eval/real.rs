//! Operations on one lane of floating-point numbers, in the default environment.

use std::cmp::Ordering;

use num_bigint::BigInt;
use rustc_apfloat::{Float, Round, Status, StatusAnd};

use super::{Lane, Semantics, integer};
use crate::float::in_format;
use crate::{BinaryOp, Class, Flags, FloatOp, FloatPredicate, Format, Int};

/// A rounded result, and whether it is exact.
type Rounded = (Int, bool);

fn rounded<F: Float>(result: StatusAnd<F>) -> Rounded {
    (
        Int::new(F::BITS as u32, result.value.to_bits()),
        !result.status.contains(Status::INEXACT),
    )
}

/// What one operation may do.
#[derive(Clone, Copy)]
pub struct Real<'a> {
    /// That of the operands.
    pub format: Format,
    pub flags: Flags,
    pub semantics: &'a Semantics,
}

impl Real<'_> {
    fn width(self) -> u32 {
        self.format.width()
    }

    fn to(self, format: Format) -> Self {
        Real { format, ..self }
    }

    fn with(self, flags: Flags) -> Self {
        Real { flags, ..self }
    }

    fn nan(self, may_signal: bool) -> Lane {
        Lane::Nan {
            format: self.format,
            may_signal,
        }
    }

    fn may_signal(self, lane: &Lane) -> bool {
        match lane {
            Lane::Bits(bits) => self.format.is(bits, Class::SIGNALING_NAN),
            Lane::Nan { may_signal, .. } => *may_signal,
            _ => true,
        }
    }

    /// What the flags leave of an operand or a result.
    pub fn relaxed(self, lane: &Lane) -> Lane {
        let mut forbidden = Class::empty();
        forbidden.set(Class::NAN, self.flags.contains(Flags::NNAN));
        forbidden.set(Class::INFINITE, self.flags.contains(Flags::NINF));
        match self.excluding(forbidden, lane) {
            Lane::Bits(bits)
                if self.flags.contains(Flags::NSZ) && self.format.is(&bits, Class::ZERO) =>
            {
                Lane::loose(bits, self.format.sign())
            }
            Lane::Bits(bits)
                if self.semantics.confuses_nans && self.format.is(&bits, Class::NAN) =>
            {
                self.nan(true)
            }
            lane => lane,
        }
    }

    /// Poison, if it may be in one of these classes.
    pub fn excluding(self, forbidden: Class, lane: &Lane) -> Lane {
        let is_allowed = forbidden.is_empty() || self.is_class(lane, forbidden) == false.into();
        if is_allowed {
            lane.clone()
        } else {
            Lane::Poison
        }
    }

    pub fn is_class(self, lane: &Lane, classes: Class) -> Lane {
        match lane {
            Lane::Nan { format, .. } if *format == self.format => match classes & Class::NAN {
                some if some.is_empty() || some == Class::NAN => (!some.is_empty()).into(),
                _ => Lane::any(1),
            },
            _ => Lane::lift(1, true, [lane], |[bits]| match self.format.class(bits) {
                Some(Class::QUIET_NAN | Class::SIGNALING_NAN) if self.semantics.confuses_nans => {
                    self.is_class(&self.nan(true), classes)
                }
                Some(class) => classes.contains(class).into(),
                None => Lane::any(1),
            }),
        }
    }

    /// Lifts an operation that does not look at the sign or the payload of a NaN, and gives `width`
    /// bits.
    pub(super) fn lift<const N: usize>(
        self,
        width: u32,
        is_total: bool,
        operands: [&Lane; N],
        operation: impl Fn([&Int; N]) -> Lane,
    ) -> Lane {
        let operands = operands.map(|lane| match self.relaxed(lane) {
            Lane::Nan { format, .. } if format == self.format => format.quiet_nan().into(),
            lane => lane,
        });
        let is_total = is_total && !self.flags.intersects(Flags::NNAN | Flags::NINF);
        let is_unsure = |bits: &&Int| match self.format.class(bits) {
            Some(class) => self.semantics.flushes_subnormals && Class::SUBNORMAL.contains(class),
            None => true,
        };
        let result = Lane::lift(width, is_total, operands.each_ref(), |known| {
            match known.iter().any(is_unsure) {
                true if is_total => Lane::any(width),
                true => Lane::Poison,
                false => operation(known),
            }
        });
        match result {
            // Which NaN comes of an unknown operand is not fixed.
            Lane::Opaque => Lane::any(width),
            result => result,
        }
    }

    /// What a result may be, given the correctly rounded one.
    fn finish(self, (bits, is_exact): Rounded, may_signal: bool) -> Lane {
        let format = self.format;
        // The least normal number may be a subnormal one that was rounded up.
        let is_tiny = format.is(
            &(&(&bits & &!&format.sign()) - &format.bits(1)),
            Class::SUBNORMAL,
        );
        let is_unsure = !is_exact && self.semantics.has_excess_precision
            || self.semantics.flushes_subnormals && (is_tiny || format.is(&bits, Class::SUBNORMAL));
        match self.relaxed(&bits.clone().into()) {
            Lane::Poison => Lane::Poison,
            _ if format.is(&bits, Class::NAN) => self.nan(may_signal),
            _ if is_unsure => Lane::any(self.width()),
            lane => lane,
        }
    }

    /// An operation whose operands and result have one format.
    pub(super) fn compute<const N: usize>(
        self,
        operands: [&Lane; N],
        operation: impl Fn([&Int; N]) -> Rounded,
    ) -> Lane {
        let may_signal = operands.iter().any(|lane| self.may_signal(lane));
        self.lift(self.width(), true, operands, |known| {
            self.finish(operation(known), may_signal)
        })
    }

    /// The result of an operation that may be approximated in any way.
    pub(super) fn approximate(self, operands: &[&Lane]) -> Lane {
        match operands.contains(&&Lane::Poison) || self.flags.intersects(Flags::NNAN | Flags::NINF)
        {
            true => Lane::Poison,
            false => Lane::any(self.width()),
        }
    }

    /// Sums and products of small integers are the same in any order.
    fn survives_reassociation(self, lane: &Lane) -> bool {
        let bound = BigInt::from(1) << (self.format.precision() / 3);
        let is_small = |bits: &Int| {
            let whole = self.integer(bits, Round::TowardZero);
            whole.is_some_and(|whole| whole.magnitude() <= bound.magnitude())
                && self.rounded_to_integer(bits, Round::TowardZero).0 == *bits
        };
        Lane::lift(1, true, [lane], |[bits]| is_small(bits).into()) == true.into()
    }

    /// `exact` unless the flags allow another order of operations in which it would differ.
    fn reassociated(self, operands: &[&Lane], exact: Lane) -> Lane {
        if !self.flags.contains(Flags::REASSOC) {
            return exact;
        }
        match operands
            .iter()
            .chain([&&exact])
            .all(|lane| self.survives_reassociation(lane))
        {
            true => self.with(Flags::NSZ).relaxed(&exact),
            false => self.approximate(operands),
        }
    }

    pub fn binary(self, op: FloatOp, left: &Lane, right: &Lane) -> Lane {
        let loose = Flags::REASSOC | Flags::ARCP | Flags::AFN;
        if matches!(op, FloatOp::FDiv | FloatOp::FRem) && self.flags.intersects(loose) {
            return self.approximate(&[left, right]);
        }
        let may_signal = self.may_signal(left) || self.may_signal(right);
        let exact = self.lift(self.width(), true, [left, right], |[a, b]| {
            let result = in_format!(self.format, F => {
                let [a, b] = [a, b].map(|bits| F::from_bits(bits.low_u128()));
                rounded(match op {
                    FloatOp::FAdd => a + b,
                    FloatOp::FSub => a - b,
                    FloatOp::FMul => a * b,
                    FloatOp::FDiv => a / b,
                    FloatOp::FRem => a.c_fmod(b),
                })
            });
            // A product may be fused into its user without being rounded.
            match op == FloatOp::FMul && self.flags.contains(Flags::CONTRACT) && !result.1 {
                true => self.approximate(&[]),
                false => self.finish(result, may_signal),
            }
        });
        self.reassociated(&[left, right], exact)
    }

    pub fn fused(self, [a, b, c]: [&Lane; 3]) -> Lane {
        let exact = self.compute([a, b, c], |known| {
            in_format!(self.format, F => {
                let [a, b, c] = known.map(|bits| F::from_bits(bits.low_u128()));
                rounded(a.mul_add(b, c))
            })
        });
        self.reassociated(&[a, b, c], exact)
    }

    /// `llvm.fmuladd`
    pub fn fused_or_not(self, [a, b, c]: [&Lane; 3]) -> Lane {
        let apart = self.binary(FloatOp::FAdd, &self.binary(FloatOp::FMul, a, b), c);
        let fused = self.fused([a, b, c]);
        if fused == apart {
            fused
        } else {
            self.approximate(&[&fused, &apart])
        }
    }

    pub fn square_root(self, lane: &Lane) -> Lane {
        if self
            .flags
            .intersects(Flags::AFN | Flags::REASSOC | Flags::ARCP)
        {
            return self.approximate(&[lane]);
        }
        self.compute([lane], |[bits]| match self.format {
            format if format.is(bits, Class::NAN | Class::ZERO) || *bits == format.infinity() => {
                (bits.clone(), true)
            }
            format if bits.is_negative() => (format.quiet_nan(), true),
            format => {
                let (significand, exponent) = format.parts(bits);
                let extra = 2 * (format.precision() as i32 + 2) + (exponent & 1);
                let scaled = significand << extra;
                let root = scaled.sqrt();
                let is_between = &root * &root != scaled;
                format.nearest(
                    &(root * 2 + u8::from(is_between)),
                    (exponent - extra) / 2 - 1,
                )
            }
        })
    }

    /// `magnitude` with the sign of `sign`, which `is_flipped` for `fneg`.
    pub fn with_sign(self, magnitude: &Lane, sign: &Lane, is_flipped: bool) -> Lane {
        let (magnitude, sign, mask) = (
            self.relaxed(magnitude),
            self.relaxed(sign),
            self.format.sign(),
        );
        let apply = |op, left: &Lane, right: &Lane| {
            integer::binary(op, Flags::empty(), self.width(), left, right).unwrap_or(Lane::Poison)
        };
        let flip = Lane::from(Int::least(self.width(), is_flipped));
        let sign = apply(
            BinaryOp::And,
            &apply(BinaryOp::Xor, &sign, &flip),
            &mask.clone().into(),
        );
        match magnitude {
            Lane::Nan { format, .. } if format == self.format && sign != Lane::Poison => magnitude,
            _ => self.relaxed(&apply(
                BinaryOp::Or,
                &apply(BinaryOp::And, &magnitude, &(!&mask).into()),
                &sign,
            )),
        }
    }

    fn order(self, [a, b]: [&Int; 2]) -> Option<Ordering> {
        in_format!(self.format, F => F::from_bits(a.low_u128()).partial_cmp(&F::from_bits(b.low_u128())))
    }

    pub fn compare(self, predicate: FloatPredicate, left: &Lane, right: &Lane) -> Lane {
        self.lift(1, true, [left, right], |known| {
            let bit = match self.order(known) {
                Some(Ordering::Equal) => 1,
                Some(Ordering::Greater) => 2,
                Some(Ordering::Less) => 4,
                None => 8,
            };
            (predicate as u8 & bit != 0).into()
        })
    }

    /// The lesser or the greater of two, as `wanted` says.
    pub fn extremum(self, kind: Extremum, wanted: Ordering, left: &Lane, right: &Lane) -> Lane {
        let may_signal = [left, right].map(|lane| self.may_signal(&self.relaxed(lane)));
        let is_nan = |bits: &Int| self.format.is(bits, Class::NAN);
        self.lift(self.width(), true, [left, right], |[a, b]| {
            let chosen = match self.order([a, b]) {
                None if kind == Extremum::Propagating || is_nan(a) && is_nan(b) => {
                    return self.nan(may_signal.contains(&true));
                }
                // Releases differ on whether a signaling NaN is passed over.
                None if kind == Extremum::Legacy && may_signal[usize::from(is_nan(b))] => {
                    return Lane::any(self.width());
                }
                None => {
                    if is_nan(a) {
                        b
                    } else {
                        a
                    }
                }
                Some(Ordering::Equal) if kind == Extremum::Legacy => {
                    return Lane::from(a.clone()).or(&b.clone().into(), self.width());
                }
                Some(Ordering::Equal) => {
                    if a.is_negative() == wanted.is_lt() {
                        a
                    } else {
                        b
                    }
                }
                Some(order) => {
                    if order == wanted {
                        a
                    } else {
                        b
                    }
                }
            };
            self.relaxed(&chosen.clone().into())
        })
    }

    pub(super) fn rounded_to_integer(self, bits: &Int, mode: Round) -> Rounded {
        let whole = in_format!(self.format, F => rounded(F::from_bits(bits.low_u128()).round_to_integral(mode)));
        (whole.0, true)
    }

    /// None for what is not finite.
    pub(super) fn integer(self, bits: &Int, mode: Round) -> Option<BigInt> {
        let (significand, exponent) = self.format.parts(&self.rounded_to_integer(bits, mode).0);
        (!self.format.is(bits, Class::NAN | Class::INFINITE)).then(|| match exponent {
            0.. => significand << exponent,
            _ => significand >> -exponent,
        })
    }

    /// `fptosi` or `fptoui`, or their saturating forms.
    pub fn to_integer(self, width: u32, is_signed: bool, saturates: bool, lane: &Lane) -> Lane {
        self.lift(width, saturates, [lane], |[bits]| {
            match self.integer(bits, Round::TowardZero) {
                Some(whole) if saturates => Int::saturating(width, &whole, is_signed).into(),
                Some(whole) => Int::exactly(width, &whole, is_signed).into(),
                None if !saturates => Lane::Poison,
                None if self.format.is(bits, Class::NAN) => Int::zero(width).into(),
                None if bits.is_negative() => Int::least(width, is_signed).into(),
                None => (!&Int::least(width, is_signed)).into(),
            }
        })
    }

    /// `sitofp` or `uitofp`, to its format.
    pub fn of_integer(self, is_signed: bool, lane: &Lane) -> Lane {
        let is_total = !self.flags.intersects(Flags::NNEG | Flags::NINF);
        Lane::lift(self.width(), is_total, [lane], |[bits]| {
            match self.flags.contains(Flags::NNEG) && bits.is_negative() {
                true => Lane::Poison,
                false => self.finish(self.format.nearest(&bits.value(is_signed), 0), false),
            }
        })
    }

    /// `fptrunc` or `fpext`.
    pub fn converted(self, to: Format, lane: &Lane) -> Lane {
        use rustc_apfloat::FloatConvert;
        self.lift(to.width(), true, [lane], |[bits]| {
            let result = in_format!(self.format, F => in_format!(to, T => {
                rounded::<T>(F::from_bits(bits.low_u128()).convert(&mut false))
            }));
            // Such a rounding may be merged with its neighbours.
            match !result.1
                && self
                    .flags
                    .intersects(Flags::CONTRACT | Flags::AFN | Flags::REASSOC)
            {
                true => self.to(to).approximate(&[]),
                false => self.to(to).finish(result, self.may_signal(lane)),
            }
        })
    }

    /// `llvm.ldexp`
    pub fn scaled(self, lane: &Lane, exponent: &Lane) -> Lane {
        /// More than the whole range of any format.
        const FAR: u32 = 20;
        let Some(exponent) = exponent.known() else {
            return self.approximate(&[lane, exponent]);
        };
        let exponent = Int::saturating(FAR, &exponent.value(true), true)
            .to_i64()
            .unwrap_or(0) as i32;
        self.compute([lane], |[bits]| {
            in_format!(self.format, F => {
                let value = F::from_bits(bits.low_u128());
                let scaled = value.scalbn(exponent);
                (self.format.bits(scaled.to_bits()), scaled.scalbn(-exponent) == value)
            })
        })
    }

    /// `llvm.frexp`, whose exponent has `width` bits.
    pub fn fraction_and_exponent(self, width: u32, lane: &Lane) -> [Lane; 2] {
        let parts = |bits: &Int| {
            let mut exponent = 0;
            let fraction = in_format!(self.format, F => F::from_bits(bits.low_u128()).frexp(&mut exponent).to_bits());
            (self.format.bits(fraction), exponent)
        };
        let exponent = self.lift(width, true, [lane], |[bits]| {
            match self.format.is(bits, Class::NAN | Class::INFINITE) {
                true => Lane::any(width),
                false => Int::exactly(width, &parts(bits).1.into(), true).into(),
            }
        });
        [
            self.compute([lane], |[bits]| (parts(bits).0, true)),
            exponent,
        ]
    }
}

/// How a minimum or a maximum treats NaNs and zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extremum {
    /// `llvm.minnum` passes over a quiet NaN, and gives either of two zeros.
    Legacy,
    /// `llvm.minimum`
    Propagating,
    /// `llvm.minimumnum`
    Numeric,
}
