//! Constants that are related to their width and to each other, as the patterns of a combine are.

use mirfuzz_ir::{Format, Int, Operand, Type, Value};

use super::types::{self, Shape};
use crate::Dice;

const REALS: [f64; 14] = [
    0.0,
    0.0,
    1.0,
    1.0,
    2.0,
    0.5,
    0.25,
    3.0,
    255.0,
    0.1,
    f64::INFINITY,
    f64::NAN,
    f64::MIN_POSITIVE,
    f64::MAX,
];
/// How often a constant follows from an earlier one.
const RELATED: f64 = 0.6;

/// Those of one function so far.
#[derive(Clone, Default)]
pub(crate) struct Constants {
    integers: Vec<Int>,
    reals: Vec<f64>,
}

/// The values at which operations on so many bits change their ways.
pub(crate) fn boundaries(width: u32) -> [Int; 10] {
    let (number, least) = (
        |number: u32| Int::new(width, number),
        Int::least(width, true),
    );
    [
        number(0),
        number(1),
        number(2),
        Int::ones(width),
        !&least,
        least,
        number(width - 1),
        number(width / 2),
        Int::ones(width.div_ceil(2)).resized(width, false),
        Int::power(width, width / 2),
    ]
}

/// What a pattern that has `number` as a shift or a mask has beside it.
pub(crate) fn relatives(number: &Int) -> [Int; 10] {
    let (width, one) = (number.width(), Int::new(number.width(), 1_u32));
    let (shift, ones) = (
        (number.low_u128() % u128::from(width)) as u32,
        Int::ones(width),
    );
    [
        number + &one,
        number - &one,
        -number,
        !number,
        number.shl(1.min(width - 1)),
        Int::new(width, width - shift),
        one.shl(shift),
        ones.shl(shift),
        ones.shr(shift, false),
        Int::new(width, number.trailing_zeros()),
    ]
}

/// The nearest that `format` has.
pub(crate) fn real(format: Format, value: f64) -> Int {
    const FRACTION: u32 = f64::MANTISSA_DIGITS - 1;
    let (exponent, fraction) = (
        (value.abs().to_bits() >> FRACTION) as i32,
        value.to_bits() & ((1 << FRACTION) - 1),
    );
    let magnitude = match value {
        _ if value.is_nan() => format.quiet_nan(),
        _ if value.is_infinite() => format.infinity(),
        _ => {
            format
                .nearest(
                    &(fraction | u64::from(exponent > 0) << FRACTION).into(),
                    exponent.max(1) - 1075,
                )
                .0
        }
    };
    if value.is_sign_negative() {
        &magnitude | &format.sign()
    } else {
        magnitude
    }
}

/// `scalar` in each lane of `ty`.
pub(crate) fn splat(ty: &Type, scalar: Value) -> Operand {
    match ty.is_vector() {
        true => Operand::new(
            ty.clone(),
            Value::Splat(Operand::new(ty.scalar().clone(), scalar).into()),
        ),
        false => Operand::new(ty.clone(), scalar),
    }
}

impl Constants {
    pub(crate) fn integer(&mut self, width: u32, dice: &mut Dice) -> Int {
        let earlier = dice
            .pick(&self.integers)
            .filter(|_| dice.chance(RELATED))
            .map(|one| one.resized(width, dice.chance(0.5)));
        let (bit, ones) = (dice.below(width as usize) as u32, Int::ones(width));
        let number = match (earlier, dice.below(10)) {
            (Some(earlier), 0..3) => earlier,
            (Some(earlier), _) => relatives(&earlier)[dice.below(10)].clone(),
            (None, 0..3) => boundaries(width)[dice.below(10)].clone(),
            (None, 3..6) => Int::new(width, bit),
            (None, 6) => Int::power(width, bit),
            (None, 7) => ones
                .shr(bit, false)
                .shl(dice.below(bit as usize + 1) as u32),
            (None, 8) => Int::wrapping(
                width,
                *dice
                    .pick(&[127, -128, 255, 32767, -32768, 65535, 3, 5, 7, 10])
                    .unwrap_or(&0),
            ),
            _ => Int::from_le_bytes(width, &dice.bytes(width.div_ceil(8) as usize)),
        };
        self.integers.push(number.clone());
        number
    }

    fn real(&mut self, dice: &mut Dice) -> f64 {
        let fresh = match dice.chance(0.2) {
            // Where integers end.
            true => {
                2_f64.powi(
                    *dice
                        .pick(&[7, 8, 15, 16, 23, 31, 32, 52, 63, 64])
                        .unwrap_or(&0),
                ) - dice.below(2) as f64
            }
            false => REALS[dice.below(REALS.len())],
        };
        let value = dice
            .pick(&self.reals)
            .copied()
            .filter(|_| dice.chance(RELATED))
            .unwrap_or(fresh);
        *self
            .reals
            .push_mut(if dice.chance(0.25) { -value } else { value })
    }

    fn scalar(&mut self, ty: &Type, dice: &mut Dice) -> Value {
        match ty.scalar() {
            Type::Int(width) => Value::Bits(self.integer(*width, dice)),
            Type::Float(format) => Value::Bits(real(*format, self.real(dice))),
            _ => Value::Zero,
        }
    }

    /// Most vectors are splats, or nearly.
    pub(crate) fn draw(&mut self, ty: &Type, dice: &mut Dice) -> Operand {
        let first = self.scalar(ty, dice);
        if Shape::of(ty) != Shape::Fixed || dice.chance(0.55) {
            return splat(ty, first);
        }
        let (others, holes) = (
            *dice.pick(&[0.0, 0.2, 0.5, 1.0]).unwrap_or(&0.0),
            *dice.pick(&[0.0, 0.0, 0.2]).unwrap_or(&0.0),
        );
        let lane = |_| match (dice.chance(holes), dice.chance(others)) {
            (true, _) => Value::Poison,
            (_, true) => self.scalar(ty, dice),
            _ => first.clone(),
        };
        let lanes = (0..types::lanes(ty))
            .map(lane)
            .map(|value| Operand::new(ty.scalar().clone(), value));
        Operand::new(ty.clone(), Value::Members(lanes.collect()))
    }
}
