//! RV64GC with the vector extension, and RV32.

use super::recipe::with_statepoint_registers;
use super::{Recipe, Subtarget};
use crate::feature::Feature::{TupleMemory, Vector};
use crate::options::{Choice, FRAME_POINTER, OUTLINER, SELDOM, STACK_PROBES};
use crate::probes::ProbeList;
use crate::probes::Width::Scalable;

/// Vendors' extensions, drafts, least lengths of vectors, and the base with half of the registers.
const UNCOMBINED: &[&str] = &["x", "e", "zvl"];
/// The loops of masked atomics need their operands shifted into place.
const UNPROBED: &[&str] = &["llvm.riscv.masked.atomic", "llvm.riscv.masked.cmpxchg"];

pub(super) fn narrow_recipe() -> Recipe {
    Recipe {
        uncombined_features: UNCOMBINED,
        unprobed_intrinsics: UNPROBED,
        has_vector_lengths: true,
        ..Recipe::plain(
            "riscv32",
            "riscv32-unknown-elf",
            &["riscv32"],
            &["-mattr=+m,+a,+f,+c"],
        )
    }
}

pub(super) fn recipe() -> Recipe {
    Recipe {
        backends: &["riscv64"],
        subtargets: vec![
            Subtarget::with("-mattr=+m,+a,+f,+d,+c,+v", &[Scalable(64)]),
            Subtarget::with("-mcpu=sifive-x280", &[Scalable(128)]).and_half(),
            Subtarget::with("-mcpu=sifive-p670", &[Scalable(256)]),
            Subtarget::new("-mattr=+m,+a,+zba,+zbb,+zcmp"),
            Subtarget::new(with_statepoint_registers!(
                "-mattr=+m,+a,+f,+d -code-model=medium"
            )),
        ],
        nop: Some("FENCE 3, 3"),
        options: vec![
            FRAME_POINTER,
            Choice::new(SELDOM, &["-riscv-enable-pipeliner"]),
            OUTLINER,
        ],
        pipeliner: Some("-riscv-enable-pipeliner"),
        uncombined_features: UNCOMBINED,
        unprobed_intrinsics: UNPROBED,
        has_vector_lengths: true,
        has_stack_maps: true,
        probes,
        clobbers: &[
            "x9 x18 x19 x20 x21 x22",
            "x5 x6 x10 x11 x12",
            "f8 f9 f10 v8 v9",
        ],
        instrumentation: &[
            r#""patchable-function-entry"="2""#,
            "minsize",
            STACK_PROBES,
            r#""target-features"="+reserve-x9,+reserve-x28""#,
        ],
        ..Recipe::tuned("riscv64", "riscv64-unknown-linux-gnu")
    }
}

/// Segment loads and stores, as LLVM 20 and later spell them, parts of register groups, and
/// rounding modes.
fn probes(probes: &mut ProbeList) {
    if !probes.is_legal("nxv1i64") {
        return;
    }
    let vector = "<vscale x 2 x i32>";
    for mode in [0, 2] {
        let average = format!(
            "%r = call {vector} @llvm.riscv.vaadd.nxv2i32.nxv2i32.i64({vector} poison, {vector} %a, {vector} %b, i64 {mode}, i64 %c)"
        );
        probes.add_apart(Vector, vector, &[vector, vector, "i64"], average);
    }
    for (bytes, count) in [(8, 2), (8, 3), (8, 4), (16, 2)] {
        let tuple = format!("target(\"riscv.vector.tuple\", <vscale x {bytes} x i8>, {count})");
        let (part, name) = (
            format!("<vscale x {bytes} x i8>"),
            format!("triscv.vector.tuple_nxv{bytes}i8_{count}t"),
        );
        let load = format!(
            "%r = call {tuple} @llvm.riscv.vlseg{count}.{name}.p0.i64({tuple} poison, ptr %a, i64 %b, i64 3)"
        );
        probes.add_apart(TupleMemory, &tuple, &["ptr", "i64"], load);
        let store = format!(
            "call void @llvm.riscv.vsseg{count}.{name}.p0.i64({tuple} %a, ptr %b, i64 %c, i64 3)"
        );
        probes.add_apart(TupleMemory, "void", &[&tuple, "ptr", "i64"], store);
        for index in 0..count {
            let insert = format!(
                "%r = call {tuple} @llvm.riscv.tuple.insert.{name}.nxv{bytes}i8({tuple} %a, {part} %b, i32 {index})"
            );
            probes.add_apart(TupleMemory, &tuple, &[&tuple, &part], insert);
        }
    }
    for (whole, part) in [(4, 2), (8, 2), (8, 4)] {
        let (group, member) = (
            format!("<vscale x {whole} x i32>"),
            format!("<vscale x {part} x i32>"),
        );
        for start in (0..whole).step_by(part) {
            let insert = format!(
                "%r = call {group} @llvm.vector.insert.nxv{whole}i32.nxv{part}i32({group} %a, {member} %b, i64 {start})"
            );
            probes.add(TupleMemory, &group, &[&group, &member], insert);
        }
        probes.add(
            TupleMemory,
            &group,
            &["ptr"],
            format!("%r = load {group}, ptr %a"),
        );
        probes.add(
            TupleMemory,
            "void",
            &[&group, "ptr"],
            format!("store {group} %a, ptr %b"),
        );
    }
}
