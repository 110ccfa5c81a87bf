//! The meaning of LLVM's target-independent intrinsics. Each is one arm of a `meaning` function.
//!
//! The predicated (`llvm.vp.*`) and constrained forms take theirs from the plain operation.

mod integer;
mod memory;
mod real;
mod vector;

use smallvec::{SmallVec, smallvec};

pub(super) use integer::updated;

use super::machine::{Machine, required};
use super::real::Real;
use super::step::lane;
use super::{Evaluated, Lane, Lanes, Stop, unsupported};
use crate::{Attributes, Flags, Function, Operand, Type, Value};

#[derive(Clone)]
pub(super) struct Argument<'m> {
    pub(super) operand: &'m Operand,
    pub(super) attributes: &'m Attributes,
    pub(super) lanes: Lanes,
}

#[derive(Clone)]
pub(super) struct Invocation<'m> {
    pub(super) ty: &'m Type,
    pub(super) flags: Flags,
    pub(super) arguments: Vec<Argument<'m>>,
}

impl<'m> Invocation<'m> {
    fn lanes(&self, index: usize) -> &[Lane] {
        self.arguments
            .get(index)
            .map_or(&[], |argument| &argument.lanes)
    }

    fn scalar(&self, index: usize) -> &Lane {
        lane(self.lanes(index), 0)
    }

    fn ty_of(&self, index: usize) -> &'m Type {
        self.arguments
            .get(index)
            .map_or(&Type::Void, |argument| &argument.operand.ty)
    }

    /// An argument that must be defined. What does not fit is the greatest number.
    fn number(&self, index: usize) -> Evaluated<u64> {
        let bits = required(
            self.lanes(index).first(),
            "an intrinsic gets an undefined size or index",
        )?;
        Ok(bits.to_u64().unwrap_or(u64::MAX))
    }

    /// The strings among its metadata arguments.
    fn words(&self) -> impl Iterator<Item = &'m str> {
        self.arguments
            .iter()
            .filter_map(|argument| match &argument.operand.value {
                Value::Other(text) => text.strip_prefix("!\"")?.strip_suffix('"'),
                _ => None,
            })
    }
}

/// One lane of a call of an operation that works lane by lane.
struct Scalars<'a, 'r, 'm> {
    machine: &'a Machine<'r, 'm>,
    name: &'a str,
    flags: Flags,
    /// The type of the result, or of its last field.
    result: &'a Type,
    /// The type of the first operand.
    ty: &'a Type,
    width: u32,
    /// Those that the call lacks are poison.
    lanes: [&'a Lane; 3],
    /// The predicate of a comparison.
    word: &'a str,
}

impl<'r> Scalars<'_, 'r, '_> {
    fn real(&self) -> Evaluated<Real<'r>> {
        self.machine.real_of(self.ty, self.flags)
    }

    fn result_width(&self) -> Evaluated<u32> {
        self.machine.width(self.result)
    }

    /// Whether the name starts with `s`, as `smax` does and `umax` does not.
    fn is_signed(&self) -> bool {
        self.name.starts_with('s')
    }
}

type Lanewise = fn(&Scalars<'_, '_, '_>) -> Evaluated<Lane>;

#[derive(Clone, Copy)]
enum Meaning {
    Lanewise(Lanewise),
    /// Its result is a structure of two.
    Pair(fn(&Scalars<'_, '_, '_>) -> Evaluated<[Lane; 2]>),
    Whole(for<'m> fn(&mut Machine<'_, 'm>, &str, &Invocation<'m>) -> Evaluated<Lanes>),
}

/// The name of an intrinsic without `llvm.` and the types that it is overloaded on.
pub fn base_name(name: &str) -> &str {
    let is_type = |part: &str| {
        let (letters, rest) = part.split_at(
            part.find(|c: char| c.is_ascii_digit())
                .unwrap_or(part.len()),
        );
        let is_sized = !rest.is_empty()
            && ["", "i", "f", "bf", "ppcf", "p", "v", "nx", "nxv", "a"].contains(&letters);
        is_sized || part == "fp128" || part.starts_with("sl_")
    };
    let mut name = name.strip_prefix("llvm.").unwrap_or(name);
    while let Some((stem, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = stem;
    }
    name
}

/// Without the prefix that some had in earlier releases, or will lose.
fn settled(name: &str) -> &str {
    let name = base_name(name);
    name.strip_prefix("experimental.").unwrap_or(name)
}

fn plain(name: &str) -> Option<Meaning> {
    integer::meaning(name).or_else(|| real::meaning(name))
}

/// The plain operation that a predicated or a constrained one stands for.
fn underlying(name: &str) -> Option<(&str, Meaning)> {
    let name = name
        .strip_prefix("vp.")
        .or_else(|| name.strip_prefix("constrained."))?;
    plain(name).map(|meaning| (name, meaning))
}

fn meaning(name: &str) -> Option<Meaning> {
    let own = vector::meaning(name).or_else(|| memory::meaning(name));
    own.or_else(|| {
        Some(match underlying(name) {
            Some(_) if name.starts_with("vp.") => Meaning::Whole(predicated),
            Some(_) => Meaning::Whole(constrained),
            // `llvm.trunc` rounds, and the instruction of that name is known as `vp.trunc` alone.
            None => real::meaning(name).or_else(|| integer::meaning(name))?,
        })
    })
}

/// Whether the reference knows the intrinsic `name`, such as `llvm.fshl.i8`.
pub fn has_meaning(name: &str) -> bool {
    meaning(settled(name)).is_some()
}

/// Whether it is an intrinsic that copies or fills memory, whose last argument can make that volatile.
pub fn may_be_volatile(name: &str) -> bool {
    name.starts_with("llvm.") && settled(name).starts_with("mem")
}

pub(super) fn call<'m>(
    machine: &mut Machine<'_, 'm>,
    name: &str,
    call: Invocation<'m>,
) -> Evaluated<Lanes> {
    match meaning(settled(name)) {
        Some(meaning) => apply(machine, settled(name), meaning, &call, None),
        None => foreign(machine, name, &call),
    }
}

/// Lanes that are not `enabled` are poison, and are not computed.
fn apply<'m>(
    machine: &mut Machine<'_, 'm>,
    name: &str,
    meaning: Meaning,
    call: &Invocation<'m>,
    enabled: Option<&[bool]>,
) -> Evaluated<Lanes> {
    if let Meaning::Whole(operation) = meaning {
        return operation(machine, name, call);
    }
    let result = match call.ty {
        Type::Struct { fields, .. } => fields.last().unwrap_or(call.ty),
        other => other,
    };
    let (ty, word) = (
        call.ty_of(0).scalar(),
        call.words().next().unwrap_or_default(),
    );
    let (count, width) = (machine.lanes(result)?, machine.width(ty)?);
    let mut fields: [Lanes; 2] = Default::default();
    for index in 0..count {
        let lanes = [0, 1, 2].map(|argument| lane(call.lanes(argument), index));
        let scalars = Scalars {
            machine,
            name,
            flags: call.flags,
            result: result.scalar(),
            ty,
            width,
            lanes,
            word,
        };
        let own: SmallVec<[Lane; 2]> = match meaning {
            _ if enabled.is_some_and(|enabled| enabled.get(index) != Some(&true)) => {
                smallvec![Lane::Poison]
            }
            Meaning::Lanewise(operation) => smallvec![operation(&scalars)?],
            Meaning::Pair(operation) => operation(&scalars)?.into(),
            Meaning::Whole(_) => SmallVec::new(),
        };
        fields
            .iter_mut()
            .zip(own)
            .for_each(|(field, lane)| field.push(lane));
    }
    Ok(fields.into_iter().flatten().collect())
}

/// The operation `name` on two lanes of the type `ty`.
fn combine(
    machine: &Machine<'_, '_>,
    name: &str,
    flags: Flags,
    ty: &Type,
    left: &Lane,
    right: &Lane,
) -> Evaluated<Lane> {
    let (ty, lanes) = (ty.scalar(), [left, right, &Lane::Poison]);
    let scalars = Scalars {
        machine,
        name,
        flags,
        result: ty,
        ty,
        width: machine.width(ty)?,
        lanes,
        word: "",
    };
    match plain(name) {
        Some(Meaning::Lanewise(operation)) => operation(&scalars),
        _ => unsupported(format_args!("`{name}`")),
    }
}

fn truths(mask: &[Lane]) -> Evaluated<Vec<bool>> {
    mask.iter()
        .map(|lane| Ok(!required(Some(lane), "a mask is undefined")?.is_zero()))
        .collect()
}

/// Which lanes the argument `mask` and the vector length in the argument `length` leave on.
fn enabled(call: &Invocation<'_>, mask: usize, length: usize) -> Evaluated<Vec<bool>> {
    let (mask, length) = (call.lanes(mask), call.number(length)?);
    let Some(inside) = usize::try_from(length)
        .ok()
        .and_then(|length| mask.get(..length))
    else {
        return Err(Stop::Undefined(
            "a vector length is greater than the vector",
        ));
    };
    let mut enabled = truths(inside)?;
    enabled.resize(mask.len(), false);
    Ok(enabled)
}

fn predicated<'m>(
    machine: &mut Machine<'_, 'm>,
    name: &str,
    call: &Invocation<'m>,
) -> Evaluated<Lanes> {
    let (Some((name, meaning)), Some(mask)) =
        (underlying(name), call.arguments.len().checked_sub(2))
    else {
        return unsupported(format_args!("llvm.{name}"));
    };
    apply(
        machine,
        name,
        meaning,
        call,
        Some(&enabled(call, mask, mask + 1)?),
    )
}

fn constrained<'m>(
    machine: &mut Machine<'_, 'm>,
    name: &str,
    call: &Invocation<'m>,
) -> Evaluated<Lanes> {
    let is_other_mode = |word: &str| {
        word.starts_with("round.") && !["round.dynamic", "round.tonearest"].contains(&word)
    };
    if call.words().any(is_other_mode) {
        return unsupported("rounding modes other than the default");
    }
    let name = name.trim_start_matches("constrained.");
    match real::meaning(name).or_else(|| integer::meaning(name)) {
        Some(meaning) => apply(machine, name, meaning, call, None),
        None => unsupported(format_args!("llvm.experimental.constrained.{name}")),
    }
}

/// A target's own intrinsic gives one value on every compilation, if its declaration says that it
/// has no effects and all its operands are defined.
fn foreign<'m>(
    machine: &mut Machine<'_, 'm>,
    name: &str,
    call: &Invocation<'m>,
) -> Evaluated<Lanes> {
    let declared = machine.program.module.function(name);
    let is_pure =
        declared.is_some_and(|declared| declared.attributes.value("memory") == Some("none"));
    let base = base_name(name);
    let is_of_target = TARGETS.contains(&base.split('.').next().unwrap_or_default());
    if !is_pure || !is_of_target || call.ty.any(&|ty| matches!(ty, Type::Pointer(_))) {
        return unsupported(format_args!("llvm.{base}"));
    }
    let mut operands = call.arguments.iter().flat_map(|argument| &argument.lanes);
    let is_defined = operands.all(|lane| matches!(lane, Lane::Bits(_) | Lane::Opaque));
    // SVE marks so those whose inactive lanes are undefined, and a policy of RVV may leave any so.
    let has_undefined_lanes =
        base.ends_with(".u") || base.starts_with("riscv.") && call.ty.is_scalable();
    let lane = if is_defined && !has_undefined_lanes {
        Lane::Opaque
    } else {
        Lane::Poison
    };
    machine.filled(call.ty, |_| lane.clone())
}

/// How the names of the intrinsics of targets whose code can be run start.
const TARGETS: &[&str] = &[
    "x86",
    "aarch64",
    "arm",
    "riscv",
    "ppc",
    "s390",
    "mips",
    "loongarch",
    "hexagon",
];

/// The functions of the C library that LLVM's back ends know, with the intrinsic that means the same.
const LIBRARY: &[(&str, &str)] = &[("fmin", "minnum"), ("fmax", "maxnum"), ("fmod", "frem")];
const MEMORY_LIBRARY: &[&str] = &[
    "memcpy", "memmove", "memset", "mempcpy", "memcmp", "bcmp", "memchr", "strlen", "strnlen",
    "strcmp", "strcpy", "stpcpy",
];

/// The name of the operation that a function with no body stands for, if LLVM may take it for that.
pub(super) fn of_library(function: &Function) -> Option<&str> {
    if function.is_definition() || function.is_intrinsic() {
        return None;
    }
    let name = &*function.name;
    if MEMORY_LIBRARY.contains(&name) {
        return Some(name);
    }
    let suffix = match function.parameters.first()?.ty {
        Type::Float(crate::Format::Float) => "f",
        Type::Float(crate::Format::Double) => "",
        Type::Float(_) => "l",
        _ => return None,
    };
    let stem = name.strip_suffix(suffix)?;
    let stem = LIBRARY
        .iter()
        .find(|(own, _)| *own == stem)
        .map_or(stem, |(_, intrinsic)| intrinsic);
    let is_of_ir_alone = stem.parse::<crate::FloatOp>().is_ok() && !name.starts_with("fmod")
        || ["frexp", "modf", "sincos", "powi"].contains(&stem);
    real::meaning(stem)
        .filter(|_| !is_of_ir_alone)
        .map(|_| stem)
}

pub(super) fn call_library<'m>(
    machine: &mut Machine<'_, 'm>,
    name: &str,
    call: Invocation<'m>,
) -> Evaluated<Lanes> {
    match real::meaning(name) {
        Some(meaning) => apply(machine, name, meaning, &call, None),
        None => memory::library(machine, name, &call),
    }
}
