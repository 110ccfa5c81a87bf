//! Constants, comparisons and arithmetic, on scalars or lane by lane.

use mirfuzz_mir::Operand;

use super::{Check, Generic, expect, require, require_of, same_lanes};

/// One bit for each of the ten classes of floating-point numbers.
const FLOAT_CLASSES: std::ops::Range<i64> = 0..1 << 10;

pub(super) fn constant(generic: Generic) -> Check {
    let ty = generic.ty(0)?;
    require(
        !ty.is_vector(),
        "Instruction cannot use a vector result type",
    )?;
    let is_float = generic.name() == "G_FCONSTANT";
    let bits = match generic.operand(1)? {
        Operand::TypedInteger { bits, .. } if !is_float => u64::from(*bits),
        Operand::Float { ty, .. } if is_float => float_bits(ty),
        _ if is_float => return require_of(generic.name(), false, "operand must be fpimm"),
        _ => return require_of(generic.name(), false, "operand must be cimm"),
    };
    require(bits == ty.element_bits, "inconsistent constant size")
}

fn float_bits(ty: &str) -> u64 {
    match ty {
        "half" | "bfloat" => 16,
        "float" => 32,
        "double" => 64,
        "x86_fp80" => 80,
        _ => 128,
    }
}

pub(super) fn select(generic: Generic) -> Check {
    let (result, condition) = generic.pair()?;
    if condition.is_vector() {
        same_lanes(result, condition)
    } else {
        Ok(())
    }
}

pub(super) fn compare(generic: Generic) -> Check {
    require(
        generic.ty(0)?.lanes() == generic.ty(2)?.lanes(),
        "Generic vector icmp/fcmp must preserve number of lanes",
    )
}

pub(super) fn three_way_compare(generic: Generic) -> Check {
    let (result, source) = generic.pair()?;
    require(
        !source.holds_pointers(),
        "Generic scmp/ucmp does not support pointers as operands",
    )?;
    require(
        !result.holds_pointers(),
        "Generic scmp/ucmp does not support pointers as a result",
    )?;
    require(
        result.element_bits >= 2 || !generic.code.since(20),
        "Result type must be at least 2 bits wide",
    )?;
    require(
        result.lanes() == source.lanes(),
        "Generic vector scmp/ucmp must preserve number of lanes",
    )
}

pub(super) fn extreme(generic: Generic) -> Check {
    require(
        !generic.ty(0)?.holds_pointers() || !generic.code.since(22),
        "Generic smin/smax/umin/umax does not support pointer operands",
    )
}

pub(super) fn shift(generic: Generic) -> Check {
    require(
        generic.ty(1)?.is_vector() == generic.ty(2)?.is_vector(),
        "Shifts and rotates require operands to be either all scalars or all vectors",
    )
}

pub(super) fn byte_swap(generic: Generic) -> Check {
    require(
        generic.ty(0)?.element_bits % 16 == 0,
        "G_BSWAP size must be a multiple of 16 bits",
    )
}

pub(super) fn bit_field(generic: Generic) -> Check {
    require(
        !generic.ty(0)?.is_vector(),
        "Bitfield extraction is not supported on vectors",
    )
}

pub(super) fn float_class(generic: Generic) -> Check {
    let (result, source) = generic.pair()?;
    require(
        !result.holds_pointers(),
        "Destination must be a scalar or vector of scalars",
    )?;
    require(
        !source.holds_pointers(),
        "Source must be a scalar or vector of scalars",
    )?;
    same_lanes(result, source)?;
    let classes = expect(
        generic.immediate(2),
        "floating-point class set (operand 2) must be an immediate",
    )?;
    require(
        FLOAT_CLASSES.contains(&classes),
        "Incorrect floating-point class set (operand 2)",
    )
}
