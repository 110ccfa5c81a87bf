//! Probes of stack objects.

use super::calls::MANY_ARGUMENTS;
use super::{F64, GAP, I8, I32, I64, ProbeList, Purpose};
use crate::feature::Feature::{DynamicFrame, Frame, Lifetime};

/// Sizes and alignments in bytes. The large ones lie beyond the offset of one load, and so need a
/// scavenged or a base register.
const OBJECTS: &[(u32, u32)] = &[
    (8, 8),
    (64, 16),
    (64, 64),
    (600, 8),
    (5000, 8),
    (70_000, 16),
    // For a stack that cannot be realigned.
    (100, 4),
];
/// More than fit in a GPU's registers.
const VERY_MANY_ARGUMENTS: usize = 34;

pub(super) fn add(probes: &mut ProbeList) {
    let space = probes.profile.stack_space;
    let pointer = format!("ptr addrspace({space})");
    let allocate =
        |ty: String, align: u32| format!("%s = alloca {ty}, align {align}, addrspace({space})");
    for &(size, align) in OBJECTS {
        let object = allocate(format!("[{size} x i8]"), align);
        // Offsets are signed.
        if u64::from(size) < 1 << (probes.profile.words[0].bits() - 1) {
            probes.with_object(&object, |probes| accesses(probes, size));
        }
    }
    for ty in probes
        .vectors()
        .into_iter()
        .filter(|ty| ty.element() == I32)
    {
        let object = allocate(ty.to_string(), 16);
        probes.with_object(&object, |probes| {
            let store = format!("store volatile {ty} %a, {pointer} %s");
            probes.add(Frame, "void", &[ty], store);
        });
    }
    // With no fence, since the calling convention is what these are about.
    for count in [MANY_ARGUMENTS, VERY_MANY_ARGUMENTS] {
        let body = format!("%r = add i32 {}, 1", ProbeList::parameter(count - 1));
        probes.define(Purpose::Idiom(Frame), "i32", &vec![I32; count], body);
    }
    probes.uniformly(|probes| {
        for align in [4, 64] {
            let object = allocate("i32, i32 %a".to_owned(), align);
            probes.add(
                DynamicFrame,
                "void",
                &[I32],
                format!("{object} store volatile i32 0, {pointer} %s"),
            );
        }
    });
}

/// Of the object `%s`.
fn accesses(probes: &mut ProbeList, size: u32) {
    let space = probes.profile.stack_space;
    let pointer = format!("ptr addrspace({space})");
    let offset = size - 8;
    let last = format!("%p = getelementptr inbounds i8, {pointer} %s, i32 {offset}");
    for ty in [I8, I32, I64, F64] {
        let load = format!("{last} %r = load volatile {ty}, {pointer} %p");
        probes.add(Frame, ty, &[ty], load);
        let store = format!("{last} store volatile {ty} %a, {pointer} %p");
        probes.add(Frame, "void", &[ty], store);
    }
    let address = format!("{last} %r = ptrtoint {pointer} %p to i32");
    probes.add(Frame, I32, &[I32], address);
    let mark = |event: &str| {
        format!("call void @llvm.lifetime.{event}.p{space}(i64 {size}, {pointer} %s)")
    };
    let (start, end) = (mark("start"), mark("end"));
    let body = format!(
        "{start} store volatile i32 %a, {pointer} %s {GAP}
         %r = load volatile i32, {pointer} %s {end}"
    );
    probes.add(Lifetime, I32, &[I32], body);
}
