//! Operations across the lanes of a vector.

use mirfuzz_mir::Operand;

use super::{Check, Generic, expect, require};
use crate::types::{Size, Ty};

const VECTOR_RESULT: &str = "Destination type must be a vector";
const SCALABLE_RESULT: &str = "Destination type must be a scalable vector";

fn index_type(generic: Generic, operand: usize) -> Check {
    let bits = generic.code.target.vector_index_bits.into();
    require(
        generic.ty(operand)?.size().least == bits,
        "Index type must match VectorIdxTy",
    )
}

pub(super) fn extract_element(generic: Generic) -> Check {
    let (element, vector) = generic.pair()?;
    require(
        !element.is_vector(),
        "Destination type must be a scalar or pointer",
    )?;
    require(vector.is_vector(), "First source must be a vector")?;
    index_type(generic, 2)
}

pub(super) fn insert_element(generic: Generic) -> Check {
    let (result, vector) = generic.pair()?;
    require(result.is_vector(), VECTOR_RESULT)?;
    require(
        result == vector,
        "Destination type and vector type must match",
    )?;
    require(
        !generic.ty(2)?.is_vector(),
        "Inserted element must be a scalar or pointer",
    )?;
    index_type(generic, 3)
}

/// Checks that `part` can be the lanes of `whole` from `index` on. The messages are for a part
/// that is too long, an index that is no multiple of its length, and an overrun.
fn subvector(
    generic: Generic,
    whole: Ty,
    part: Ty,
    index: i64,
    messages: [&'static str; 3],
) -> Check {
    require(
        whole.element() == part.element(),
        "Element type of vectors must be the same",
    )?;
    let [whole, part] = [whole, part].map(|ty| ty.lanes().unwrap_or(Size::fixed(1)));
    let (index, [too_long, unaligned, overrun]) = (index.cast_unsigned(), messages);
    if !generic.code.since(20) {
        return require(index.is_multiple_of(part.least), unaligned);
    }
    require(
        whole.scalable == part.scalable,
        "Vector types must both be fixed or both be scalable",
    )?;
    require(!part.exceeds(whole), too_long)?;
    require(index.is_multiple_of(part.least), unaligned)?;
    require(index.saturating_add(part.least) <= whole.least, overrun)
}

pub(super) fn insert_subvector(generic: Generic) -> Check {
    require(
        generic.is_register(1),
        "G_INSERT_SUBVECTOR first source must be a register",
    )?;
    require(
        generic.is_register(2),
        "G_INSERT_SUBVECTOR second source must be a register",
    )?;
    let index = expect(
        generic.immediate(3),
        "G_INSERT_SUBVECTOR index must be an immediate",
    )?;
    let (whole, part) = (generic.ty(0)?, generic.ty(2)?);
    require(whole.is_vector(), VECTOR_RESULT)?;
    require(part.is_vector(), "Second source must be a vector")?;
    let messages = [
        "Second source must be smaller than destination vector",
        "Index must be a multiple of the second source vector's minimum vector length",
        "Subvector type and index must not cause insert to overrun the vector being inserted into",
    ];
    subvector(generic, whole, part, index, messages)
}

pub(super) fn extract_subvector(generic: Generic) -> Check {
    require(
        generic.is_register(1),
        "G_EXTRACT_SUBVECTOR first source must be a register",
    )?;
    let index = expect(
        generic.immediate(2),
        "G_EXTRACT_SUBVECTOR index must be an immediate",
    )?;
    let (part, whole) = generic.pair()?;
    require(part.is_vector(), VECTOR_RESULT)?;
    require(whole.is_vector(), "Source must be a vector")?;
    let messages = [
        "Destination vector must be smaller than source vector",
        "Index must be a multiple of the destination vector's minimum vector length",
        "Destination type and index must not cause extract to overrun the source vector",
    ];
    subvector(generic, whole, part, index, messages)
}

pub(super) fn shuffle(generic: Generic) -> Check {
    let Operand::ShuffleMask(mask) = generic.operand(3)? else {
        return require(false, "Incorrect mask operand type for G_SHUFFLE_VECTOR");
    };
    let (result, source) = generic.pair()?;
    require(
        source == generic.ty(2)?,
        "Source operands must be the same type",
    )?;
    require(
        source.element() == result.element(),
        "G_SHUFFLE_VECTOR cannot change element type",
    )?;
    // Earlier, a scalar stood for a vector of one lane.
    if generic.code.since(22) {
        require(source.is_vector(), "G_SHUFFLE_VECTOR must have vector src")?;
        require(result.is_vector(), "G_SHUFFLE_VECTOR must have vector dst")?;
    }
    let lanes = |ty: Ty| ty.lanes().map_or(1, |lanes| lanes.least);
    require(
        mask.len() as u64 == lanes(result),
        "Wrong result type for shufflemask",
    )?;
    require(
        mask.iter()
            .flatten()
            .all(|&lane| u64::from(lane) < 2 * lanes(source)),
        "Out of bounds shuffle index",
    )
}

pub(super) fn splat(generic: Generic) -> Check {
    let (vector, value) = generic.pair()?;
    require(vector.is_scalable(), SCALABLE_RESULT)?;
    require(
        !value.is_vector(),
        "Source type must be a scalar or pointer",
    )?;
    require(
        vector.element_bits <= value.element_bits,
        "Element type of the destination must be the same size or smaller than the source type",
    )
}

pub(super) fn step(generic: Generic) -> Check {
    let Operand::TypedInteger { bits, value } = generic.operand(1)? else {
        return require(false, "operand must be cimm");
    };
    require(value != "0" && !value.starts_with('-'), "step must be > 0")?;
    let vector = generic.ty(0)?;
    require(vector.is_scalable(), SCALABLE_RESULT)?;
    require(
        !vector.holds_pointers(),
        "Destination element type must be scalar",
    )?;
    require(
        u64::from(*bits) == vector.element_bits,
        "step bitwidth differs from result type element bitwidth",
    )
}

pub(super) fn scale(generic: Generic) -> Check {
    match generic.operand(1)? {
        Operand::TypedInteger { value, .. } => {
            require(value != "0", "G_VSCALE immediate cannot be zero")
        }
        _ => require(false, "G_VSCALE operand must be cimm"),
    }
}

pub(super) fn reduce(generic: Generic) -> Check {
    require(
        generic.ty(0)?.is_scalar(),
        "Vector reduction requires a scalar destination type",
    )?;
    if generic.name().contains("_SEQ_") {
        require(
            generic.ty(1)?.is_scalar(),
            "Sequential FADD/FMUL vector reduction requires a scalar 1st operand",
        )?;
        require(
            generic.ty(2)?.is_vector(),
            "Sequential FADD/FMUL vector reduction must have a vector 2nd operand",
        )?;
    }
    Ok(())
}
