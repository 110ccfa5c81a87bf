//! Integers of any width, which wrap.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

use num_bigint::{BigInt, BigUint, Sign};

/// `width` bits. Whether they have a sign is up to each operation, as in LLVM.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int {
    width: u32,
    bits: BigUint,
}

fn mask(width: u32) -> BigUint {
    match 64u32.checked_sub(width) {
        Some(spare) => u64::MAX.checked_shr(spare).unwrap_or(0).into(),
        None => (BigUint::from(1u8) << width) - 1u8,
    }
}

impl Int {
    /// The low bits of `value`.
    pub fn new(width: u32, value: impl Into<BigUint>) -> Int {
        let mut bits = value.into();
        if bits.bits() > u64::from(width) {
            bits &= mask(width);
        }
        Int { width, bits }
    }

    /// The low bits of `value` in two's complement.
    pub fn wrapping(width: u32, value: impl Into<BigInt>) -> Int {
        match value.into().into_parts() {
            (Sign::Minus, magnitude) => -&Int::new(width, magnitude),
            (_, magnitude) => Int::new(width, magnitude),
        }
    }

    /// `value`, if it is in the range of `width` bits.
    pub fn exactly(width: u32, value: &BigInt, is_signed: bool) -> Option<Int> {
        Some(Int::wrapping(width, value.clone())).filter(|int| int.value(is_signed) == *value)
    }

    /// The nearest to `value` in the range of `width` bits.
    pub fn saturating(width: u32, value: &BigInt, is_signed: bool) -> Int {
        Int::exactly(width, value, is_signed).unwrap_or_else(|| match value.sign() {
            Sign::Minus => Int::least(width, is_signed),
            _ => !&Int::least(width, is_signed),
        })
    }

    pub fn zero(width: u32) -> Int {
        Int::new(width, 0u8)
    }

    pub fn ones(width: u32) -> Int {
        Int::new(width, mask(width))
    }

    /// Only the bit `index` is set.
    pub fn power(width: u32, index: u32) -> Int {
        Int::new(width, 1u8).shl(index)
    }

    pub fn least(width: u32, is_signed: bool) -> Int {
        Int::new(width, u8::from(is_signed)).shl(width - 1)
    }

    pub fn from_le_bytes(width: u32, bytes: &[u8]) -> Int {
        Int::new(width, BigUint::from_bytes_le(bytes))
    }

    pub fn to_le_bytes(&self) -> Vec<u8> {
        let mut bytes = self.bits.to_bytes_le();
        bytes.resize(self.width.div_ceil(8) as usize, 0);
        bytes
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn unsigned(&self) -> &BigUint {
        &self.bits
    }

    pub fn value(&self, is_signed: bool) -> BigInt {
        match is_signed && self.is_negative() {
            true => BigInt::from_biguint(Sign::Minus, (-self).bits),
            false => self.bits.clone().into(),
        }
    }

    pub fn to_u64(&self) -> Option<u64> {
        (&self.bits).try_into().ok()
    }

    pub fn to_i64(&self) -> Option<i64> {
        self.value(true).try_into().ok()
    }

    pub fn low_u128(&self) -> u128 {
        let mut digits = self.bits.iter_u64_digits().map(u128::from);
        digits.next().unwrap_or(0) | digits.next().unwrap_or(0) << 64
    }

    pub fn bit(&self, index: u32) -> bool {
        self.bits.bit(index.into())
    }

    pub fn is_zero(&self) -> bool {
        self.bits.bits() == 0
    }

    pub fn is_ones(&self) -> bool {
        self.count_ones() == self.width
    }

    pub fn is_negative(&self) -> bool {
        self.bit(self.width - 1)
    }

    pub fn count_ones(&self) -> u32 {
        self.bits.count_ones() as u32
    }

    pub fn leading_zeros(&self) -> u32 {
        self.width - self.bits.bits() as u32
    }

    pub fn trailing_zeros(&self) -> u32 {
        (self.bits.trailing_zeros()).map_or(self.width, |zeros| zeros as u32)
    }

    pub fn compare(&self, other: &Int, is_signed: bool) -> Ordering {
        let signs = other.is_negative().cmp(&self.is_negative());
        let signs = if is_signed { signs } else { Ordering::Equal };
        signs.then_with(|| self.bits.cmp(&other.bits))
    }

    /// Truncates or extends.
    #[must_use]
    pub fn resized(&self, width: u32, is_signed: bool) -> Int {
        match is_signed && width > self.width {
            true => Int::wrapping(width, self.value(true)),
            false => Int::new(width, self.bits.clone()),
        }
    }

    /// `width` bits from the bit `start` on.
    #[must_use]
    pub fn field(&self, start: u32, width: u32) -> Int {
        Int::new(width, &self.bits >> start)
    }

    #[must_use]
    pub fn shl(&self, amount: u32) -> Int {
        Int::new(self.width, &self.bits << amount)
    }

    #[must_use]
    pub fn shr(&self, amount: u32, is_signed: bool) -> Int {
        Int::wrapping(self.width, self.value(is_signed) >> amount)
    }

    #[must_use]
    pub fn reversed(&self) -> Int {
        let mut bits = BigUint::default();
        for index in (0..self.width).filter(|&index| self.bit(index)) {
            bits.set_bit((self.width - 1 - index).into(), true);
        }
        Int::new(self.width, bits)
    }

    #[must_use]
    pub fn byte_swapped(&self) -> Int {
        Int::new(self.width, BigUint::from_bytes_be(&self.to_le_bytes()))
    }
}

macro_rules! operators {
    ($($Trait:ident $method:ident),*) => {$(
        impl $Trait for &Int {
            type Output = Int;
            fn $method(self, other: &Int) -> Int {
                Int::new(self.width, (&self.bits).$method(&other.bits))
            }
        }
    )*};
}
operators!(Add add, Mul mul, BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for &Int {
    type Output = Int;
    fn not(self) -> Int {
        Int::new(self.width, &self.bits ^ mask(self.width))
    }
}

impl Neg for &Int {
    type Output = Int;
    fn neg(self) -> Int {
        Int::new(self.width, (!self).bits + 1u8)
    }
}

impl Sub for &Int {
    type Output = Int;
    fn sub(self, other: &Int) -> Int {
        self.add(&-other)
    }
}

impl From<bool> for Int {
    fn from(truth: bool) -> Int {
        Int::new(1, u8::from(truth))
    }
}

/// As LLVM writes it.
impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.width {
            1 => write!(f, "{}", !self.is_zero()),
            _ => write!(f, "{}", self.value(true)),
        }
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {:#x}", self.width, self.bits)
    }
}
