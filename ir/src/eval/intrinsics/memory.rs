//! Intrinsics that touch memory, those that only tell the optimiser something, and the functions of
//! the C library on memory.

use smallvec::smallvec;

use super::Meaning::{self, Whole};
use super::{Invocation, combine, enabled, truths};
use crate::eval::machine::{Machine, required};
use crate::eval::step::lane;
use crate::eval::{Evaluated, Lane, Lanes, Object, Stop, unsupported};
use crate::{Int, Type};

pub(super) fn meaning(name: &str) -> Option<Meaning> {
    Some(Whole(match name {
        "memcpy" | "memcpy.inline" | "memcpy.element.unordered.atomic" => {
            |m, _, c| copy(m, c, false)
        }
        "memmove" | "memmove.element.unordered.atomic" => |m, _, c| copy(m, c, true),
        "memset" | "memset.inline" | "memset.element.unordered.atomic" => |m, _, c| fill(m, c),
        "memset.pattern" => |m, _, c| {
            let size = m.layout().size(c.ty_of(1)) as i64;
            for index in 0..c.number(2)? {
                m.spend(1)?;
                m.store(
                    c.ty_of(1),
                    c.lanes(1),
                    &m.displaced(c.scalar(0), index as i64 * size)?,
                    1,
                )?;
            }
            Ok(Lanes::new())
        },
        // Before LLVM 22 the alignment is an argument.
        "masked.load" | "masked.gather" => |m, _, c| {
            let mask = c.arguments.len().saturating_sub(2);
            let addresses = addresses(m, c, (0, c.ty), &truths(c.lanes(mask))?, Spacing::Packed)?;
            gather(m, c, addresses, c.lanes(mask + 1))
        },
        "masked.store" | "masked.scatter" => |m, _, c| {
            let on = truths(c.lanes(c.arguments.len().saturating_sub(1)))?;
            scatter(m, c, &on, Spacing::Packed)
        },
        "masked.expandload" => |m, _, c| {
            let addresses = addresses(m, c, (0, c.ty), &truths(c.lanes(1))?, Spacing::Compressed)?;
            gather(m, c, addresses, c.lanes(2))
        },
        "masked.compressstore" => {
            |m, _, c| scatter(m, c, &truths(c.lanes(2))?, Spacing::Compressed)
        }
        "vp.load" | "vp.gather" => |m, _, c| {
            let addresses = addresses(m, c, (0, c.ty), &enabled(c, 1, 2)?, Spacing::Packed)?;
            gather(m, c, addresses, &[])
        },
        "vp.store" | "vp.scatter" => |m, _, c| scatter(m, c, &enabled(c, 2, 3)?, Spacing::Packed),
        "vp.strided.load" => |m, _, c| {
            let addresses = addresses(m, c, (0, c.ty), &enabled(c, 2, 3)?, stride(c, 1)?)?;
            gather(m, c, addresses, &[])
        },
        "vp.strided.store" => |m, _, c| scatter(m, c, &enabled(c, 3, 4)?, stride(c, 2)?),
        "vector.histogram.add"
        | "vector.histogram.uadd.sat"
        | "vector.histogram.umax"
        | "vector.histogram.umin" => |m, name, c| {
            let (operation, ty) = (name.trim_start_matches("vector.histogram."), c.ty_of(1));
            let alignment = m.layout().alignment(ty);
            for (address, _) in c
                .lanes(0)
                .iter()
                .zip(truths(c.lanes(2))?)
                .filter(|(_, on)| *on)
            {
                let old = m.load(ty, address, alignment, None)?;
                let new = combine(m, operation, c.flags, ty, lane(&old, 0), c.scalar(1))?;
                m.store(ty, &[new], address, alignment)?;
            }
            Ok(Lanes::new())
        },
        "lifetime.start" | "lifetime.end" => |m, name, c| match c
            .scalar(c.arguments.len().saturating_sub(1))
        {
            Lane::Address(pointer) if let Object::Stack(index) = pointer.place.object => {
                m.memory.set_alive(index, name == "lifetime.start");
                Ok(Lanes::new())
            }
            Lane::Bits(_) | Lane::Address(_) => unsupported("the lifetime of what is no alloca"),
            _ => Ok(Lanes::new()),
        },
        // The state of the stack is only ever handed back, so any object of no size stands for it.
        "stacksave" => |m, _, _| Ok(smallvec![m.memory.allocate(0, 1, false)]),
        "stackrestore" => |m, _, c| match c.scalar(0) {
            Lane::Address(pointer) if let Object::Stack(index) = pointer.place.object => {
                m.memory.unwind_to(index);
                Ok(Lanes::new())
            }
            _ => Err(Stop::Undefined(
                "the stack is restored to what was not saved",
            )),
        },
        "assume" => |_, _, c| match *c.scalar(0) == true.into() {
            true => Ok(Lanes::new()),
            false => Err(Stop::Undefined("an assumption does not hold")),
        },
        "trap" | "debugtrap" | "ubsantrap" => |_, _, _| Err(Stop::NoReturn),
        "expect"
        | "expect.with.probability"
        | "ssa.copy"
        | "arithmetic.fence"
        | "annotation"
        | "ptr.annotation"
        | "launder.invariant.group"
        | "strip.invariant.group"
        | "threadlocal.address" => |_, _, c| Ok(c.lanes(0).into()),
        "is.constant"
        | "objectsize"
        | "invariant.start"
        | "allow.runtime.check"
        | "allow.ubsan.check"
        | "readcyclecounter"
        | "readsteadycounter"
        | "returnaddress"
        | "addressofreturnaddress"
        | "frameaddress"
        | "sponentry"
        | "stackaddress" => |m, name, c| match name.ends_with("address")
            && c.lanes(0)
                .iter()
                .any(|depth| !depth.known().is_some_and(Int::is_zero))
        {
            true => unsupported("the frames of callers"),
            false => m.filled(c.ty, Lane::any),
        },
        "get.rounding" => |m, _, c| m.filled(c.ty, |width| Int::new(width, 1u8).into()),
        "donothing" | "sideeffect" | "prefetch" | "fake.use" | "invariant.end"
        | "var.annotation" | "pseudoprobe" | "noalias.scope.decl" | "dbg.value" | "dbg.declare"
        | "dbg.label" | "dbg.assign" => |_, _, _| Ok(Lanes::new()),
        _ => return None,
    }))
}

/// The bytes from one address to another, if they are in one object.
fn distance(from: &Lane, to: &Lane) -> Option<u64> {
    match (from, to) {
        (Lane::Bits(from), Lane::Bits(to)) => Some(from.to_u64()?.abs_diff(to.to_u64()?)),
        (Lane::Address(from), Lane::Address(to)) if from.place.object == to.place.object => {
            Some(from.place.offset.abs_diff(to.place.offset))
        }
        _ => None,
    }
}

fn copy(
    machine: &mut Machine<'_, '_>,
    call: &Invocation<'_>,
    may_overlap: bool,
) -> Evaluated<Lanes> {
    let (to, from, size) = (call.scalar(0), call.scalar(1), call.number(2)?);
    if !may_overlap && distance(to, from).is_some_and(|distance| distance < size) {
        return Err(Stop::Undefined("a memcpy overlaps"));
    }
    machine.copy(to, from, size).map(|()| Lanes::new())
}

fn fill(machine: &mut Machine<'_, '_>, call: &Invocation<'_>) -> Evaluated<Lanes> {
    let (byte, size) = (
        call.scalar(1)
            .rearranged(machine.width(call.ty_of(1))?, |bits| bits.field(0, 8)),
        call.number(2)?,
    );
    machine.spend(size)?;
    if size > 0 {
        machine.write(vec![byte; size as usize], call.scalar(0), 1)?;
    }
    Ok(Lanes::new())
}

/// How the lanes lie behind one pointer.
#[derive(Clone, Copy)]
enum Spacing {
    Packed,
    /// Only those that are on take room.
    Compressed,
    Strided(i64),
}

fn stride(call: &Invocation<'_>, index: usize) -> Evaluated<Spacing> {
    let stride = required(call.lanes(index).first(), "an undefined stride")?;
    Ok(Spacing::Strided(stride.to_i64().unwrap_or(i64::MAX)))
}

/// The address and the alignment of each lane of `ty` that is on, from the argument `pointer`.
fn addresses(
    machine: &Machine<'_, '_>,
    call: &Invocation<'_>,
    (pointer, ty): (usize, &Type),
    on: &[bool],
    spacing: Spacing,
) -> Evaluated<Vec<Option<(Lane, u64)>>> {
    let (layout, width) = (machine.layout(), machine.width(ty)?);
    if !width.is_multiple_of(8) || layout.size(ty.scalar()) != u64::from(width / 8) {
        return unsupported(format_args!("masked accesses to {ty}"));
    }
    let is_each = call.ty_of(pointer).is_vector();
    let stated = match (call.ty_of(pointer + 1), spacing) {
        (Type::Int(32), Spacing::Packed) => {
            Some(call.number(pointer + 1)?).filter(|&alignment| alignment > 0)
        }
        _ => call
            .arguments
            .get(pointer)
            .and_then(|argument| argument.attributes.number("align")),
    };
    let is_whole = !is_each && matches!(spacing, Spacing::Packed);
    let alignment =
        stated.unwrap_or_else(|| layout.alignment(if is_whole { ty } else { ty.scalar() }));
    let (size, mut taken) = (i64::from(width / 8), 0);
    let address = |(index, &on): (usize, &bool)| {
        let distance = match spacing {
            _ if is_each => 0,
            Spacing::Packed => index as i64 * size,
            Spacing::Compressed => taken * size,
            Spacing::Strided(stride) => stride.wrapping_mul(index as i64),
        };
        taken += i64::from(on);
        // What is promised of the start holds of a lane as far as its distance allows.
        let own = match spacing {
            Spacing::Strided(_) => alignment,
            _ => 1 << (distance as u64 | alignment).trailing_zeros(),
        };
        on.then(|| {
            Ok((
                machine.displaced(lane(call.lanes(pointer), index), distance)?,
                own,
            ))
        })
        .transpose()
    };
    on.iter().enumerate().map(address).collect()
}

fn gather(
    machine: &mut Machine<'_, '_>,
    call: &Invocation<'_>,
    addresses: Vec<Option<(Lane, u64)>>,
    otherwise: &[Lane],
) -> Evaluated<Lanes> {
    let load = |(index, address): (usize, Option<(Lane, u64)>)| match address {
        Some((address, alignment)) => Ok(lane(
            &machine.load(call.ty.scalar(), &address, alignment, None)?,
            0,
        )
        .clone()),
        None => Ok(lane(otherwise, index).clone()),
    };
    addresses.into_iter().enumerate().map(load).collect()
}

fn scatter(
    machine: &mut Machine<'_, '_>,
    call: &Invocation<'_>,
    on: &[bool],
    spacing: Spacing,
) -> Evaluated<Lanes> {
    let ty = call.ty_of(0);
    for (value, address) in
        call.lanes(0)
            .iter()
            .zip(addresses(machine, call, (1, ty), on, spacing)?)
    {
        if let Some((address, alignment)) = address {
            machine.store(
                ty.scalar(),
                std::slice::from_ref(value),
                &address,
                alignment,
            )?;
        }
    }
    Ok(Lanes::new())
}

/// At most `most` bytes, up to and with the first that `is_last`.
fn scan(
    machine: &mut Machine<'_, '_>,
    start: &Lane,
    most: u64,
    is_last: impl Fn(u8) -> bool,
) -> Evaluated<Vec<u8>> {
    let mut bytes = Vec::new();
    while (bytes.len() as u64) < most && !bytes.last().is_some_and(|&byte| is_last(byte)) {
        let byte = machine.read_bytes(&machine.displaced(start, bytes.len() as i64)?, 1)?;
        bytes
            .push(required(byte.first(), "the C library reads undefined memory")?.low_u128() as u8);
    }
    Ok(bytes)
}

pub(super) fn library<'m>(
    m: &mut Machine<'_, 'm>,
    name: &str,
    c: &Invocation<'m>,
) -> Evaluated<Lanes> {
    let (first, width) = (c.scalar(0), m.layout().width(c.ty));
    let result = match name {
        "memcpy" | "memmove" => copy(m, c, name == "memmove").map(|_| first.clone())?,
        "mempcpy" => copy(m, c, false).and_then(|_| m.displaced(first, c.number(2)? as i64))?,
        "memset" => fill(m, c).map(|_| first.clone())?,
        "strlen" | "strnlen" => {
            let most = if name == "strlen" {
                u64::MAX
            } else {
                c.number(1)?
            };
            let text = scan(m, first, most, |byte| byte == 0)?;
            Int::new(width, text.iter().filter(|&&byte| byte != 0).count()).into()
        }
        "strcpy" | "stpcpy" => {
            let size = scan(m, c.scalar(1), u64::MAX, |byte| byte == 0)?.len() as u64;
            if distance(first, c.scalar(1)).is_some_and(|distance| distance < size) {
                return Err(Stop::Undefined("a strcpy overlaps"));
            }
            m.copy(first, c.scalar(1), size)?;
            m.displaced(first, if name == "stpcpy" { size as i64 - 1 } else { 0 })?
        }
        "memchr" => {
            let wanted = c.number(1)? as u8;
            let seen = scan(m, first, c.number(2)?, |byte| byte == wanted)?;
            match seen.last() == Some(&wanted) {
                true => m.displaced(first, seen.len() as i64 - 1)?,
                false => Int::zero(width).into(),
            }
        }
        // Only the sign is specified, so a result that is not zero is good for nothing but a test.
        _ => {
            let most = if name == "strcmp" {
                u64::MAX
            } else {
                c.number(2)?
            };
            let is_last = |byte| name == "strcmp" && byte == 0;
            let order = scan(m, first, most, is_last)?.cmp(&scan(m, c.scalar(1), most, is_last)?);
            let sign = Int::least(m.width(c.ty)?, true);
            match order {
                std::cmp::Ordering::Equal => Int::zero(width).into(),
                _ if name == "bcmp" => Lane::any(width),
                _ => Lane::loose(Int::least(width, order.is_lt()), !&sign),
            }
        }
    };
    Ok(if *c.ty == Type::Void {
        Lanes::new()
    } else {
        smallvec![result]
    })
}
