//! Memory. What the function has not written comes from outside, and is chosen on the first read,
//! as a value of the type that is read.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use smallvec::smallvec;

use super::machine::{Machine, required};
use super::{Evaluated, Lane, Lanes, Object, Place, Pointer, Program, Stop, unsupported};
use crate::{Attributes, Int, Item, Layout, Type, Value, Variable};

/// The addresses that pointers from outside have. Every machine can have memory there.
pub const ARENA: Range<u64> = 0x6000_0000..0x6400_0000;
/// What a declaration such as `[0 x i32]` is taken to have.
const UNKNOWN_SIZE: u64 = 1 << 12;
/// A real stack has room for this.
const MOST_STACK_BYTES: u64 = 1 << 21;

pub(super) fn is_in_arena(address: &Int) -> bool {
    address
        .to_u64()
        .is_some_and(|address| ARENA.contains(&address))
}

struct Allocation {
    size: u64,
    is_alive: bool,
}

#[derive(Default)]
pub(super) struct Memory {
    written: BTreeMap<Place, Lane>,
    /// Those of the written bytes whose free bits are the padding of a stored value.
    padded: HashSet<Place>,
    stack: Vec<Allocation>,
    /// The bytes that each variable is defined with, once it has been read.
    initializers: HashMap<usize, Vec<Lane>>,
}

impl Memory {
    pub(super) fn allocate(&mut self, size: u64, alignment: u64, is_alive: bool) -> Lane {
        self.stack.push(Allocation { size, is_alive });
        Lane::Address(Pointer::to(
            Object::Stack(self.stack.len() - 1),
            alignment.max(1),
        ))
    }

    pub(super) fn has_room(&self) -> bool {
        self.stack
            .iter()
            .fold(0u64, |sum, one| sum.saturating_add(one.size))
            <= MOST_STACK_BYTES
    }

    pub(super) fn stack_depth(&self) -> usize {
        self.stack.len()
    }

    pub(super) fn unwind_to(&mut self, depth: usize) {
        self.stack
            .iter_mut()
            .skip(depth)
            .for_each(|one| one.is_alive = false);
    }

    /// Starts or ends the lifetime of an `alloca`, either of which loses what it holds.
    pub(super) fn set_alive(&mut self, index: usize, is_alive: bool) {
        self.stack[index].is_alive = is_alive;
        self.written
            .retain(|place, _| place.object != Object::Stack(index));
    }

    /// The value of the `bytes` from `start` on, which are as many as a store of `ty` writes.
    fn value(&self, layout: &Layout, ty: &Type, start: Place, bytes: &[Lane]) -> Lanes {
        let (count, width) = (layout.lanes(ty) as usize, layout.width(ty));
        if width == 0 {
            let member = |(member, offset)| {
                let own = &bytes[offset..][..layout.store_size(member) as usize];
                self.value(layout, member, start.plus(offset as i64), own)
            };
            return members(layout, ty).flat_map(member).collect();
        }
        let Some(offset) = padded_byte(layout, ty) else {
            return Lane::regroup(bytes, 8, width, layout.is_big_endian);
        };
        let mut bits = Lane::regroup(bytes, 8, 1, layout.is_big_endian);
        let used = count * width as usize;
        let padding = match layout.is_big_endian {
            true => 0..bits.len() - used,
            false => used..bits.len(),
        };
        // Only a store of the same type defines such a value, and LLVM counts on the zeros it writes.
        // Other free bits, as of a NaN, need not be those.
        let is_foreign =
            bytes[offset].known().is_none() && self.may_lack_padding(start.plus(offset as i64));
        let is_set = (bits.drain(padding)).any(|bit| bit == true.into() || bit == Lane::Opaque);
        match is_foreign || is_set {
            true => smallvec![Lane::Poison; count],
            false => Lane::regroup(&bits, 1, width, layout.is_big_endian),
        }
    }

    fn mark_padding(&mut self, layout: &Layout, ty: &Type, start: Place) {
        (self.padded).extend(padded_byte(layout, ty).map(|offset| start.plus(offset as i64)));
        for (member, offset) in members(layout, ty) {
            self.mark_padding(layout, member, start.plus(offset as i64));
        }
    }

    fn may_lack_padding(&self, place: Place) -> bool {
        match self.written.contains_key(&place) {
            true => !self.padded.contains(&place),
            false => matches!(place.object, Object::Stack(_)),
        }
    }

    pub(super) fn into_writes(mut self) -> BTreeMap<Place, Lane> {
        self.written
            .retain(|place, _| !matches!(place.object, Object::Stack(_)));
        self.written
    }
}

impl Program<'_> {
    pub fn variable(&self, object: Object) -> Option<&Variable> {
        match object {
            Object::Global(index) if let Item::Variable(variable) = &self.module.items[index] => {
                Some(variable)
            }
            _ => None,
        }
    }

    /// The offsets that an object outside the stack has bytes at.
    pub fn extent(&self, object: Object) -> Range<i64> {
        match self.variable(object) {
            Some(variable) => match self.semantics.layout.size(&variable.ty) {
                0 if variable.initializer.is_none() => 0..UNKNOWN_SIZE as i64,
                size => 0..size.try_into().unwrap_or(i64::MAX),
            },
            None if object == Object::Arena => ARENA.start as i64..ARENA.end as i64,
            None => 0..0,
        }
    }

    pub(super) fn alignment(&self, index: usize) -> u64 {
        self.variable(Object::Global(index)).map_or(1, |variable| {
            let natural = || self.semantics.layout.alignment(&variable.ty);
            variable
                .suffix
                .number("align")
                .unwrap_or_else(natural)
                .max(1)
        })
    }
}

/// The bytes of a value in memory. Padding is `pad`.
pub fn encode(layout: &Layout, ty: &Type, lanes: &[Lane], pad: &impl Fn(u32) -> Lane) -> Vec<Lane> {
    let (size, width) = (layout.store_size(ty) as usize, layout.width(ty));
    if width == 0 {
        let (mut bytes, mut rest) = (vec![pad(8); size], lanes);
        for (member, offset) in members(layout, ty) {
            let own = rest
                .split_off(..layout.lanes(member) as usize)
                .unwrap_or_default();
            let own = encode(layout, member, own, pad);
            bytes.splice(offset..offset + own.len(), own);
        }
        return bytes;
    }
    let spare = 8 * size - lanes.len() * width as usize;
    if spare == 0 {
        return Lane::regroup(lanes, width, 8, layout.is_big_endian).into_vec();
    }
    let mut bits = Lane::regroup(lanes, width, 1, layout.is_big_endian);
    bits.insert_many(
        if layout.is_big_endian { 0 } else { bits.len() },
        vec![pad(1); spare],
    );
    Lane::regroup(&bits, 1, 8, layout.is_big_endian).into_vec()
}

/// Which byte a number or a vector does not fill, if there is one.
fn padded_byte(layout: &Layout, ty: &Type) -> Option<usize> {
    let bits = layout.lanes(ty) * u64::from(layout.width(ty));
    let place = if layout.is_big_endian { 0 } else { bits / 8 };
    (!bits.is_multiple_of(8)).then_some(place as usize)
}

/// Each field or element, with its offset.
fn members<'a>(layout: &'a Layout, ty: &'a Type) -> impl Iterator<Item = (&'a Type, usize)> {
    let count = match ty {
        Type::Array(length, element) if layout.size(element) > 0 => *length,
        Type::Struct { fields, .. } => fields.len() as u64,
        _ => 0,
    };
    (0..count).filter_map(move |index| Some((ty.member(index)?, layout.offset(ty, index) as usize)))
}

fn zero(width: u32) -> Lane {
    Int::zero(width).into()
}

impl Machine<'_, '_> {
    /// The offsets of an object, whether or not it is alive.
    pub(super) fn extent(&self, object: Object) -> Range<i64> {
        match object {
            Object::Stack(index) => 0..self.memory.stack[index].size as i64,
            _ => self.program.extent(object),
        }
    }

    /// Where an access of `size` bytes goes.
    fn place(&mut self, address: &Lane, size: u64, alignment: u64) -> Evaluated<Place> {
        self.spend(size)?;
        let pointer = match address {
            Lane::Address(pointer) => *pointer,
            _ => {
                let address =
                    required(Some(address), "an access at an undefined address")?.to_u64();
                Pointer::to(Object::Arena, 1 << 32).plus(address.unwrap_or(0) as i64)
            }
        };
        let (place, extent) = (pointer.place, self.extent(pointer.place.object));
        if place.offset < extent.start || place.offset.saturating_add(size as i64) > extent.end {
            return Err(Stop::Undefined("an access outside any object"));
        }
        if alignment > pointer.alignment || !(place.offset as u64).is_multiple_of(alignment.max(1))
        {
            return Err(Stop::Undefined("an access is not aligned as it says"));
        }
        match place.object {
            Object::Stack(index) if !self.memory.stack[index].is_alive => {
                Err(Stop::Undefined("an access to a dead object"))
            }
            _ => Ok(place),
        }
    }

    /// `name` is that of the result, which tells whether it is called.
    pub(super) fn load(
        &mut self,
        ty: &Type,
        address: &Lane,
        alignment: u64,
        name: Option<&str>,
    ) -> Evaluated<Lanes> {
        let (start, bytes) = self.read(ty, address, alignment, name)?;
        Ok(self.memory.value(self.layout(), ty, start, &bytes))
    }

    /// With the place of the first byte.
    fn read(
        &mut self,
        ty: &Type,
        address: &Lane,
        alignment: u64,
        name: Option<&str>,
    ) -> Evaluated<(Place, Vec<Lane>)> {
        let size = self.layout().store_size(ty);
        let start = self.place(address, size, alignment)?;
        let (mut bytes, mut chosen) = (Vec::with_capacity(size as usize), None);
        for index in 0..size as usize {
            let place = start.plus(index as i64);
            let known = self
                .memory
                .written
                .get(&place)
                .or_else(|| self.input.memory.get(&place));
            if let Some(byte) = known {
                bytes.push(byte.clone());
                continue;
            }
            if let Some(fixed) = self.fixed_byte(place)? {
                bytes.push(fixed);
                continue;
            }
            let byte = match self
                .chooser
                .keeps_initializers
                .then(|| self.initial_byte(place))
                .transpose()?
                .flatten()
            {
                Some(byte @ (Lane::Bits(_) | Lane::AddressByte(..))) => byte,
                _ => {
                    if chosen.is_none() {
                        let value = self.choose(ty, name, &Attributes::default())?;
                        chosen = Some(encode(self.layout(), ty, &value, &zero));
                    }
                    chosen
                        .as_ref()
                        .map_or(Lane::Poison, |chosen| chosen[index].clone())
                }
            };
            self.input.memory.insert(place, byte.clone());
            bytes.push(byte);
        }
        Ok((start, bytes))
    }

    /// A byte that has not been written and that no input can change.
    fn fixed_byte(&mut self, place: Place) -> Evaluated<Option<Lane>> {
        match self.program.variable(place.object) {
            Some(variable) if variable.is_constant => self.initial_byte(place),
            _ => Ok(matches!(place.object, Object::Stack(_)).then(|| Lane::any(8))),
        }
    }

    fn initial_byte(&mut self, place: Place) -> Evaluated<Option<Lane>> {
        let Object::Global(index) = place.object else {
            return Ok(None);
        };
        let Item::Variable(Variable {
            initializer: Some(value),
            ..
        }) = &self.program.module.items[index]
        else {
            return Ok(None);
        };
        if value.value == Value::Zero {
            return Ok(Some(zero(8)));
        }
        if !self.memory.initializers.contains_key(&index) {
            self.spend(self.layout().store_size(&value.ty))?;
            let lanes = self.operand(value)?;
            self.memory
                .initializers
                .insert(index, encode(self.layout(), &value.ty, &lanes, &Lane::any));
        }
        let byte = self.memory.initializers[&index].get(place.offset as usize);
        Ok(Some(byte.cloned().unwrap_or_else(|| Lane::any(8))))
    }

    pub(super) fn store(
        &mut self,
        ty: &Type,
        lanes: &[Lane],
        address: &Lane,
        alignment: u64,
    ) -> Evaluated<()> {
        let (layout, size) = (self.layout(), self.layout().store_size(ty));
        self.spend(size)?;
        let start = self.write(encode(layout, ty, lanes, &Lane::any), address, alignment)?;
        self.memory.mark_padding(layout, ty, start);
        Ok(())
    }

    /// Returns the place of the first byte.
    pub(super) fn write(
        &mut self,
        bytes: Vec<Lane>,
        address: &Lane,
        alignment: u64,
    ) -> Evaluated<Place> {
        let start = self.place(address, bytes.len() as u64, alignment)?;
        if self
            .program
            .variable(start.object)
            .is_some_and(|variable| variable.is_constant)
        {
            return Err(Stop::Undefined("a store to a constant"));
        }
        for (place, byte) in (0..).map(|index| start.plus(index)).zip(bytes) {
            self.memory.padded.remove(&place);
            self.memory.written.insert(place, byte);
        }
        Ok(start)
    }

    pub(super) fn read_bytes(&mut self, address: &Lane, size: u64) -> Evaluated<Vec<Lane>> {
        match size {
            0 => Ok(Vec::new()),
            _ => Ok(self
                .read(&Type::Array(size, Type::Int(8).into()), address, 1, None)?
                .1),
        }
    }

    pub(super) fn copy(&mut self, to: &Lane, from: &Lane, size: u64) -> Evaluated<()> {
        let bytes = self.read_bytes(from, size)?;
        if size > 0 {
            self.write(bytes, to, 1)?;
        }
        Ok(())
    }

    /// `address` moved by `distance` bytes.
    pub(super) fn displaced(&self, address: &Lane, distance: i64) -> Evaluated<Lane> {
        Ok(match address {
            Lane::Address(pointer) => Lane::Address(pointer.plus(distance)),
            Lane::Bits(bits) => (bits + &Int::wrapping(bits.width(), distance)).into(),
            Lane::Opaque => return unsupported("an address from a target's intrinsic"),
            _ => Lane::Poison,
        })
    }
}
