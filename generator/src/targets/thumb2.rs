//! Armv8.1-M with MVE and its hardware loops.

use super::{Recipe, Subtarget};
use crate::feature::Feature::{HardwareLoop, TupleMemory};
use crate::options::{Choice, FRAME_POINTER, OUTLINER, SELDOM, SOMETIMES};
use crate::probes::ProbeList;
use crate::probes::Width::Fixed;
use crate::probes::{F32, GAP, I8, I16, I32, Ty};

pub(super) fn recipe() -> Recipe {
    Recipe {
        backends: &["thumb"],
        subtargets: vec![
            Subtarget::with("-mattr=+mve.fp,+fp64", &[Fixed(128)]).and_half(),
            Subtarget::with("-mcpu=cortex-m55", &[Fixed(128)]).and_half(),
        ],
        nop: Some("t2HINT 0, 14, $noreg"),
        stress: &[
            "-stress-regalloc=6",
            "-stress-regalloc=8",
            "-stress-regalloc=10",
        ],
        options: vec![
            FRAME_POINTER,
            Choice::new(SELDOM, &["-regalloc=basic"]),
            Choice::new(SOMETIMES, &["-arm-restrict-it"]),
            OUTLINER,
        ],
        has_free_features: false,
        // Those with Thumb-2.
        cpus: &[
            "cortex-a",
            "cortex-r",
            "cortex-x",
            "cortex-m3",
            "cortex-m4",
            "cortex-m5",
            "cortex-m7",
            "cortex-m8",
            "neoverse",
            "swift",
        ],
        profiles: super::arm::PROFILES,
        probes,
        clobbers: &["r4 r5 r6 r8 r10", "r0 r1 r2 r12 cc", "d8 d9 q0 q1"],
        instrumentation: &[
            r#""branch-target-enforcement""#,
            r#""target-features"="+harden-sls-retbr""#,
            r#""target-features"="+reserve-r9""#,
            r#""target-features"="+use-mipipeliner""#,
        ],
        // It belongs to a prologue.
        unprobed_intrinsics: &["llvm.arm.gnu.eabi.mcount"],
        typed_intrinsics: super::arm::TYPED,
        ..Recipe::tuned("thumb2", "thumbv8.1m.main-none-eabihf").and(&["thumb"])
    }
}

fn probes(probes: &mut ProbeList) {
    if !probes.is_legal("v4i1") {
        return;
    }
    let vector = "<4 x i32>";
    for count in [2, 4] {
        let tuple = format!("{{ {} }}", vec![vector; count].join(", "));
        let load = format!("%r = call {tuple} @llvm.arm.mve.vld{count}q.v4i32.p0(ptr %a)");
        probes.add(TupleMemory, &tuple, &["ptr"], load);
        let mut parameters = vec![vector; count];
        let (parts, pointer) = (
            ProbeList::arguments(&parameters),
            ProbeList::parameter(count),
        );
        parameters.push("ptr");
        let store =
            format!("call void @llvm.arm.mve.vst{count}q.p0.v4i32(ptr {pointer}, {parts}, i32 0)");
        probes.add(TupleMemory, "void", &parameters, store);
    }
    for element in [I8, I16, I32, F32] {
        let operations = if element.is_float() {
            ["fadd", "fmul"]
        } else {
            ["add", "mul"]
        };
        for operation in operations {
            for guarded in [false, true] {
                hardware_loop(probes, element.vector(Fixed(128)), operation, guarded);
            }
        }
    }
}

/// `%b[i] = %a[i] op %e` for `%c` elements, in `%d` iterations. A guarded loop may run none.
fn hardware_loop(probes: &mut ProbeList, vector: Ty, operation: &str, guarded: bool) {
    let (mask, lanes, name) = (vector.mask(), vector.lanes(), vector.mangled());
    let (bits, align) = (vector.element().bits(), vector.element().bits() / 8);
    let start = if guarded {
        "%start = call { i32, i1 } @llvm.test.start.loop.iterations.i32(i32 %d)
         %count = extractvalue { i32, i1 } %start, 0
         %any = extractvalue { i32, i1 } %start, 1
         br i1 %any, label %before, label %after"
    } else {
        "%count = call i32 @llvm.start.loop.iterations.i32(i32 %d)
         br label %before"
    };
    for gap in ["", GAP] {
        let body = format!(
            "{start}
             before: br label %loop
             loop: %left = phi i32 [ %count, %before ], [ %fewer, %loop ]
             %elements = phi i32 [ %c, %before ], [ %rest, %loop ]
             %from = phi ptr [ %a, %before ], [ %from.next, %loop ]
             %to = phi ptr [ %b, %before ], [ %to.next, %loop ]
             %active = call {mask} @llvm.arm.mve.vctp{bits}(i32 %elements)
             %rest = sub i32 %elements, {lanes}
             %in = call {vector} @llvm.masked.load.{name}.p0(ptr %from, i32 {align}, {mask} %active, {vector} poison)
             %out = {operation} {vector} %in, %e
             {gap}
             call void @llvm.masked.store.{name}.p0({vector} %out, ptr %to, i32 {align}, {mask} %active)
             %from.next = getelementptr {vector}, ptr %from, i32 1
             %to.next = getelementptr {vector}, ptr %to, i32 1
             %fewer = call i32 @llvm.loop.decrement.reg.i32(i32 %left, i32 1)
             %again = icmp ne i32 %fewer, 0
             br i1 %again, label %loop, label %after
             after:"
        );
        probes.add(
            HardwareLoop,
            "void",
            &["ptr", "ptr", "i32", "i32", &vector.to_string()],
            body,
        );
    }
}
