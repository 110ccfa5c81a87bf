//! The parts of a register that are followed one by one: its subregisters that have none.

use mirfuzz_mir::Register;
use mirfuzz_mir::target::{Description, Id, PhysReg, SubregIndex};

/// What a part has in common with the part that a copy puts it in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Key {
    /// Its first bit, which also matches registers of different kinds.
    Bit(u16),
    /// Its subregister index, where the target's offsets do not tell the parts apart.
    Index(Id<SubregIndex>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub(crate) key: Key,
    pub(crate) leaf: Id<PhysReg>,
    pub(crate) lanes: u64,
}

/// In the order of their keys.
pub(crate) fn of(register: Id<PhysReg>, target: &Description) -> Vec<Part> {
    let is_leaf = |leaf: Id<PhysReg>| target.registers[leaf].subregs().next().is_none();
    if is_leaf(register) {
        return vec![Part {
            key: Key::Bit(0),
            leaf: register,
            lanes: u64::MAX,
        }];
    }
    let empty = target.quirks.empty_subregisters;
    let has_bits = |index| !empty.contains(&&*target.subreg_indices[index].name);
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

pub(crate) fn physical(register: &Register, target: &Description) -> Option<Id<PhysReg>> {
    match register {
        Register::Physical(name) => target.registers.id(name),
        _ => None,
    }
}
