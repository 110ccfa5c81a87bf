//! x86-64, with SSE2, AVX2 and AVX-512.

use super::recipe::with_statepoint_registers;
use super::{Recipe, Subtarget};
use crate::feature::Feature::{Float, Memory, Select, TargetSpecific};
use crate::options::{Choice, FRAME_POINTER, OUTLINER, SELDOM, SOMETIMES, STACK_PROBES};
use crate::probes::Width::Fixed;
use crate::probes::{GAP, ProbeList};

pub(super) fn recipe() -> Recipe {
    Recipe {
        backends: &["x86-64"],
        subtargets: vec![
            Subtarget::with("-mcpu=x86-64-v3", &[Fixed(256)]),
            Subtarget::with("-mcpu=x86-64", &[Fixed(128)]),
            Subtarget::with("-mcpu=x86-64-v4", &[Fixed(512)]),
            Subtarget::new("-mcpu=sapphirerapids"),
            Subtarget::new(with_statepoint_registers!("-mcpu=znver3")),
        ],
        nop: Some("PAUSE"),
        long_double: Some("x86_fp80"),
        stress: &[
            "-stress-regalloc=4",
            "-stress-regalloc=5",
            "-stress-regalloc=8",
        ],
        options: vec![
            FRAME_POINTER,
            Choice::new(SELDOM, &["-regalloc=basic"]),
            Choice::new(SOMETIMES, &["-x86-early-ifcvt"]),
            Choice::new(SELDOM, &["-enable-post-misched", "-post-RA-scheduler"]),
            Choice::new(SELDOM, &["-x86-seses-enable-without-lvi-cfi"]),
            OUTLINER,
        ],
        unprobed_intrinsics: &[
            "llvm.x86.seh.",
            "llvm.x86.flags.",
            // These multiply tiles that they name by number, and the numbers must differ.
            "llvm.x86.tcmm",
            "llvm.x86.tconjtcmm",
            "llvm.x86.tdp",
            "llvm.x86.tmmult",
            "llvm.x86.ttcmm",
            "llvm.x86.ttdp",
            "llvm.x86.ttmmult",
        ],
        flag_outputs: &["={@ccz},r,~{flags}", "={@ccl},r,~{flags}"],
        has_stack_maps: true,
        // A tile's shape is found by its definition. The x87 stack is only kept for x87 instructions,
        // and never holds an undefined value.
        confined_classes: &["tile", "rfp"],
        function_info_keys: &["amxProgModel"],
        probes,
        clobbers: &[
            "rbx r12 r13 r14 r15",
            "rax rcx rdx rsi rdi flags",
            "xmm0 xmm1 xmm2 xmm3",
        ],
        partial_writes: &[
            ["gr32", "sub_8bit", "gr8"],
            ["gr32", "sub_16bit", "gr16"],
            ["gr64", "sub_8bit", "gr8"],
            ["gr64", "sub_16bit", "gr16"],
        ],
        instrumentation: &[
            r#""patchable-function-entry"="2""#,
            r#""function-instrument"="xray-always""#,
            r#""fentry-call"="true""#,
            "fn_ret_thunk_extern",
            "speculative_load_hardening",
            // Not `+lvi-cfi`, whose thunks need instruction selection to run.
            r#""target-features"="+lvi-load-hardening""#,
            STACK_PROBES,
        ],
        ..Recipe::tuned("x86_64", "x86_64-unknown-linux-gnu").and(&["amd64"])
    }
}

/// Shapes that only this target's passes look for.
fn probes(probes: &mut ProbeList) {
    let conditional_load =
        "%t = icmp slt i32 %b, %c %x = load i32, ptr %a %r = select i1 %t, i32 %x, i32 %b";
    probes.add(Select, "i32", &["ptr", "i32", "i32"], conditional_load);
    let two_addresses =
        "%p = getelementptr i32, ptr %a, i64 %b %r = getelementptr i32, ptr %p, i64 1
         %q = getelementptr i32, ptr %p, i64 2 store ptr %q, ptr %a";
    probes.add(Memory, "ptr", &["ptr", "i64"], two_addresses);

    // `x86-avoid-sfb`
    let blocked = "store i32 %c, ptr %a %x = load <4 x i32>, ptr %a, align 4 store <4 x i32> %x, ptr %b, align 4";
    probes.add(TargetSpecific, "void", &["ptr", "ptr", "i32"], blocked);
    x87(probes);
    if probes.is_legal("v16i1") {
        // `x86-domain-reassignment`
        let masks = "%x = load i16, ptr %a %y = lshr i16 %x, 2 %z = and i16 %x, %y %m = bitcast i16 %z to <16 x i1>
             %r = select <16 x i1> %m, <16 x i32> %b, <16 x i32> %c";
        probes.add(
            TargetSpecific,
            "<16 x i32>",
            &["ptr", "<16 x i32>", "<16 x i32>"],
            masks,
        );
    }
    if probes.is_legal("x86amx") {
        tiles(probes);
    }
}

/// Each loads its own values, and keeps them on the x87 stack across other steps.
pub(super) fn x87(probes: &mut ProbeList) {
    for operation in ["fadd", "fsub", "fmul", "fdiv"] {
        let operands = [
            (Float, "%y = load volatile x86_fp80, ptr %a"),
            (TargetSpecific, "%y = sitofp i32 %b to x86_fp80"),
        ];
        for (feature, operand) in operands {
            let body = format!(
                "%x = load volatile x86_fp80, ptr %a {operand} {GAP}
                 %z = {operation} x86_fp80 %x, %y %w = {operation} x86_fp80 %z, %x
                 store x86_fp80 %w, ptr %a %t = fcmp olt x86_fp80 %z, %y %r = zext i1 %t to i32"
            );
            probes.add(feature, "i32", &["ptr", "i32"], body);
        }
    }
}

fn tiles(probes: &mut ProbeList) {
    let load = |name: &str| {
        format!(
            "%{name} = call x86_amx @llvm.x86.tileloadd64.internal(i16 8, i16 32, ptr %a, i64 64)\n"
        )
    };
    let body = ["x", "y", "z"].map(load).concat()
        + "%p = call x86_amx @llvm.x86.tdpbssd.internal(i16 8, i16 32, i16 32, x86_amx %x, x86_amx %y, x86_amx %z)
           call void @llvm.x86.tilestored64.internal(i16 8, i16 32, ptr %a, i64 64, x86_amx %p)
           call void @llvm.x86.tilestored64.internal(i16 8, i16 32, ptr %b, i64 64, x86_amx %x)";
    probes.add(TargetSpecific, "void", &["ptr"; 2], body);
}
