//! Values put together from parts, and taken apart.

use super::{Check, Generic, expect, require, require_of};

impl Generic<'_> {
    fn source_count(self) -> usize {
        self.operand_count() - 1
    }

    fn sources_are_alike(self) -> Check<bool> {
        Ok(self.all_are(1..self.operand_count(), self.ty(1)?))
    }
}

pub(super) fn merge(generic: Generic) -> Check {
    let (whole, part) = generic.pair()?;
    require(
        !whole.is_vector() && !part.is_vector(),
        "G_MERGE_VALUES cannot operate on vectors",
    )?;
    require(
        whole.size() == part.size().times(generic.source_count()),
        "G_MERGE_VALUES result size is inconsistent",
    )?;
    require(
        generic.sources_are_alike()?,
        "G_MERGE_VALUES source types do not match",
    )
}

pub(super) fn unmerge(generic: Generic) -> Check {
    let count = generic.operand_count() - 1;
    let (part, whole) = (generic.ty(0)?, generic.ty(count)?);
    require(
        generic.all_are(0..count, part),
        "G_UNMERGE_VALUES destination types do not match",
    )?;
    let adds_up = whole.size() == part.size().times(count);
    match (whole.is_vector(), part.is_vector()) {
        (is_vector, true) => require(
            adds_up && is_vector && (whole.element() == part.element() || whole.holds_pointers()),
            "G_UNMERGE_VALUES source operand does not match vector destination operands",
        ),
        (true, false) => require(
            adds_up,
            "G_UNMERGE_VALUES vector source operand does not match scalar destination operands",
        ),
        (false, false) => require(
            adds_up,
            "G_UNMERGE_VALUES scalar source operand does not match scalar destination operands",
        ),
    }
}

fn from_scalars(generic: Generic) -> Check {
    let (vector, scalar) = generic.pair()?;
    require_of(
        generic.name(),
        vector.is_vector() && !scalar.is_vector(),
        "must produce a vector from scalar operands",
    )?;
    require_of(
        generic.name(),
        generic.sources_are_alike()?,
        "source operand types are not homogeneous",
    )
}

pub(super) fn build_vector(generic: Generic) -> Check {
    from_scalars(generic)?;
    let (vector, scalar) = generic.pair()?;
    require(
        vector.element() == scalar,
        "G_BUILD_VECTOR result element type must match source type",
    )?;
    require(
        vector
            .lanes()
            .is_some_and(|lanes| lanes.least == generic.source_count() as u64),
        "G_BUILD_VECTOR must have an operand for each element",
    )
}

pub(super) fn build_truncated(generic: Generic) -> Check {
    from_scalars(generic)?;
    let (vector, scalar) = generic.pair()?;
    require(
        scalar.element_bits > vector.element_bits,
        "G_BUILD_VECTOR_TRUNC source operand types are not larger than dest elt type",
    )
}

pub(super) fn concatenate(generic: Generic) -> Check {
    let (whole, part) = generic.pair()?;
    let (whole, part) = expect(
        whole.lanes().zip(part.lanes()),
        "G_CONCAT_VECTOR requires vector source and destination operands",
    )?;
    require(
        generic.source_count() >= 2,
        "G_CONCAT_VECTOR requires at least 2 source operands",
    )?;
    require(
        generic.sources_are_alike()?,
        "G_CONCAT_VECTOR source operand types are not homogeneous",
    )?;
    require(
        whole == part.times(generic.source_count()),
        "G_CONCAT_VECTOR num dest and source elements should match",
    )
}

fn fits(part: u64, offset: i64, whole: u64) -> bool {
    i128::from(part) + i128::from(offset) <= i128::from(whole)
}

pub(super) fn extract(generic: Generic) -> Check {
    require(generic.is_register(1), "extract source must be a register")?;
    let offset = expect(generic.immediate(2), "extract offset must be a constant")?;
    let (part, whole) = (generic.ty(0)?.size().least, generic.ty(1)?.size().least);
    require(part != whole, "extract source must be larger than result")?;
    require(
        fits(part, offset, whole),
        "extract reads past end of register",
    )
}

pub(super) fn insert(generic: Generic) -> Check {
    require(generic.is_register(2), "insert source must be a register")?;
    let offset = expect(generic.immediate(3), "insert offset must be a constant")?;
    let (whole, part) = (generic.ty(0)?.size().least, generic.ty(2)?.size().least);
    require(
        part < whole,
        "inserted size must be smaller than total register",
    )?;
    require(
        fits(part, offset, whole),
        "insert writes past end of register",
    )
}
