//! The formats of floating point, and how their constants are written.

use num_bigint::{BigInt, BigUint, Sign};
use rustc_apfloat::{Float, Round};
use strum::{Display, EnumString, VariantArray};

use crate::Int;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Half,
    BFloat,
    Float,
    Double,
    #[strum(serialize = "x86_fp80")]
    X87,
    Fp128,
}

/// Evaluates `$body` with `$F` as the type of `rustc_apfloat` for a [`Format`].
macro_rules! in_format {
    ($format:expr, $F:ident => $body:expr) => {{
        use rustc_apfloat::ieee;
        match $format {
            Format::Half => {
                type $F = ieee::Half;
                $body
            }
            Format::BFloat => {
                type $F = ieee::BFloat;
                $body
            }
            Format::Float => {
                type $F = ieee::Single;
                $body
            }
            Format::Double => {
                type $F = ieee::Double;
                $body
            }
            Format::X87 => {
                type $F = ieee::X87DoubleExtended;
                $body
            }
            Format::Fp128 => {
                type $F = ieee::Quad;
                $body
            }
        }
    }};
}
pub(crate) use in_format;

impl Format {
    pub fn width(self) -> u32 {
        in_format!(self, F => F::BITS as u32)
    }

    /// The bits of the significand, with the leading one.
    pub fn precision(self) -> u32 {
        in_format!(self, F => F::PRECISION as u32)
    }

    /// The bits below the exponent. Only x87 stores the leading one.
    fn stored_bits(self) -> u32 {
        self.precision() - u32::from(self != Format::X87)
    }

    pub fn bits(self, bits: u128) -> Int {
        Int::new(self.width(), bits)
    }

    pub fn sign(self) -> Int {
        Int::least(self.width(), true)
    }

    pub fn infinity(self) -> Int {
        self.bits(in_format!(self, F => F::INFINITY.to_bits()))
    }

    pub fn quiet_nan(self) -> Int {
        self.bits(in_format!(self, F => F::NAN.to_bits()))
    }

    /// The bit that `llvm.is.fpclass` has for the class of `bits`. None for an encoding of x87 that
    /// no operation makes.
    pub fn class(self, bits: &Int) -> Option<Class> {
        let (stored, leading) = (self.stored_bits(), self.precision() - 1);
        let exponent = bits.field(stored, self.width() - 1 - stored);
        if self == Format::X87 && bits.bit(leading) == exponent.is_zero() {
            return None;
        }
        let is_round = bits.field(0, leading).is_zero();
        let (negative, positive) = match (exponent.is_zero(), exponent.is_ones(), is_round) {
            (_, true, false) if bits.bit(leading - 1) => return Some(Class::QUIET_NAN),
            (_, true, false) => return Some(Class::SIGNALING_NAN),
            (_, true, true) => (2, 9),
            (true, _, true) => (5, 6),
            (true, _, false) => (4, 7),
            _ => (3, 8),
        };
        let index = if bits.is_negative() {
            negative
        } else {
            positive
        };
        Some(Class::from_bits_retain(1 << index))
    }

    pub fn is(self, bits: &Int, classes: Class) -> bool {
        self.class(bits).is_some_and(|own| classes.contains(own))
    }

    /// A finite value as `significand * 2^exponent`.
    pub(crate) fn parts(self, bits: &Int) -> (BigInt, i32) {
        let (stored, leading) = (self.stored_bits(), self.precision() - 1);
        let biased = bits.field(stored, self.width() - 1 - stored).low_u128() as i32;
        let significand = bits.field(0, leading).low_u128() | u128::from(biased != 0) << leading;
        let sign = if bits.is_negative() {
            Sign::Minus
        } else {
            Sign::Plus
        };
        let bias = in_format!(self, F => F::MAX_EXP);
        let exponent = biased.max(1) - bias - leading as i32;
        (BigInt::from_biguint(sign, significand.into()), exponent)
    }

    /// The nearest to `significand * 2^exponent`, and whether that is exact. A result that is
    /// subnormal must be exact.
    pub fn nearest(self, significand: &BigInt, exponent: i32) -> (Int, bool) {
        // Two more bits than the format has, of which the last says whether any were dropped.
        let magnitude = significand.magnitude();
        let dropped = magnitude
            .bits()
            .saturating_sub(u64::from(self.precision()) + 2);
        let zeros = magnitude.trailing_zeros().unwrap_or(0);
        let kept = Int::new(128, magnitude >> dropped).low_u128() | u128::from(zeros < dropped);
        let scale = exponent.saturating_add(dropped.try_into().unwrap_or(i32::MAX));
        in_format!(self, F => {
            let rounded = F::from_u128_r(kept, Round::NearestTiesToEven);
            let scaled = rounded.value.scalbn(scale);
            let signed = if significand.sign() == Sign::Minus { -scaled } else { scaled };
            (self.bits(signed.to_bits()), rounded.status.is_empty() && scaled.is_finite())
        })
    }

    /// The same value in a format that has it, with the payload of a NaN.
    fn recast(self, bits: &Int, to: Format) -> Int {
        let magnitude = if self.is(bits, Class::NAN | Class::INFINITE) {
            let payload = bits.field(0, self.precision() - 1);
            let payload = (payload.unsigned() << to.precision()) >> self.precision();
            &to.infinity() | &Int::new(to.width(), payload)
        } else {
            let (significand, exponent) = self.parts(bits);
            to.nearest(&significand, exponent).0
        };
        &magnitude | &Int::least(to.width(), bits.is_negative())
    }

    /// Reads a constant in any spelling of LLVM 19 to 23.
    pub fn read(self, text: &str) -> Option<Int> {
        let hex = |digits: &str| BigUint::parse_bytes(digits.as_bytes(), 16);
        let own = |digits| Some(Int::new(self.width(), hex(digits)?));
        if let Some(digits) = text.strip_prefix("f0x") {
            return own(digits);
        }
        if let Some(digits) = text.strip_prefix("0x").filter(|_| !text.contains('p')) {
            return match digits.split_at_checked(1)? {
                ("H" | "R" | "K", digits) => own(digits),
                // The low half comes first.
                ("L", digits) => {
                    let (low, high) = digits.split_at_checked(16).unwrap_or(("0", digits));
                    own(&format!("{high:0>1}{low:0>16}"))
                }
                _ => Some(Format::Double.recast(&Int::new(64, hex(digits)?), self)),
            };
        }
        let sign = Int::least(self.width(), text.starts_with('-'));
        let magnitude = match text.trim_start_matches(['+', '-']) {
            "inf" => self.infinity(),
            "qnan" => self.quiet_nan(),
            nan if nan.starts_with("nan(0x") => {
                &self.quiet_nan() | &own(nan[6..].strip_suffix(')')?)?
            }
            nan if nan.starts_with("snan(0x") => {
                &self.infinity() | &own(nan[7..].strip_suffix(')')?)?
            }
            number if number.starts_with(|c: char| c.is_ascii_digit()) => {
                self.bits(in_format!(self, F => number.parse::<F>().ok()?.to_bits()))
            }
            _ => return None,
        };
        Some(&magnitude | &sign)
    }

    /// The spelling that all of those read.
    pub fn write(self, bits: &Int) -> String {
        let raw = bits.low_u128();
        match self {
            Format::Half => format!("0xH{raw:04X}"),
            Format::BFloat => format!("0xR{raw:04X}"),
            Format::X87 => format!("0xK{raw:020X}"),
            Format::Fp128 => format!("0xL{:032X}", raw.rotate_left(64)),
            Format::Float | Format::Double => {
                let wide = self.recast(bits, Format::Double).low_u128() as u64;
                let value = f64::from_bits(wide);
                match value.abs() < 1e6 && (value * 1024.0).fract() == 0.0 {
                    true => {
                        format!("{value:.10}").trim_end_matches('0').to_owned()
                            + if value.fract() == 0.0 { "0" } else { "" }
                    }
                    false => format!("0x{wide:016X}"),
                }
            }
        }
    }

    /// For people to read.
    pub fn decimal(self, bits: &Int) -> String {
        in_format!(self, F => F::from_bits(bits.low_u128()).to_string())
    }
}

bitflags::bitflags! {
    /// Classes of values, numbered as `llvm.is.fpclass` and `nofpclass` do.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Class: u16 {
        const SIGNALING_NAN = 1;
        const QUIET_NAN = 2;
        const NAN = 3;
        const INFINITE = 1 << 2 | 1 << 9;
        const NORMAL = 1 << 3 | 1 << 8;
        const SUBNORMAL = 1 << 4 | 1 << 7;
        const ZERO = 1 << 5 | 1 << 6;
        const NEGATIVE = 0b1111 << 2;
    }
}
