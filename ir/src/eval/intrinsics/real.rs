//! Intrinsics on floating-point numbers.

use std::cmp::Ordering::{Greater, Less};

use rustc_apfloat::Round;

use super::Meaning::{self, Lanewise, Pair};
use super::Scalars;
use crate::eval::real::Extremum::{Legacy, Numeric, Propagating};
use crate::eval::{Evaluated, Lane, unsupported};
use crate::{Class, FloatOp, Format, Int};

pub(super) fn meaning(name: &str) -> Option<Meaning> {
    Some(match name {
        "fneg" => Lanewise(|s| Ok(s.real()?.with_sign(s.lanes[0], s.lanes[0], true))),
        "fabs" => Lanewise(|s| {
            Ok(s.real()?
                .with_sign(s.lanes[0], &Int::zero(s.width).into(), false))
        }),
        "copysign" => Lanewise(|s| Ok(s.real()?.with_sign(s.lanes[0], s.lanes[1], false))),
        "sqrt" => Lanewise(|s| Ok(s.real()?.square_root(s.lanes[0]))),
        "fma" => Lanewise(|s| Ok(s.real()?.fused(s.lanes))),
        "fmuladd" => Lanewise(|s| Ok(s.real()?.fused_or_not(s.lanes))),
        "minnum" => Lanewise(|s| Ok(s.real()?.extremum(Legacy, Less, s.lanes[0], s.lanes[1]))),
        "maxnum" => Lanewise(|s| Ok(s.real()?.extremum(Legacy, Greater, s.lanes[0], s.lanes[1]))),
        "minimum" => Lanewise(|s| {
            Ok(s.real()?
                .extremum(Propagating, Less, s.lanes[0], s.lanes[1]))
        }),
        "maximum" => Lanewise(|s| {
            Ok(s.real()?
                .extremum(Propagating, Greater, s.lanes[0], s.lanes[1]))
        }),
        "minimumnum" => Lanewise(|s| Ok(s.real()?.extremum(Numeric, Less, s.lanes[0], s.lanes[1]))),
        "maximumnum" => {
            Lanewise(|s| Ok(s.real()?.extremum(Numeric, Greater, s.lanes[0], s.lanes[1])))
        }
        "floor" => Lanewise(|s| s.rounded(Round::TowardNegative)),
        "ceil" => Lanewise(|s| s.rounded(Round::TowardPositive)),
        "trunc" | "roundtozero" => Lanewise(|s| s.rounded(Round::TowardZero)),
        "round" => Lanewise(|s| s.rounded(Round::NearestTiesToAway)),
        "rint" | "nearbyint" | "roundeven" => Lanewise(|s| s.rounded(Round::NearestTiesToEven)),
        "lround" | "llround" => Lanewise(|s| s.to_long(Round::NearestTiesToAway)),
        "lrint" | "llrint" => Lanewise(|s| s.to_long(Round::NearestTiesToEven)),
        "fptosi.sat" | "fptoui.sat" => Lanewise(|s| {
            Ok(s.real()?
                .to_integer(s.result_width()?, s.name == "fptosi.sat", true, s.lanes[0]))
        }),
        "canonicalize" => Lanewise(|s| {
            Ok(s.real()?
                .compute([s.lanes[0]], |[bits]| (bits.clone(), true)))
        }),
        "ldexp" => Lanewise(|s| Ok(s.real()?.scaled(s.lanes[0], s.lanes[1]))),
        "frexp" => Pair(|s| {
            Ok(s.real()?
                .fraction_and_exponent(s.result_width()?, s.lanes[0]))
        }),
        "modf" => Pair(|s| {
            let (real, value, whole) = (s.real()?, s.lanes[0], s.rounded(Round::TowardZero)?);
            let fraction = match real.is_class(value, Class::INFINITE) == true.into() {
                true => Int::zero(s.width).into(),
                false => real.binary(FloatOp::FSub, value, &whole),
            };
            Ok([real.with_sign(&fraction, value, false), whole])
        }),
        "is.fpclass" => Lanewise(|s| {
            let classes =
                Class::from_bits_retain(s.lanes[1].known().map_or(0, Int::low_u128) as u16);
            Ok(s.real()?.is_class(s.lanes[0], classes))
        }),
        "convert.to.fp16" => Lanewise(|s| Ok(s.real()?.converted(Format::Half, s.lanes[0]))),
        "convert.from.fp16" => Lanewise(|s| {
            Ok(s.machine
                .real(Format::Half, s.flags)
                .converted(s.machine.real_of(s.result, s.flags)?.format, s.lanes[0]))
        }),
        "fcmp" | "fcmps" => Lanewise(|s| match s.word.parse() {
            Ok(predicate) => Ok(s.real()?.compare(predicate, s.lanes[0], s.lanes[1])),
            Err(_) => unsupported(format_args!("the predicate `{}`", s.word)),
        }),
        // No accuracy is promised of these.
        "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" | "exp"
        | "exp2" | "exp10" | "log" | "log2" | "log10" => {
            Lanewise(|s| Ok(s.real()?.approximate(&s.lanes[..1])))
        }
        "pow" | "powi" | "atan2" => Lanewise(|s| Ok(s.real()?.approximate(&s.lanes[..2]))),
        "sincos" | "sincospi" => {
            Pair(|s| Ok([s.real()?; 2].map(|real| real.approximate(&s.lanes[..1]))))
        }
        _ if name.parse::<FloatOp>().is_ok() => Lanewise(|s| {
            Ok(s.real()?.binary(
                s.name.parse().unwrap_or(FloatOp::FAdd),
                s.lanes[0],
                s.lanes[1],
            ))
        }),
        _ => return None,
    })
}

impl Scalars<'_, '_, '_> {
    fn rounded(&self, mode: Round) -> Evaluated<Lane> {
        let real = self.real()?;
        Ok(real.compute([self.lanes[0]], |[bits]| {
            real.rounded_to_integer(bits, mode)
        }))
    }

    /// What does not fit gives any value.
    fn to_long(&self, mode: Round) -> Evaluated<Lane> {
        let (real, width) = (self.real()?, self.result_width()?);
        // `lround` and `lrint` may be the library's, whose result is a `long`.
        let reach = if self.name.starts_with("ll") {
            64
        } else {
            self.machine.layout().pointer_width()
        };
        Ok(real.lift(width, true, [self.lanes[0]], |[bits]| {
            let fitted = real
                .integer(bits, mode)
                .and_then(|whole| Int::exactly(width.min(reach), &whole, true));
            fitted.map_or(Lane::any(width), |fitted| {
                fitted.resized(width, true).into()
            })
        }))
    }
}
