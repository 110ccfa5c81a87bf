//! Conversions from one type to another.

use super::{Check, Generic, require, require_of, same_lanes};
use crate::types::Ty;

pub(super) fn bits(generic: Generic) -> Check {
    let (to, from) = generic.pair()?;
    require(
        to.is_pointer() == from.is_pointer(),
        "bitcast cannot convert between pointers and other types",
    )?;
    require(to.size() == from.size(), "bitcast sizes must match")?;
    require(!to.is_identical_to(from), "bitcast must change the type")
}

fn lane_wise(generic: Generic) -> Check<(Ty, Ty)> {
    let (to, from) = generic.pair()?;
    same_lanes(to, from).map(|()| (to, from))
}

pub(super) fn to_pointer(generic: Generic) -> Check {
    let (to, from) = lane_wise(generic)?;
    require(
        to.holds_pointers(),
        "inttoptr result type must be a pointer",
    )?;
    require(
        !from.holds_pointers(),
        "inttoptr source type must not be a pointer",
    )
}

pub(super) fn from_pointer(generic: Generic) -> Check {
    let (to, from) = lane_wise(generic)?;
    require(
        from.holds_pointers(),
        "ptrtoint source type must be a pointer",
    )?;
    require(
        !to.holds_pointers(),
        "ptrtoint result type must not be a pointer",
    )
}

pub(super) fn address_space(generic: Generic) -> Check {
    let (to, from) = lane_wise(generic)?;
    require(
        to.holds_pointers() && from.holds_pointers(),
        "addrspacecast types must be pointers",
    )?;
    require(
        to.address_space() != from.address_space(),
        "addrspacecast must convert different address spaces",
    )
}

/// The sizes of the result's and the source's elements.
fn resize(generic: Generic) -> Check<(u64, u64)> {
    let (to, from) = generic.pair()?;
    require(
        !to.holds_pointers() && !from.holds_pointers(),
        "Generic extend/truncate can not operate on pointers",
    )?;
    same_lanes(to, from).map(|()| (to.element_bits, from.element_bits))
}

pub(super) fn extend(generic: Generic) -> Check {
    let (to, from) = resize(generic)?;
    require(
        to > from,
        "Generic extend has destination type no larger than source",
    )
}

pub(super) fn truncate(generic: Generic) -> Check {
    let (to, from) = resize(generic)?;
    require(
        to < from,
        "Generic truncate has destination type no smaller than source",
    )
}

/// The third operand counts the low bits of the source that matter.
pub(super) fn extend_in_register(generic: Generic) -> Check {
    let (name, bits) = (generic.name(), generic.immediate(2));
    require_of(name, bits.is_some(), "expects an immediate operand #2")?;
    let bits = bits.and_then(|bits| u64::try_from(bits).ok()).unwrap_or(0);
    require_of(name, bits >= 1, "size must be >= 1")?;
    require_of(
        name,
        bits < generic.ty(1)?.element_bits,
        "size must be less than source bit width",
    )
}

pub(super) fn round(generic: Generic) -> Check {
    const SCALARS: &str = "All register operands must have scalar types";
    let (to, from) = generic.pair()?;
    if !generic.code.since(20) {
        return require(to.is_scalar() && from.is_scalar(), SCALARS);
    }
    require(
        !from.is_pointer(),
        "Source operand must not be a pointer type",
    )?;
    require(
        !to.is_pointer(),
        "Destination operand must not be a pointer type",
    )?;
    require(from.is_vector() || to.is_scalar(), SCALARS)?;
    same_lanes(to, from)
}
