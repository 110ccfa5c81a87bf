//! Scalar types that say what they hold, such as LLVM 23's `i32`, `f32` and `bf16`.
//!
//! [`Type::Scalar`] is a closed variant with one number. For `s32` that is the size. For any other
//! prefix, the size is in the low half and the letters are above it.

use std::fmt;

use super::{Element, Type};

const HAS_PREFIX: u32 = 1 << 31;
const SIZE_BITS: u32 = 16;
const LETTER_BITS: u32 = 5;
const MOST_LETTERS: usize = 3;

/// Prefixes too long to pack, by codes that no letters give.
const LONG_PREFIXES: [(&str, u32); 2] = [("ppcf", 30), ("x86fp", 31)];

/// The letters before a scalar's size. It displays as they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScalarPrefix(u32);

impl ScalarPrefix {
    /// `s`, which says nothing of what the bits mean.
    pub const ANY: Self = Self(0);

    /// `None` unless it is a prefix that LLVM prints, or one to three lower-case letters.
    pub fn new(letters: &str) -> Option<Self> {
        if letters == "s" {
            return Some(Self::ANY);
        }
        if let Some(&(_, code)) = LONG_PREFIXES.iter().find(|(long, _)| *long == letters) {
            return Some(Self(code));
        }
        let fits = (1..=MOST_LETTERS).contains(&letters.len())
            && letters.bytes().all(|letter| letter.is_ascii_lowercase())
            && letters != "p";
        let pack = |code, letter| code << LETTER_BITS | u32::from(letter - b'a' + 1);
        fits.then(|| Self(letters.bytes().fold(0, pack)))
    }

    /// What [`Type::Scalar`] and [`Element::Scalar`] hold for this prefix and size.
    pub fn with_bits(self, bits: u16) -> u32 {
        match self {
            Self::ANY => bits.into(),
            Self(code) => HAS_PREFIX | code << SIZE_BITS | u32::from(bits),
        }
    }

    /// The prefix and the size in what [`Type::Scalar`] or [`Element::Scalar`] holds.
    pub fn split(scalar: u32) -> (Self, u32) {
        match scalar & HAS_PREFIX {
            0 => (Self::ANY, scalar),
            _ => (
                Self((scalar & !HAS_PREFIX) >> SIZE_BITS),
                scalar & u32::from(u16::MAX),
            ),
        }
    }
}

impl fmt::Display for ScalarPrefix {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if *self == Self::ANY {
            return out.write_str("s");
        }
        if let Some((long, _)) = LONG_PREFIXES.iter().find(|(_, code)| *code == self.0) {
            return out.write_str(long);
        }
        let places = (0..MOST_LETTERS as u32).rev();
        let letters =
            places.map(|place| (self.0 >> (place * LETTER_BITS)) as u8 % (1 << LETTER_BITS));
        letters
            .filter(|&letter| letter != 0)
            .try_for_each(|letter| write!(out, "{}", char::from(b'a' + letter - 1)))
    }
}

impl Type {
    /// The prefix of a scalar, or of a vector's scalars.
    pub fn scalar_prefix(self) -> Option<ScalarPrefix> {
        match self {
            Self::Scalar(scalar)
            | Self::Vector {
                element: Element::Scalar(scalar),
                ..
            } => Some(ScalarPrefix::split(scalar).0),
            _ => None,
        }
    }

    /// The type with `sN` for each `iN`, `fN` and the like, whose scalars hold plain sizes.
    #[must_use]
    pub fn plain(mut self) -> Self {
        if let Self::Scalar(scalar)
        | Self::Vector {
            element: Element::Scalar(scalar),
            ..
        } = &mut self
        {
            *scalar = ScalarPrefix::split(*scalar).1;
        }
        self
    }
}
