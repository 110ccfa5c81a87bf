//! ProbeList of stack objects.

use super::calls::MANY_ARGUMENTS;
use super::{F64, GAP, I8, I32, I64, ProbeList};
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
        let last = format!(
            "{object} %p = getelementptr inbounds i8, {pointer} %s, i32 {}",
            size - 8
        );
        for ty in [I8, I32, I64, F64] {
            probes.add(
                Frame,
                ty,
                &[ty],
                format!("{last} %r = load volatile {ty}, {pointer} %p"),
            );
            probes.add(
                Frame,
                "void",
                &[ty],
                format!("{last} store volatile {ty} %a, {pointer} %p"),
            );
        }
        probes.add(
            Frame,
            I32,
            &[I32],
            format!("{last} %r = ptrtoint {pointer} %p to i32"),
        );
        let mark = |event: &str| {
            format!("call void @llvm.lifetime.{event}.p{space}(i64 {size}, {pointer} %s)")
        };
        let (start, end) = (mark("start"), mark("end"));
        let body = format!(
            "{object} {start} store volatile i32 %a, {pointer} %s {GAP}
             %r = load volatile i32, {pointer} %s {end}"
        );
        probes.add(Lifetime, I32, &[I32], body);
    }
    for ty in probes
        .vectors()
        .into_iter()
        .filter(|ty| ty.element() == I32)
    {
        let object = allocate(ty.to_string(), 16);
        probes.add(
            Frame,
            "void",
            &[ty],
            format!("{object} store volatile {ty} %a, {pointer} %s"),
        );
    }
    for count in [MANY_ARGUMENTS, VERY_MANY_ARGUMENTS] {
        probes.add(
            Frame,
            I32,
            &vec![I32; count],
            format!("%r = add i32 {}, 1", ProbeList::parameter(count - 1)),
        );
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
