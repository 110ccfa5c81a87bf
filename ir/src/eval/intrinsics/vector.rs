//! Intrinsics that move or combine the lanes of vectors.

use smallvec::smallvec;

use super::Meaning::{self, Whole};
use super::{Invocation, combine, enabled, truths};
use crate::eval::machine::{Machine, required};
use crate::eval::step::lane;
use crate::eval::{Evaluated, Lane, Lanes, Stop, integer, unsupported};
use crate::{Flags, Int, Type};

pub(super) fn meaning(name: &str) -> Option<Meaning> {
    let factor = |prefix| {
        name.strip_prefix(prefix)
            .is_some_and(|digits: &str| matches!(digits.parse(), Ok(2..=8)))
    };
    let reduction = name
        .strip_prefix("vector.reduce.")
        .or_else(|| name.strip_prefix("vp.reduce."));
    Some(Whole(match name {
        "vscale" => |m, _, c| {
            Ok(smallvec![
                Int::exactly(m.width(c.ty)?, &m.layout().vscale.into(), false).into()
            ])
        },
        "stepvector" => |m, _, c| {
            let width = m.width(c.ty)?;
            each(m, c, |i| Int::exactly(width, &i.into(), false).into())
        },
        "vector.reverse" => |_, _, c| Ok(c.lanes(0).iter().rev().cloned().collect()),
        "vector.extract" => |m, _, c| {
            let start = start(m, c.ty, c.number(1)?);
            let inside = c
                .lanes(0)
                .get(start..)
                .and_then(|rest| rest.get(..m.layout().lanes(c.ty) as usize));
            each(m, c, |i| at(inside.unwrap_or_default(), i))
        },
        "vector.insert" => |m, _, c| {
            let (start, whole, part) = (start(m, c.ty_of(1), c.number(2)?), c.lanes(0), c.lanes(1));
            each(m, c, |i| {
                match i.checked_sub(start).and_then(|index| part.get(index)) {
                    _ if start.saturating_add(part.len()) > whole.len() => Lane::Poison,
                    own => own.cloned().unwrap_or_else(|| at(whole, i)),
                }
            })
        },
        "vector.splice" | "vector.splice.left" | "vector.splice.right" => |m, name, c| {
            let (both, length) = ([c.lanes(0), c.lanes(1)].concat(), c.lanes(0).len() as i64);
            let offset = required(c.lanes(2).first(), "a splice at an undefined place")?;
            let start = match (name, offset.to_i64().unwrap_or(i64::MAX)) {
                ("vector.splice", offset @ ..0) => length + offset,
                ("vector.splice.right", offset @ 0..) => length - offset,
                (_, offset) => {
                    if offset < length + i64::from(name != "vector.splice") {
                        offset
                    } else {
                        -1
                    }
                }
            };
            each(m, c, |i| {
                usize::try_from(start).map_or(Lane::Poison, |start| at(&both, start + i))
            })
        },
        _ if factor("vector.interleave") => |m, _, c| {
            let factor = c.arguments.len().max(1);
            each(m, c, |i| at(c.lanes(i % factor), i / factor))
        },
        _ if factor("vector.deinterleave") => |m, _, c| {
            let length =
                c.ty.member(0)
                    .map_or(1, |part| m.layout().lanes(part).max(1)) as usize;
            each(m, c, |i| {
                at(
                    c.lanes(0),
                    i % length * (c.lanes(0).len() / length) + i / length,
                )
            })
        },
        "vector.compress" => |m, _, c| {
            let kept = Vec::from_iter(active(c.lanes(0), &truths(c.lanes(1))?).cloned());
            each(m, c, |i| {
                kept.get(i).cloned().unwrap_or_else(|| at(c.lanes(2), i))
            })
        },
        "vector.extract.last.active" => |_, _, c| {
            Ok(smallvec![
                active(c.lanes(0), &truths(c.lanes(1))?)
                    .last()
                    .unwrap_or(c.scalar(2))
                    .clone()
            ])
        },
        "vector.match" => |m, _, c| {
            let needles = c
                .lanes(1)
                .iter()
                .map(|needle| required(Some(needle), "a match of undefined values"));
            let needles = needles.collect::<Evaluated<Vec<_>>>()?;
            each(m, c, |i| {
                let operands = [lane(c.lanes(0), i), lane(c.lanes(2), i)];
                Lane::lift(1, true, operands, |[value, on]| {
                    (!on.is_zero() && needles.contains(&value)).into()
                })
            })
        },
        "get.active.lane.mask" => |m, _, c| {
            each(m, c, |i| {
                Lane::lift(1, false, [c.scalar(0), c.scalar(1)], |[base, end]| {
                    // LLVM 19 to 21 give poison for a count of zero.
                    (!end.is_zero())
                        .then(|| (base.unsigned() + i < *end.unsigned()).into())
                        .into()
                })
            })
        },
        // MVE's own, on which its predicated loops are built.
        "arm.mve.vctp8" | "arm.mve.vctp16" | "arm.mve.vctp32" | "arm.mve.vctp64" => |m, _, c| {
            each(m, c, |i| {
                Lane::lift(1, true, [c.scalar(0)], |[count]| {
                    (*count.unsigned() > i.into()).into()
                })
            })
        },
        "get.vector.length" => |m, _, c| {
            let most = c.number(1)?.saturating_mul(if c.number(2)? == 1 {
                m.layout().vscale.into()
            } else {
                1
            });
            match c.number(0)? {
                count if count <= most => Ok(smallvec![Int::new(m.width(c.ty)?, count).into()]),
                _ => Err(Stop::Undefined("a vector length that the target chooses")),
            }
        },
        "cttz.elts" | "vp.cttz.elts" => |m, name, c| {
            let mut set = truths(c.lanes(0))?;
            if name.starts_with("vp.") {
                set = Vec::from_iter(
                    set.iter()
                        .zip(enabled(c, 2, 3)?)
                        .map(|(set, on)| *set && on),
                );
                set.truncate(c.number(3)? as usize);
            }
            let first = set
                .iter()
                .position(|&set| set)
                .or((c.number(1)? == 0).then_some(set.len()));
            let width = m.width(c.ty)?;
            let fits = Int::exactly(width, &set.len().into(), false).is_some();
            Ok(smallvec![
                first
                    .filter(|_| fits)
                    .map(|first| Int::new(width, first))
                    .into()
            ])
        },
        // How the sum is spread over the lanes is not said, so only one lane has a meaning.
        "vector.partial.reduce.add" => |m, _, c| match c.lanes(0) {
            [start] => Ok(smallvec![
                c.lanes(1)
                    .iter()
                    .try_fold(start.clone(), |sum, next| combine(
                        m, "add", c.flags, c.ty, &sum, next
                    ))?
            ]),
            _ => m.filled(c.ty, |_| Lane::Poison),
        },
        _ if reduction.and_then(reducer).is_some() => reduce,
        "vp.select" | "vp.merge" => |m, name, c| {
            let (width, length) = (m.width(c.ty)?, c.number(3)?);
            if length > c.lanes(1).len() as u64 {
                return Err(Stop::Undefined(
                    "a vector length is greater than the vector",
                ));
            }
            each(m, c, |i| match (i as u64) < length {
                true => integer::select(
                    width,
                    lane(c.lanes(0), i),
                    lane(c.lanes(1), i),
                    lane(c.lanes(2), i),
                ),
                false if name == "vp.merge" => at(c.lanes(2), i),
                false => Lane::Poison,
            })
        },
        "vp.splat" => |m, _, c| masked(m, c, &enabled(c, 1, 2)?, |_| c.scalar(0).clone()),
        "vp.reverse" => |m, _, c| {
            let length = c.number(2)? as usize;
            masked(m, c, &enabled(c, 1, 2)?, |i| at(c.lanes(0), length - 1 - i))
        },
        "vp.splice" => |m, _, c| {
            let (on, first) = (
                enabled(c, 3, 5)?,
                enabled(c, 3, 4).and(c.number(4))? as usize,
            );
            let both = Vec::from_iter(
                c.lanes(0)
                    .iter()
                    .take(first)
                    .chain(c.lanes(1).iter().take(c.number(5)? as usize))
                    .cloned(),
            );
            let offset = c
                .scalar(2)
                .known()
                .and_then(Int::to_i64)
                .unwrap_or(i64::MAX);
            let start = usize::try_from(if offset < 0 {
                first as i64 + offset
            } else {
                offset
            })
            .ok()
            .filter(|&start| start < first);
            masked(m, c, &on, |i| {
                start.map_or(Lane::Poison, |start| at(&both, start + i))
            })
        },
        "matrix.transpose" => |m, _, c| {
            let (rows, columns) = (c.number(1)? as usize, (c.number(2)? as usize).max(1));
            each(m, c, |i| {
                at(
                    c.lanes(0),
                    (i % columns)
                        .saturating_mul(rows)
                        .saturating_add(i / columns),
                )
            })
        },
        _ => return None,
    }))
}

fn at(lanes: &[Lane], index: usize) -> Lane {
    lanes.get(index).cloned().unwrap_or(Lane::Poison)
}

fn each(
    machine: &mut Machine<'_, '_>,
    call: &Invocation<'_>,
    lane: impl Fn(usize) -> Lane,
) -> Evaluated<Lanes> {
    Ok((0..machine.lanes(call.ty)?).map(lane).collect())
}

fn masked(
    machine: &mut Machine<'_, '_>,
    call: &Invocation<'_>,
    on: &[bool],
    lane: impl Fn(usize) -> Lane,
) -> Evaluated<Lanes> {
    each(machine, call, |index| {
        if on.get(index) == Some(&true) {
            lane(index)
        } else {
            Lane::Poison
        }
    })
}

fn active<'a>(lanes: &'a [Lane], on: &[bool]) -> impl Iterator<Item = &'a Lane> {
    lanes
        .iter()
        .zip(on)
        .filter(|(_, on)| **on)
        .map(|(lane, _)| lane)
}

/// The first lane of a subvector of the type `part`.
fn start(machine: &Machine<'_, '_>, part: &Type, index: u64) -> usize {
    let scale = if part.is_scalable() {
        machine.layout().vscale
    } else {
        1
    };
    index
        .saturating_mul(scale.into())
        .try_into()
        .unwrap_or(usize::MAX)
}

/// The operation that a reduction repeats.
fn reducer(kind: &str) -> Option<&str> {
    Some(match kind {
        "add" | "mul" | "and" | "or" | "xor" | "smax" | "smin" | "umax" | "umin" | "fadd"
        | "fmul" => kind,
        "fmax" => "maxnum",
        "fmin" => "minnum",
        "fmaximum" | "fminimum" => &kind[1..],
        _ => return None,
    })
}

fn reduce<'m>(
    machine: &mut Machine<'_, 'm>,
    name: &str,
    call: &Invocation<'m>,
) -> Evaluated<Lanes> {
    let Some(operation) = name.rsplit('.').next().and_then(reducer) else {
        return unsupported(format_args!("llvm.{name}"));
    };
    let lanes = match name.starts_with("vp.") {
        true => Vec::from_iter(
            call.lanes(0)
                .iter()
                .chain(active(call.lanes(1), &enabled(call, 2, 3)?)),
        ),
        false => Vec::from_iter(call.lanes(0).iter().chain(call.lanes(1))),
    };
    // The order is free here, and it decides what a signaling NaN makes of the rest.
    let flags = if operation.starts_with('f') {
        call.flags
    } else {
        call.flags & !Flags::REASSOC
    };
    let mut result = lanes.first().map_or(Lane::Poison, |&first| first.clone());
    for next in lanes.iter().skip(1) {
        result = combine(machine, operation, flags, call.ty, &result, next)?;
    }
    // One lane alone may still go through the operation, which changes a NaN.
    if let (Some(format), 1) = (call.ty.format(), lanes.len()) {
        result = match operation {
            "maxnum" | "minnum" => combine(machine, operation, flags, call.ty, &result, &result)?,
            _ => machine
                .real(format, flags)
                .compute([&result], |[bits]| (bits.clone(), true)),
        };
    }
    Ok(smallvec![result])
}
