//! AMDGPU: GCN, CDNA and RDNA, in both wave sizes.

use super::{Recipe, Subtarget};
use crate::feature::Feature::{Constraint, Float, Integer, TupleMemory, Uniform, WholeWave};
use crate::options::{Choice, SELDOM};
use crate::probes::ProbeList;
use crate::probes::Width::Fixed;

fn subtarget(flags: &'static str) -> Subtarget {
    Subtarget::with(flags, &[Fixed(32)]).and_half()
}

pub(super) fn recipe() -> Recipe {
    Recipe {
        backends: &["amdgcn", "amdgpu"],
        subtargets: vec![
            subtarget("-mcpu=gfx900"),
            subtarget("-mcpu=gfx90a"),
            subtarget("-mcpu=gfx1030"),
            subtarget("-mcpu=gfx1100"),
            subtarget("-mcpu=gfx1100 -mattr=+wavefrontsize64"),
            Subtarget::new("-mcpu=gfx1200"),
        ],
        nop: Some("S_NOP 0"),
        stress: &[
            "-stress-regalloc=10",
            "-stress-regalloc=16",
            "-stress-regalloc=24",
        ],
        options: vec![
            Choice::new(SELDOM, &["-amdgpu-sched-strategy=max-ilp"]),
            Choice::new(SELDOM, &["-amdgpu-spill-sgpr-to-vgpr=0"]),
        ],
        cpus: &["gfx"],
        has_free_features: false,
        unprobed_intrinsics: &[
            "llvm.amdgcn.if",
            "llvm.amdgcn.else",
            "llvm.amdgcn.loop",
            "llvm.amdgcn.end.cf",
            "llvm.amdgcn.init.",
            "llvm.amdgcn.kill",
            "llvm.amdgcn.wqm",
            "llvm.amdgcn.softwqm",
            "llvm.amdgcn.strict.wqm",
            "llvm.amdgcn.set.inactive",
            "llvm.amdgcn.live.mask",
            "llvm.amdgcn.ps.live",
            "llvm.amdgcn.dead",
        ],
        uniform_types: &["<4 x i32>", "<8 x i32>", "ptr addrspace(8)"],
        instrumentation: &[],
        probes,
        clobbers: &[
            "s34 s35 s36 s37 s38 s39",
            "s4 s5 s6 s7 s8 s9 s10 s11 vcc",
            "v0 v1 v2 v40 v41",
        ],
        constraints: &["v"],
        // Without these, each call passes on a dozen registers that nothing reads, and releases
        // disagree on which a kernel receives.
        attributes: r#""amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-lds-kernel-id" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z""#,
        pointers: &["ptr addrspace(1)", "ptr", "ptr addrspace(3)"],
        is_per_thread: Some(|class| class.starts_with(['v', 'a'])),
        ..Recipe::tuned("amdgpu", "amdgcn-amd-amdhsa").and(&["amdgpu"])
    }
}

fn probes(probes: &mut ProbeList) {
    probes.kernel(
        "amdgpu_kernel",
        &["ptr addrspace(1)"],
        "store volatile i32 0, ptr addrspace(1) %a",
    );
    for vector in [
        "<2 x i32>",
        "<3 x i32>",
        "<4 x i32>",
        "<2 x i64>",
        "<8 x i32>",
    ] {
        let (global, constant) = ("ptr addrspace(1)", "ptr addrspace(4)");
        probes.add(
            TupleMemory,
            vector,
            &[global],
            format!("%r = load {vector}, {global} %a"),
        );
        probes.add(
            TupleMemory,
            "void",
            &[vector, global],
            format!("store {vector} %a, {global} %b"),
        );
        probes.add(
            Constraint,
            "void",
            &[vector],
            format!("call void asm sideeffect \"\", \"v\"({vector} %a)"),
        );
        probes.uniformly(|probes| {
            probes.add(
                Uniform,
                vector,
                &[constant],
                format!("%r = load {vector}, {constant} %a"),
            );
            probes.add(
                Constraint,
                "void",
                &[vector],
                format!("call void asm sideeffect \"\", \"s\"({vector} %a)"),
            );
        });
    }
    probes.add(
        Uniform,
        "i32",
        &["i32"],
        "%r = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %a)",
    );
    probes.add(
        Uniform,
        "i32",
        &["i32"],
        "%r = call i32 @llvm.amdgcn.readlane.i32(i32 %a, i32 5)",
    );
    for name in ["mbcnt.lo", "mbcnt.hi", "mul.u24.i32", "ds.bpermute"] {
        probes.intrinsic(Integer, "i32", &format!("amdgcn.{name}"), &["i32"; 2]);
    }
    for name in [
        "ubfe.i32",
        "sbfe.i32",
        "perm",
        "sad.u8",
        "lerp",
        "alignbyte",
    ] {
        probes.intrinsic(Integer, "i32", &format!("amdgcn.{name}"), &["i32"; 3]);
    }
    for name in ["rcp", "rsq", "fract", "sin", "frexp.mant"] {
        for (ty, suffix) in [("float", "f32"), ("half", "f16")] {
            probes.intrinsic(Float, ty, &format!("amdgcn.{name}.{suffix}"), &[ty]);
        }
    }
    let shift =
        "call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %all, i32 273, i32 15, i32 15, i1 false)";
    for operation in ["add", "or"] {
        let body = format!(
            "%all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %a, i32 0)
             %shifted = {shift}
             %sum = {operation} i32 %all, %shifted
             %r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum)"
        );
        probes.add(WholeWave, "i32", &["i32"], body);
    }
}
