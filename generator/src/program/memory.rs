//! Steps that load and store, always within `%memory` or within what they have put on the stack.

use super::Program;
use super::arithmetic::shuffle;
use super::writer::Writer;
use crate::probes::Width::Fixed;
use crate::probes::{I32, Ty};

/// Some lie beyond the offset that one load can have.
const LOCAL_BYTES: &[usize] = &[32, 64, 608, 4992];

fn alignment(ty: Ty) -> usize {
    ty.bits() as usize / 8
}

fn size(ty: Ty) -> usize {
    alignment(ty) * ty.lanes() as usize
}

pub(super) fn at(writer: &mut Writer<'_>, base: &str, offset: impl std::fmt::Display) -> String {
    writer.temporary(format!(
        "getelementptr inbounds i8, ptr {base}, i32 {offset}"
    ))
}

fn fixed_address(writer: &mut Writer<'_>, ty: Ty) -> String {
    let places = (Program::INPUT_BYTES - size(ty)) / alignment(ty) + 1;
    let offset = writer.dice.below(places) * alignment(ty);
    at(writer, "%memory", offset)
}

fn address(writer: &mut Writer<'_>, ty: Ty) -> String {
    if writer.dice.chance(0.5) {
        return fixed_address(writer, ty);
    }
    let (any, mask) = (writer.operand(I32), Program::INPUT_BYTES - size(ty));
    let offset = writer.temporary(format!("and i32 {any}, {mask}"));
    at(writer, "%memory", offset)
}

/// Room that no other step stores to, until the output is full.
pub(super) fn output(writer: &mut Writer<'_>, bytes: usize, alignment: usize) -> String {
    let mut offset = writer.stored.next_multiple_of(alignment);
    if offset + bytes > Program::OUTPUT_BYTES {
        offset = 0;
    }
    writer.stored = offset + bytes;
    at(writer, "%memory", Program::INPUT_BYTES + offset)
}

fn read(ty: Ty, address: &str) -> String {
    format!("load {ty}, ptr {address}, align {}", alignment(ty))
}

fn write(writer: &mut Writer<'_>, value: &str, ty: Ty, address: &str) {
    let mut value = value.to_owned();
    // Which of two NaNs an operation passes on depends on the order of its operands.
    if ty.is_float() {
        let is_nan = writer.temporary(format!("fcmp uno {ty} {value}, 0.0"));
        value = writer.temporary(format!("select i1 {is_nan}, {ty} 1.0, {ty} {value}"));
    }
    if !writer.omits() {
        let align = alignment(ty);
        writer.line(format!("store {ty} {value}, ptr {address}, align {align}"));
    }
}

pub(super) fn observe(writer: &mut Writer<'_>, value: &str, ty: Ty) {
    let address = output(writer, size(ty), alignment(ty));
    write(writer, value, ty, &address);
}

/// Needs no operand.
pub(super) fn fixed_load(writer: &mut Writer<'_>, ty: Ty) -> String {
    // Random bits would make floats so far apart that a sum shows only one of them.
    let loaded = if ty.is_float() { I32 } else { ty };
    let address = fixed_address(writer, loaded);
    let value = writer.temporary(read(loaded, &address));
    match ty.is_float() {
        true => writer.temporary(format!("sitofp i32 {value} to {ty}")),
        false => value,
    }
}

pub(super) fn volatile_load(writer: &mut Writer<'_>, ty: Ty) -> String {
    let address = fixed_address(writer, ty);
    writer.temporary(read(ty, &address).replacen("load", "load volatile", 1))
}

pub(super) fn load(writer: &mut Writer<'_>) {
    let ty = writer.any_type();
    let address = address(writer, ty);
    writer.define(ty, read(ty, &address));
}

pub(super) fn store(writer: &mut Writer<'_>) {
    let ty = writer.any_type();
    let (value, address) = (writer.operand(ty), address(writer, ty));
    write(writer, &value, ty, &address);
}

/// Targets load and store interleaved vectors as tuples of registers.
pub(super) fn interleave(writer: &mut Writer<'_>) {
    const BITS: u32 = 128;
    let Some(ty) = writer.ty(|ty| ty.bits() * ty.lanes() == BITS) else {
        return;
    };
    let (lanes, count) = (ty.lanes() as usize, writer.choose(&[2, 2, 4]));
    let wide = ty.element().vector(Fixed(BITS * count as u32));
    let address = fixed_address(writer, wide);
    if count > 2 || writer.dice.chance(0.5) {
        let all = writer.temporary(read(wide, &address));
        for first in 0..count {
            let sources = (0..lanes).map(|lane| first + lane * count);
            writer.define(ty, shuffle(wide, &all, "poison", sources));
        }
    } else {
        let (one, other) = (writer.operand(ty), writer.operand(ty));
        let sources = (0..2 * lanes).map(|lane| lane / 2 + lane % 2 * lanes);
        let both = writer.temporary(shuffle(ty, &one, &other, sources));
        write(writer, &both, wide, &address);
    }
}

/// Keeps a value on the stack for a few steps.
pub(super) fn local(writer: &mut Writer<'_>) {
    let (ty, object) = (writer.any_type(), writer.name());
    let (bytes, align) = (writer.choose(LOCAL_BYTES), writer.choose(&[8, 16, 64]));
    writer.allocas += &format!("  {object} = alloca [{bytes} x i8], align {align}\n");
    let (value, address) = (writer.operand(ty), at(writer, &object, bytes - size(ty)));
    let place = format!("ptr {address}, align {}", alignment(ty));
    writer.line(format!("store volatile {ty} {value}, {place}"));
    super::control::nested(writer);
    writer.define(ty, format!("load volatile {ty}, {place}"));
}
