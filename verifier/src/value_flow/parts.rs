//! The parts of a register that are followed one by one: its subregisters that have none.

use mirfuzz_mir::target::{Description, Id, PhysReg, SubregIndex};

/// What a part has in common with the part that a copy puts it in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Key {
    /// Its first bit, which also matches registers of different kinds.
    Bit(u16),
    /// Its subregister index, where the target's offsets do not tell the parts apart.
    Index(Id<SubregIndex>),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    pub(super) key: Key,
    pub(super) leaf: Id<PhysReg>,
    pub(super) lanes: u64,
}

/// In the order of their keys.
pub(super) fn of(register: Id<PhysReg>, target: &Description) -> Vec<Part> {
    let is_leaf = |leaf: Id<PhysReg>| target.registers[leaf].subregs().next().is_none();
    if is_leaf(register) {
        return vec![Part {
            key: Key::Bit(0),
            leaf: register,
            lanes: u64::MAX,
        }];
    }
    // Hexagon tells a pair of vectors from its reverse by a part that holds nothing.
    let has_bits = |index| target.subreg_indices[index].name != "vsub_fake";
    let subregs = target.registers[register].subregs();
    let mut leaves: Vec<_> = subregs
        .filter(|&(index, leaf)| is_leaf(leaf) && has_bits(index))
        .collect();
    let offset = |index| target.subreg_indices[index].offset;
    leaves.sort_by_key(|&(index, _)| offset(index));
    let are_distinct = leaves.is_sorted_by(|one, next| offset(one.0) < offset(next.0));
    let part = |&(index, leaf)| Part {
        key: match offset(index) {
            Some(bit) if are_distinct => Key::Bit(bit),
            _ => Key::Index(index),
        },
        leaf,
        lanes: target.subreg_indices[index].lanes,
    };
    let mut parts: Vec<Part> = leaves.iter().map(part).collect();
    parts.sort_by_key(|part| part.key);
    parts
}

/// The parts that LLVM has for the bits above one of AArch64's registers. No operand can name them.
pub(super) fn above(
    register: Id<PhysReg>,
    target: &Description,
) -> impl Iterator<Item = Id<PhysReg>> {
    let (letter, number) = target.registers[register]
        .name
        .split_at_checked(1)
        .unwrap_or_default();
    let sizes = if letter == "w" { "w" } else { "bhsdq" };
    let larger = sizes.find(letter).map_or("", |first| &sizes[first..]);
    let names = larger.chars().map(move |size| format!("{size}{number}_hi"));
    names.filter_map(|name| target.registers.id(&name))
}
