//! Where values are kept, and where they come from.

use mirfuzz_mir::target::{Id, PhysReg};
use mirfuzz_mir::{Register, StackSlot};

use super::parts::Key;

/// What is written as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cell<'a> {
    Physical(Id<PhysReg>),
    /// A virtual register has the parts of the first register in its class.
    Virtual(&'a Register, Id<PhysReg>),
    Slot(StackSlot),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place<'a> {
    pub(super) cell: Cell<'a>,
    /// In a slot, the part of the register that was stored.
    pub(super) key: Option<Key>,
    /// One lane of a GPU's vector register.
    pub(super) lane: Option<i64>,
}

/// A position is the index of an instruction in its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Undefined,
    /// Bits that are not followed, such as those that a copy to a wider register makes up.
    Untracked,
    /// What a register held on entry to the function.
    Argument(Id<PhysReg>),
    /// What a register such as `$xzr` always holds.
    Constant,
    Result(usize, Output),
    /// What the call at this position left behind.
    Clobbered(usize),
    /// Written in a way that the checker does not understand.
    Opaque,
}

/// Which of the bits that an instruction writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Output {
    Operand(usize, Key),
    Implicit(Id<PhysReg>),
}

/// One side of an equation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term<'a> {
    At(Place<'a>),
    Is(Value),
}

impl<'a> Term<'a> {
    pub(super) fn in_cell(cell: Cell<'a>) -> Self {
        Term::At(Place {
            cell,
            key: None,
            lane: None,
        })
    }

    pub(super) fn in_lane(self, lane: Option<i64>) -> Self {
        match self {
            Term::At(place) if lane.is_some() => Term::At(Place { lane, ..place }),
            other => other,
        }
    }
}

/// What an operand reads, part by part.
pub(super) type Reading<'a> = Vec<(Key, Term<'a>)>;

pub(super) fn part<'a>(reading: &Reading<'a>, key: Key) -> Term<'a> {
    let found = reading.binary_search_by_key(&key, |&(key, _)| key);
    found.map_or(Term::Is(Value::Untracked), |index| reading[index].1)
}

/// What an instruction puts in a cell.
#[derive(Debug)]
pub(super) enum Source<'a> {
    Whole(Term<'a>),
    Stored(Reading<'a>),
    Lane {
        lane: i64,
        from: Term<'a>,
        others: Term<'a>,
    },
}
