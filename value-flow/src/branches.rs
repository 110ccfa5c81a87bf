//! Whether a branch is the one that it was, or its opposite.

use crate::shapes::{self, Shape};
use crate::side::{Side, Turn};

/// What tells apart the names of two opposite branches, as in `CBZW` and `CBNZW`.
const OPPOSITES: &[(&str, &str)] = &[
    ("Z", "NZ"),
    ("z", "nz"),
    ("EQ", "NE"),
    ("Eq", "Ne"),
    ("eq", "ne"),
    ("LT", "GE"),
    ("GT", "LE"),
    ("gte", "lt"),
    ("LO", "SH"),
    ("MI", "PL"),
    ("0", "1"),
    ("T", "F"),
    ("t", "f"),
    ("BC", "BCn"),
    ("IF", "UNLESS"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Same,
    Opposite,
    /// It tests another condition.
    Different,
    Unknown,
}

pub(crate) fn relation(
    (before, old): (&Side<'_>, usize),
    (after, new): (&Side<'_>, usize),
) -> Relation {
    if shapes::are_same((before, old), (after, new)) {
        return Relation::Same;
    }
    let (one, other) = (
        &before.code[old].source.opcode,
        &after.code[new].source.opcode,
    );
    if one != other {
        let is_opposite = are_opposite(one, other) && before.shapes(old).eq(after.shapes(new));
        return if is_opposite {
            Relation::Opposite
        } else {
            Relation::Unknown
        };
    }
    let changed = before
        .shapes(old)
        .zip(after.shapes(new))
        .filter(|(one, other)| one != other);
    let [(Shape::Immediate(one), Shape::Immediate(other))] = Vec::from_iter(changed)[..] else {
        return Relation::Unknown;
    };
    let (quirks, opcode) = (before.target().quirks, &before.code[old].source.opcode);
    let applies = |row: &&(&str, _)| opcode.starts_with(row.0);
    let flipped = (one ^ other) & !quirks.branch_hint_bits;
    match quirks.inverting_bits.iter().find(applies) {
        _ if flipped == 0 => Relation::Same,
        // x86 tests floats with two branches, which may come in either order.
        Some((_, bit)) if flipped != *bit && forks_twice(before, old) => Relation::Unknown,
        Some((_, bit)) if flipped != *bit => Relation::Different,
        _ => Relation::Opposite,
    }
}

fn are_opposite(one: &str, other: &str) -> bool {
    let becomes = |name: &str, wanted: &str, (old, new): (&str, &str)| {
        let mut places = name.match_indices(old);
        places.any(|(at, _)| [&name[..at], new, &name[at + old.len()..]].concat() == wanted)
    };
    OPPOSITES
        .iter()
        .any(|&pair| becomes(one, other, pair) || becomes(other, one, pair))
}

fn forks_twice(side: &Side<'_>, branch: usize) -> bool {
    let legs = side
        .legs
        .iter()
        .filter(|leg| leg.block == side.code[branch].block);
    legs.filter(|leg| matches!(leg.turn, Turn::Fork { .. }))
        .count()
        > 1
}
