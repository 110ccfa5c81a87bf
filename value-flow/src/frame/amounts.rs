//! The registers that hold a known distance from the stack pointer on entry, or a known number.

use std::fmt;
use std::ops::{Add, Mul};

use mirfuzz_mir::target::{Description, Id, PhysReg};

/// A sum of multiples of the stack pointer on entry, of one, and of `vscale`. Only the low 32 bits
/// are kept, which all targets have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Amount {
    pub(super) entry: i32,
    pub(super) bytes: i32,
    pub(super) vectors: i32,
}

impl Amount {
    pub(super) const ENTRY: Amount = Amount {
        entry: 1,
        bytes: 0,
        vectors: 0,
    };

    /// The stack pointer once a prologue has aligned it, as a multiple that no code makes.
    pub(super) const ALIGNED: Amount = Amount {
        entry: 1 << 16,
        bytes: 0,
        vectors: 0,
    };

    pub(super) fn is_on_stack(self) -> bool {
        [Amount::ENTRY.entry, Amount::ALIGNED.entry].contains(&self.entry)
    }

    pub(super) fn bytes(bytes: i32) -> Amount {
        Amount {
            bytes,
            ..Amount::default()
        }
    }

    pub(super) fn vectors(vectors: i32) -> Amount {
        Amount {
            vectors,
            ..Amount::default()
        }
    }

    pub(super) fn as_number(self) -> Option<i32> {
        (self == Amount::bytes(self.bytes)).then_some(self.bytes)
    }

    /// Its distance from the stack pointer on entry.
    pub(super) fn as_address(self) -> Option<i32> {
        (self.entry == 1 && self.vectors == 0).then_some(self.bytes)
    }
}

/// Without the stack pointer.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.vectors {
            0 => write!(f, "{:+} bytes", self.bytes),
            vectors => write!(f, "{:+}{vectors:+} * vscale bytes", self.bytes),
        }
    }
}

impl Add for Amount {
    type Output = Amount;

    fn add(self, other: Amount) -> Amount {
        Amount {
            entry: self.entry.wrapping_add(other.entry),
            bytes: self.bytes.wrapping_add(other.bytes),
            vectors: self.vectors.wrapping_add(other.vectors),
        }
    }
}

impl Mul<i32> for Amount {
    type Output = Amount;

    fn mul(self, factor: i32) -> Amount {
        Amount {
            entry: self.entry.wrapping_mul(factor),
            bytes: self.bytes.wrapping_mul(factor),
            vectors: self.vectors.wrapping_mul(factor),
        }
    }
}

/// Of a register that is not listed nothing is known.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Amounts {
    known: Vec<(Id<PhysReg>, Amount)>,
    /// Paths have brought different amounts to the stack pointer, and it has only been moved since.
    pub(super) stack_varies: bool,
}

impl Amounts {
    pub(super) fn get(&self, register: Id<PhysReg>) -> Option<Amount> {
        self.known
            .iter()
            .find(|known| known.0 == register)
            .map(|known| known.1)
    }

    pub(super) fn set(
        &mut self,
        register: Id<PhysReg>,
        amount: Option<Amount>,
        target: &Description,
    ) {
        let units = &target.registers[register].units;
        self.keep(|other| {
            !target.registers[other]
                .units
                .iter()
                .any(|unit| units.contains(unit))
        });
        self.known.extend(amount.map(|amount| (register, amount)));
    }

    pub(super) fn keep(&mut self, is_kept: impl Fn(Id<PhysReg>) -> bool) {
        self.known.retain(|known| is_kept(known.0));
    }

    /// Keeps what holds on the path of `other` too. Says whether that is less.
    pub(super) fn meet(&mut self, other: &Amounts, stack_pointer: Option<Id<PhysReg>>) -> bool {
        let (count, varied) = (self.known.len(), self.stack_varies);
        let both = stack_pointer.and_then(|register| self.get(register).zip(other.get(register)));
        self.stack_varies |= other.stack_varies || both.is_some_and(|(one, other)| one != other);
        self.known
            .retain(|&(register, amount)| other.get(register) == Some(amount));
        (count, varied) != (self.known.len(), self.stack_varies)
    }
}
