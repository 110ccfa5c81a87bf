//! Probes that load and store.

use super::{F32, F64, I8, I16, I32, I64, ProbeList, Ty};
use crate::feature::Feature::{Atomic, Constant, Memory};

pub(super) fn add(probes: &mut ProbeList) {
    let pointers = probes.profile.pointers;
    for pointer in pointers {
        for ty in [I8, I16, I32, I64, F32, F64] {
            accesses(probes, pointer, ty);
        }
        for ty in probes.profile.words {
            atomics(probes, pointer, ty);
        }
        for ty in probes.floats() {
            for operation in ["fadd", "fmax", "xchg"] {
                let body = format!("%r = atomicrmw {operation} {pointer} %a, {ty} %b monotonic");
                probes.add(Atomic, ty, &[pointer, &*ty.to_string()], body);
            }
        }
        let integer = probes.profile.words[1];
        probes.add(
            Memory,
            pointer,
            &[integer],
            format!("%r = inttoptr {integer} %a to {pointer}"),
        );
    }
    let pointer = pointers[0];
    for ty in probes
        .vectors()
        .into_iter()
        .filter(|ty| ty.bits() == I32.bits())
    {
        accesses(probes, pointer, ty);
    }
    for ty in [I8, I16] {
        for extension in ["sext", "zext"] {
            let body = format!("%t = load {ty}, {pointer} %a %r = {extension} {ty} %t to i32");
            probes.add(Memory, I32, &[pointer], body);
        }
    }
    for ty in [I32, I64, F32, F64].into_iter().chain(probes.vectors()) {
        folded(probes, pointer, ty);
    }
    let address = format!("%r = getelementptr i64, {pointer} @data, i32 3");
    probes.add(Constant, pointer, &["i32"], address);
    probes.add(
        Memory,
        I32,
        &["i32"],
        format!("%r = load i32, {pointer} @data"),
    );
    probes.add(Atomic, "void", &["i32"], "fence seq_cst");
}

fn accesses(probes: &mut ProbeList, pointer: &str, ty: Ty) {
    let name = ty.to_string();
    // Neighbouring elements, so that two accesses can be paired, and one by a variable.
    for index in ["0", "1", "%b"] {
        let address = format!("%p = getelementptr inbounds {ty}, {pointer} %a, i32 {index}");
        probes.add(
            Memory,
            ty,
            &[pointer, "i32"],
            format!("{address} %r = load {ty}, {pointer} %p"),
        );
        probes.add(
            Memory,
            "void",
            &[pointer, "i32", &name],
            format!("{address} store {ty} %c, {pointer} %p"),
        );
    }
    if ty.bits() >= I32.bits() {
        let next = format!("%r = getelementptr inbounds {ty}, {pointer} %a, i32 1");
        probes.add(
            Memory,
            pointer,
            &[pointer, &name],
            format!("store {ty} %b, {pointer} %a {next}"),
        );
        let both = format!("{next} store {ty} %b, {pointer} %a store {ty} %c, {pointer} %r");
        probes.add(Memory, "void", &[pointer, &name, &name], both);
    }
}

/// An operation with one operand in memory, and one that updates memory.
fn folded(probes: &mut ProbeList, pointer: &str, ty: Ty) {
    let name = ty.to_string();
    let operations: &[&str] = match (ty.is_float(), ty.is_vector()) {
        (true, _) => &["fadd"],
        (false, true) => &["add"],
        (false, false) => &["add", "xor"],
    };
    for operation in operations {
        let compute = format!("%t = load {ty}, {pointer} %a %r = {operation} {ty} %t, %b");
        probes.add(Memory, ty, &[pointer, &name], &compute);
        if !ty.is_vector() && !ty.is_float() {
            probes.add(
                Memory,
                "void",
                &[pointer, &name],
                format!("{compute} store {ty} %r, {pointer} %a"),
            );
        }
    }
}

fn atomics(probes: &mut ProbeList, pointer: &str, ty: Ty) {
    let (name, align) = (ty.to_string(), ty.bits() / 8);
    for operation in ["add", "xchg", "umax"] {
        let body = format!("%r = atomicrmw {operation} {pointer} %a, {ty} %b monotonic");
        probes.add(Atomic, ty, &[pointer, &name], body);
    }
    let exchange = format!(
        "%t = cmpxchg {pointer} %a, {ty} %b, {ty} %c seq_cst seq_cst
         %r = extractvalue {{ {ty}, i1 }} %t, 0"
    );
    probes.add(Atomic, ty, &[pointer, &name, &name], exchange);
    probes.add(
        Atomic,
        ty,
        &[pointer],
        format!("%r = load atomic {ty}, {pointer} %a acquire, align {align}"),
    );
}
