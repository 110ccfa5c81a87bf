//! The values of the evaluator. Any value is a flat list of lanes, and a byte of memory is one too.

use smallvec::SmallVec;

use crate::{Class, Format, Int};

/// An operation is tried on each value of operands that have at most so many free bits.
const MOST_ENUMERATED_BITS: u32 = 4;

pub type Lanes = SmallVec<[Lane; 1]>;

/// The values that a scalar may have. Its width is that of its type.
#[derive(Clone, Debug, PartialEq)]
pub enum Lane {
    Poison,
    Bits(Int),
    /// The bits that are fixed, and a mask of those that may be anything, as all are in `undef`.
    Loose(Box<(Int, Int)>),
    /// With any sign and payload.
    Nan {
        format: Format,
        may_signal: bool,
    },
    /// An address that only the linker or the running code knows.
    Address(Pointer),
    /// The byte of such an address with this significance.
    AddressByte(Pointer, u32),
    /// One value on every correct compilation, though the reference does not know which.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Object {
    /// The memory that pointers from outside point to. Its offsets are its addresses.
    Arena,
    /// An `alloca`, numbered through the run.
    Stack(usize),
    /// A variable or a function, by its place among the items of the module.
    Global(usize),
    /// What a pointer from outside is called as, by its place in [`super::Program::callbacks`].
    Callback(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub object: Object,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub place: Place,
    /// That of the object.
    pub alignment: u64,
}

impl Place {
    #[must_use]
    pub fn plus(self, distance: i64) -> Place {
        Place {
            offset: self.offset.wrapping_add(distance),
            ..self
        }
    }
}

impl Pointer {
    pub fn to(object: Object, alignment: u64) -> Pointer {
        Pointer {
            place: Place { object, offset: 0 },
            alignment,
        }
    }

    #[must_use]
    pub fn plus(self, distance: i64) -> Pointer {
        Pointer {
            place: self.place.plus(distance),
            ..self
        }
    }
}

impl From<Int> for Lane {
    fn from(bits: Int) -> Lane {
        Lane::Bits(bits)
    }
}

impl From<bool> for Lane {
    fn from(truth: bool) -> Lane {
        Lane::Bits(truth.into())
    }
}

/// None is poison.
impl From<Option<Int>> for Lane {
    fn from(bits: Option<Int>) -> Lane {
        bits.map_or(Lane::Poison, Lane::Bits)
    }
}

impl Lane {
    /// Any value but poison.
    pub fn any(width: u32) -> Lane {
        Lane::loose(Int::zero(width), Int::ones(width))
    }

    pub fn loose(fixed: Int, free: Int) -> Lane {
        match free.is_zero() {
            true => Lane::Bits(fixed),
            false => Lane::Loose(Box::new((&fixed & &!&free, free))),
        }
    }

    pub fn known(&self) -> Option<&Int> {
        match self {
            Lane::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether nothing at all is said of it.
    pub fn is_free(&self) -> bool {
        match self {
            Lane::Loose(loose) => loose.1.is_ones(),
            other => *other == Lane::Poison,
        }
    }

    /// The fixed bits and the mask of the others. None for poison.
    pub fn split(&self, width: u32) -> Option<(Int, Int)> {
        Some(match self {
            Lane::Poison => return None,
            Lane::Bits(bits) => (bits.clone(), Int::zero(width)),
            Lane::Loose(loose) => (**loose).clone(),
            Lane::Nan { format, .. } => (format.infinity(), !&format.infinity()),
            Lane::Address(pointer) => {
                let known = Int::new(width, pointer.alignment - 1);
                (
                    &Int::wrapping(width, pointer.place.offset) & &known,
                    !&known,
                )
            }
            Lane::AddressByte(..) | Lane::Opaque => (Int::zero(width), Int::ones(width)),
        })
    }

    /// What is either this or `other`.
    #[must_use]
    pub fn or(&self, other: &Lane, width: u32) -> Lane {
        if self == other && *self != Lane::Opaque {
            return self.clone();
        }
        let Some(((one, one_free), (two, two_free))) = self.split(width).zip(other.split(width))
        else {
            return Lane::Poison;
        };
        let free = &(&one ^ &two) | &(&one_free | &two_free);
        Lane::loose(one, free)
    }

    /// Whether code that gives `actual` refines it. `address` says where an object is, if it can.
    pub fn admits(&self, actual: &Int, address: &impl Fn(Object) -> Option<u64>) -> bool {
        match self.resolved(actual.width(), address) {
            Lane::Nan { format, .. } => format
                .class(actual)
                .is_none_or(|class| Class::NAN.contains(class)),
            lane => {
                (lane.split(actual.width())).is_none_or(|(fixed, free)| actual & &!&free == fixed)
            }
        }
    }

    /// With the number in place of an address, if `address` knows it.
    #[must_use]
    pub fn resolved(&self, width: u32, address: &impl Fn(Object) -> Option<u64>) -> Lane {
        let (pointer, byte) = match self {
            Lane::Address(pointer) => (pointer, 0),
            Lane::AddressByte(pointer, byte) => (pointer, *byte),
            _ => return self.clone(),
        };
        address(pointer.place.object).map_or(self.clone(), |base| {
            let whole = base.wrapping_add_signed(pointer.place.offset);
            Int::new(64, whole).field(8 * byte, width).into()
        })
    }

    /// Each value that it may have, if they are few.
    fn values(&self) -> Option<Vec<Int>> {
        match self {
            Lane::Bits(bits) => Some(vec![bits.clone()]),
            Lane::Loose(loose) if loose.1.count_ones() <= MOST_ENUMERATED_BITS => {
                let (fixed, free) = &**loose;
                let mut values = vec![fixed.clone()];
                for bit in (0..free.width()).filter(|&bit| free.bit(bit)) {
                    let set = Vec::from_iter(
                        values
                            .iter()
                            .map(|value| value | &Int::power(free.width(), bit)),
                    );
                    values.extend(set);
                }
                Some(values)
            }
            _ => None,
        }
    }

    /// Lifts an operation on known values, which gives `width` bits, to lanes. It `is_total` if it
    /// never gives poison.
    pub fn lift<const N: usize>(
        width: u32,
        is_total: bool,
        operands: [&Lane; N],
        operation: impl Fn([&Int; N]) -> Lane,
    ) -> Lane {
        if let Some(known) = all(operands.map(Lane::known)) {
            return operation(known);
        }
        if operands.contains(&&Lane::Poison) {
            return Lane::Poison;
        }
        if let Some(values) = all(operands.map(Lane::values)) {
            let case = |mut number: usize| {
                operation(values.each_ref().map(|own| {
                    let value = &own[number % own.len()];
                    number /= own.len();
                    value
                }))
            };
            let cases = values.iter().map(Vec::len).product();
            return (1..cases)
                .map(case)
                .fold(case(0), |all, one| all.or(&one, width));
        }
        match operands
            .iter()
            .all(|lane| matches!(lane, Lane::Bits(_) | Lane::Opaque))
        {
            _ if !is_total => Lane::Poison,
            true => Lane::Opaque,
            false => Lane::any(width),
        }
    }

    /// Lifts an operation that only moves, copies or clears bits.
    #[must_use]
    pub fn rearranged(&self, width: u32, operation: impl Fn(&Int) -> Int) -> Lane {
        match self {
            Lane::Bits(bits) => operation(bits).into(),
            Lane::Opaque => Lane::Opaque,
            _ => (self.split(width)).map_or(Lane::Poison, |(fixed, free)| {
                Lane::loose(operation(&fixed), operation(&free))
            }),
        }
    }

    /// Cuts the bits of lanes that have the width `from` into lanes of the width `to`, as `bitcast`.
    pub fn regroup(lanes: &[Lane], from: u32, to: u32, is_big_endian: bool) -> Lanes {
        if from == to {
            return lanes.iter().cloned().collect();
        }
        let mut source = Vec::from_iter(lanes);
        if is_big_endian {
            source.reverse();
        }
        let (from, to) = (from as usize, to as usize);
        let piece = |index: usize| {
            let (start, first) = (index * to, index * to / from);
            let parts = &source[first..(start + to).div_ceil(from)];
            gathered(parts, from as u32, (start - first * from) as u32, to as u32)
        };
        let mut pieces =
            Lanes::from_iter((0..(lanes.len() * from).checked_div(to).unwrap_or(0)).map(piece));
        if is_big_endian {
            pieces.reverse();
        }
        pieces
    }
}

fn all<T, const N: usize>(options: [Option<T>; N]) -> Option<[T; N]> {
    options
        .iter()
        .all(Option::is_some)
        .then(|| options.map(|option| option.expect("none is missing")))
}

/// `width` bits from the bit `start` on, of `parts` that have `each` bits and begin with the lowest.
fn gathered(parts: &[&Lane], each: u32, start: u32, width: u32) -> Lane {
    match parts {
        [Lane::Address(pointer)] if width == 8 && start.is_multiple_of(8) => {
            return Lane::AddressByte(*pointer, start / 8);
        }
        // No target has addresses that are shorter and known by name.
        [Lane::AddressByte(pointer, 0), ..]
            if start == 0
                && width == 8 * parts.len() as u32
                && width >= 32
                && (0..)
                    .zip(parts)
                    .all(|(index, part)| **part == Lane::AddressByte(*pointer, index)) =>
        {
            return Lane::Address(*pointer);
        }
        [only] => return only.rearranged(each, |bits| bits.field(start, width)),
        _ => {}
    }
    if parts.contains(&&Lane::Opaque)
        && parts
            .iter()
            .all(|part| matches!(part, Lane::Bits(_) | Lane::Opaque))
    {
        return Lane::Opaque;
    }
    let (mut fixed, mut free) = <(num_bigint::BigUint, num_bigint::BigUint)>::default();
    for part in parts.iter().rev() {
        let Some((own_fixed, own_free)) = part.split(each) else {
            return Lane::Poison;
        };
        fixed = fixed << each | own_fixed.unsigned();
        free = free << each | own_free.unsigned();
    }
    Lane::loose(
        Int::new(width, fixed >> start),
        Int::new(width, free >> start),
    )
}
