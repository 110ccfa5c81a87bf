//! Which passes a batch runs through, drawn before the pipeline is known.

use crate::Dice;

/// A place in a list whose length only the LLVM under test knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fraction(pub(crate) u16);

impl Fraction {
    pub(crate) fn draw(dice: &mut Dice) -> Fraction {
        Fraction(dice.roll() as u16)
    }

    pub fn of<T>(self, items: &[T]) -> Option<&T> {
        items.get((usize::from(self.0) * items.len()) >> u16::BITS)
    }
}

/// The passes under test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    /// Where LLVM lowers the functions to first, if anywhere.
    pub start: Option<Fraction>,
    pub stop: Stop,
    /// Where they stop, if that may be anywhere.
    pub cut: Fraction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    End,
    Allocated,
    AfterOnePass,
    Anywhere,
}
