//! Intrinsics on integers, and the instructions under the names that `llvm.vp.*` has for them.

use num_bigint::BigInt;

use super::Meaning::{self, Lanewise, Pair};
use super::{Scalars, combine};
use crate::eval::machine::Machine;
use crate::eval::{Evaluated, Lane, integer, unsupported};
use crate::{BinaryOp, CastOp, Flags, Int, Type};

pub(super) fn meaning(name: &str) -> Option<Meaning> {
    Some(match name {
        "abs" => Lanewise(|s| {
            let is_least = |bits: &Int| *bits == Int::least(s.width, true);
            s.unless_flagged(is_least, |bits| {
                if bits.is_negative() {
                    -bits
                } else {
                    bits.clone()
                }
            })
        }),
        "ctlz" => Lanewise(|s| {
            s.unless_flagged(Int::is_zero, |bits| Int::new(s.width, bits.leading_zeros()))
        }),
        "cttz" => Lanewise(|s| {
            s.unless_flagged(Int::is_zero, |bits| {
                Int::new(s.width, bits.trailing_zeros())
            })
        }),
        "ctpop" => Lanewise(|s| s.total(|[bits]| Int::new(s.width, bits.count_ones()))),
        "bswap" => Lanewise(|s| Ok(s.lanes[0].rearranged(s.width, Int::byte_swapped))),
        "bitreverse" => Lanewise(|s| Ok(s.lanes[0].rearranged(s.width, Int::reversed))),
        "smax" | "umax" => Lanewise(|s| s.exact(BigInt::max, Int::saturating)),
        "smin" | "umin" => Lanewise(|s| s.exact(BigInt::min, Int::saturating)),
        "sadd.sat" | "uadd.sat" => Lanewise(|s| s.exact(|a, b| a + b, Int::saturating)),
        "ssub.sat" | "usub.sat" => Lanewise(|s| s.exact(|a, b| a - b, Int::saturating)),
        "sshl.sat" | "ushl.sat" => Lanewise(|s| {
            Ok(Lane::lift(
                s.width,
                false,
                [s.lanes[0], s.lanes[1]],
                |[value, by]| {
                    let shifted = integer::amount(by, s.width)
                        .map(|amount| value.value(s.is_signed()) << amount);
                    shifted
                        .map(|shifted| Int::saturating(s.width, &shifted, s.is_signed()))
                        .into()
                },
            ))
        }),
        "sadd.with.overflow" | "uadd.with.overflow" => Pair(|s| s.with_overflow(|a, b| a + b)),
        "ssub.with.overflow" | "usub.with.overflow" => Pair(|s| s.with_overflow(|a, b| a - b)),
        "smul.with.overflow" | "umul.with.overflow" => Pair(|s| s.with_overflow(|a, b| a * b)),
        "scmp" | "ucmp" => Lanewise(|s| {
            let width = s.result_width()?;
            s.total(|[a, b]| Int::wrapping(width, a.compare(b, s.is_signed()) as i8))
        }),
        "fshl" | "fshr" => Lanewise(|s| {
            s.total(|[high, low, by]| {
                let amount = Int::new(32, by.unsigned() % s.width).low_u128() as u32;
                let both = Int::new(2 * s.width, high.unsigned() << s.width | low.unsigned());
                both.field(
                    if s.name == "fshl" {
                        s.width - amount
                    } else {
                        amount
                    },
                    s.width,
                )
            })
        }),
        "clmul" => Lanewise(|s| {
            s.total(|[a, b]| {
                (0..s.width)
                    .filter(|&bit| b.bit(bit))
                    .fold(Int::zero(s.width), |sum, bit| &sum ^ &a.shl(bit))
            })
        }),
        "pext" | "pdep" => Lanewise(|s| {
            s.total(|[value, mask]| {
                let places = (0..).zip((0..s.width).filter(|&bit| mask.bit(bit)));
                let moves = places.map(|(low, spread)| {
                    if s.name == "pext" {
                        (spread, low)
                    } else {
                        (low, spread)
                    }
                });
                moves
                    .filter(|(from, _)| value.bit(*from))
                    .fold(Int::zero(s.width), |all, (_, to)| {
                        &all | &Int::power(s.width, to)
                    })
            })
        }),
        "smul.fix" | "umul.fix" | "smul.fix.sat" | "umul.fix.sat" | "sdiv.fix" | "udiv.fix"
        | "sdiv.fix.sat" | "udiv.fix.sat" => Lanewise(fixed_point),
        "ptrmask" => Lanewise(|s| match s.lanes[..2] {
            [Lane::Address(pointer), Lane::Bits(mask)]
                if (!mask)
                    .to_u64()
                    .is_some_and(|cleared| cleared < pointer.alignment) =>
            {
                let cleared = pointer.place.offset & (!mask).low_u128() as i64;
                Ok(Lane::Address(pointer.plus(-cleared)))
            }
            _ => integer::binary(
                BinaryOp::And,
                Flags::empty(),
                s.width,
                s.lanes[0],
                s.lanes[1],
            ),
        }),
        "icmp" => Lanewise(|s| match s.word.parse() {
            Ok(predicate) => Ok(integer::compare(
                predicate,
                Flags::empty(),
                s.width,
                s.lanes[0],
                s.lanes[1],
            )),
            Err(_) => unsupported(format_args!("the predicate `{}`", s.word)),
        }),
        _ if name.parse::<BinaryOp>().is_ok() => Lanewise(|s| {
            integer::binary(
                s.name.parse().unwrap_or(BinaryOp::Add),
                Flags::empty(),
                s.width,
                s.lanes[0],
                s.lanes[1],
            )
        }),
        _ if name.parse::<CastOp>().is_ok() => Lanewise(|s| {
            s.machine.cast(
                s.name.parse().unwrap_or(CastOp::BitCast),
                s.flags,
                (s.ty, s.result),
                s.lanes[0],
            )
        }),
        _ => return None,
    })
}

impl Scalars<'_, '_, '_> {
    /// An operation on the first `N` operands that never gives poison.
    fn total<const N: usize>(&self, operation: impl Fn([&Int; N]) -> Int) -> Evaluated<Lane> {
        let operands = std::array::from_fn(|index| self.lanes[index]);
        Ok(Lane::lift(self.result_width()?, true, operands, |known| {
            operation(known).into()
        }))
    }

    /// The second operand says whether an operand that `is_special` gives poison.
    fn unless_flagged(
        &self,
        is_special: impl Fn(&Int) -> bool,
        operation: impl Fn(&Int) -> Int,
    ) -> Evaluated<Lane> {
        let is_flagged = *self.lanes[1] == true.into();
        Ok(Lane::lift(
            self.width,
            !is_flagged,
            [self.lanes[0]],
            |[bits]| {
                (!(is_flagged && is_special(bits)))
                    .then(|| operation(bits))
                    .into()
            },
        ))
    }

    /// An operation on numbers of any size, whose result is then made to `fit`.
    fn exact(
        &self,
        operation: fn(BigInt, BigInt) -> BigInt,
        fit: fn(u32, &BigInt, bool) -> Int,
    ) -> Evaluated<Lane> {
        let is_signed = self.is_signed();
        self.total(|[a, b]| {
            fit(
                self.width,
                &operation(a.value(is_signed), b.value(is_signed)),
                is_signed,
            )
        })
    }

    fn with_overflow(&self, operation: fn(BigInt, BigInt) -> BigInt) -> Evaluated<[Lane; 2]> {
        let wrapped = Scalars {
            result: self.ty,
            ..*self
        }
        .exact(operation, |width, exact, _| {
            Int::wrapping(width, exact.clone())
        })?;
        let overflows = self.exact(operation, |width, exact, is_signed| {
            Int::exactly(width, exact, is_signed).is_none().into()
        })?;
        Ok([wrapped, overflows])
    }
}

/// A result that is not exact may be rounded either way.
fn fixed_point(s: &Scalars<'_, '_, '_>) -> Evaluated<Lane> {
    let (is_signed, saturates, divides) = (
        s.is_signed(),
        s.name.ends_with(".sat"),
        s.name.contains("div"),
    );
    let scale = s.lanes[2]
        .known()
        .and_then(|scale| integer::amount(scale, s.width + 1));
    let (Some(a), Some(b), Some(scale)) = (s.lanes[0].known(), s.lanes[1].known(), scale) else {
        return Err(crate::eval::Stop::Undefined(
            "fixed-point arithmetic on undefined values",
        ));
    };
    let (a, b) = (a.value(is_signed), b.value(is_signed));
    let (top, bottom) = if divides {
        (a << scale, b)
    } else {
        (a * b, BigInt::from(1) << scale)
    };
    if bottom == BigInt::ZERO {
        return Err(crate::eval::Stop::Undefined("a division by zero"));
    }
    let (quotient, is_exact) = (&top / &bottom, &top % &bottom == BigInt::ZERO);
    let away = if is_exact {
        0
    } else if top.sign() == bottom.sign() {
        1
    } else {
        -1
    };
    let fit = |value: BigInt| match saturates {
        true => Ok(Lane::from(Int::saturating(s.width, &value, is_signed))),
        false => Int::exactly(s.width, &value, is_signed)
            .map(Lane::from)
            .ok_or(crate::eval::Stop::Undefined(
                "fixed-point arithmetic overflows",
            )),
    };
    Ok(fit(&quotient + away)?.or(&fit(quotient)?, s.width))
}

/// What `atomicrmw` stores.
pub(in crate::eval) fn updated(
    machine: &Machine<'_, '_>,
    operation: &str,
    ty: &Type,
    old: &Lane,
    value: &Lane,
) -> Evaluated<Lane> {
    let width = machine.width(ty)?;
    let by = |name| combine(machine, name, Flags::empty(), ty, old, value);
    let total = |operation: &dyn Fn(&Int, &Int) -> Int| {
        Ok(Lane::lift(width, true, [old, value], |[a, b]| {
            operation(a, b).into()
        }))
    };
    let one = Int::new(width, 1u8);
    match operation {
        "xchg" => Ok(value.clone()),
        "nand" => total(&|a, b| !&(a & b)),
        "max" => by("smax"),
        "min" => by("smin"),
        "fmax" => by("maxnum"),
        "fmin" => by("minnum"),
        "fmaximum" | "fminimum" | "fmaximumnum" | "fminimumnum" => by(&operation[1..]),
        "usub_sat" => by("usub.sat"),
        "usub_cond" => total(&|a, b| {
            if a.compare(b, false).is_ge() {
                a - b
            } else {
                a.clone()
            }
        }),
        "uinc_wrap" => total(&|a, b| {
            if a.compare(b, false).is_ge() {
                Int::zero(width)
            } else {
                a + &one
            }
        }),
        "udec_wrap" => total(&|a, b| {
            if a.is_zero() || a.compare(b, false).is_gt() {
                b.clone()
            } else {
                a - &one
            }
        }),
        _ => by(operation),
    }
}
