//! AArch64, with Neon and SVE.

use super::recipe::with_statepoint_registers;
use super::{Recipe, Subtarget};
use crate::feature::Feature::{Float, TargetSpecific, TupleMemory};
use crate::options::{Choice, FRAME_POINTER, OFTEN, OUTLINER, SELDOM, STACK_PROBES};
use crate::probes::ProbeList;
use crate::probes::Width::{Fixed, Scalable};
use crate::probes::{GAP, I8, I32};

pub(super) fn recipe() -> Recipe {
    Recipe {
        backends: &["aarch64"],
        subtargets: vec![
            Subtarget::with("", &[Fixed(128)]),
            Subtarget::with("-mcpu=cortex-a57", &[Fixed(64)]),
            Subtarget::with("-mcpu=neoverse-v1", &[Scalable(128)]).and_half(),
            Subtarget::new(with_statepoint_registers!(
                "-mcpu=cortex-a53 -mattr=+fix-cortex-a53-835769"
            )),
        ],
        nop: Some("HINT 0"),
        options: vec![
            FRAME_POINTER,
            Choice::new(OFTEN, &["-aarch64-enable-subreg-liveness-tracking"]),
            Choice::new(SELDOM, &["-regalloc=basic"]),
            Choice::new(SELDOM, &["-aarch64-enable-pipeliner"]),
            OUTLINER,
            Choice::new(SELDOM, &["-misched=ilpmax", "-misched=ilpmin"]),
            Choice::new(SELDOM, &["-aarch64-redzone", "-aarch64-stress-ccmp"]),
            // Branches out of reach, which would otherwise take 32 KiB of code.
            Choice::new(
                SELDOM,
                &["-aarch64-tbz-offset-bits=4", "-aarch64-bcc-offset-bits=4"],
            ),
        ],
        pipeliner: Some("-aarch64-enable-pipeliner"),
        modes: &["-force-streaming"],
        modal_intrinsics: &["llvm.aarch64.sme."],
        // LLVM can neither copy nor spill the tuples of LS64.
        confined_classes: &["gpr64x8class"],
        // They change the vector length, or belong to the calling convention.
        unprobed_intrinsics: &[
            "llvm.aarch64.sme.za.",
            "llvm.aarch64.sme.set.",
            "llvm.aarch64.tagp",
            "llvm.aarch64.irg.sp",
        ],
        flag_outputs: &["={@cceq},r,~{cc}", "={@cclt},r,~{cc}"],
        has_stack_maps: true,
        va_arg_system: "-apple-",
        probes,
        clobbers: &[
            "x19 x20 x21 x22 x23 x24",
            "x0 x1 x2 x8 x9 cc",
            "d8 d9 d10 q0 q1",
        ],
        instrumentation: &[
            r#""patchable-function-entry"="2""#,
            r#""function-instrument"="xray-always""#,
            r#""branch-target-enforcement""#,
            r#""sign-return-address"="all""#,
            "speculative_load_hardening",
            "minsize",
            STACK_PROBES,
            r#""zero-call-used-regs"="used""#,
            r#""tune-cpu"="exynos-m4""#,
            r#""tune-cpu"="apple-m1""#,
            r#""target-features"="+harden-sls-retbr,+fix-cortex-a53-835769""#,
            r#""target-features"="+reserve-x18,+reserve-x20,+reserve-x9""#,
            r#""tune-cpu"="cyclone""#,
        ],
        // MIR does not hold the size of a jump table's entries. Unless `aarch64-jump-tables` compresses
        // the table and so records it anew, the printer reads past the end of a list.
        loses_jump_tables: true,
        ..Recipe::tuned("aarch64", "aarch64-unknown-linux-gnu").and(&["arm64"])
    }
}

fn probes(probes: &mut ProbeList) {
    if !probes.is_legal("v4i32") {
        return;
    }
    for_own_passes(probes);
    for vector in [I8.vector(Fixed(64)), I32.vector(Fixed(128))] {
        let name = vector.mangled();
        for count in 2..=4 {
            let tuple = format!("{{ {} }}", vec![vector.to_string(); count].join(", "));
            let mut parameters = vec![vector.to_string(); count];
            let parts = ProbeList::arguments(&parameters);
            let pointer = ProbeList::parameter(count);
            parameters.push("ptr".to_owned());
            let neon = "llvm.aarch64.neon";
            let load = format!("%r = call {tuple} @{neon}.ld{count}.{name}.p0(ptr %a)");
            probes.add(TupleMemory, &tuple, &["ptr"], load);
            let lane = format!(
                "%r = call {tuple} @{neon}.ld{count}lane.{name}.p0({parts}, i64 1, ptr {pointer})"
            );
            probes.add(TupleMemory, &tuple, &parameters, lane);
            let store = format!("call void @{neon}.st{count}.{name}.p0({parts}, ptr {pointer})");
            probes.add(TupleMemory, "void", &parameters, store);
        }
    }
}

fn for_own_passes(probes: &mut ProbeList) {
    // `aarch64-ccmp`
    let two_tests = format!(
        "%t = icmp eq i32 %a, 5 br i1 %t, label %then, label %second
         second: %q = sdiv i32 %b, %a %u = icmp slt i32 %q, 17 br i1 %u, label %then, label %join
         then: {GAP} br label %join join:"
    );
    probes.add(TargetSpecific, "void", &[I32; 2], two_tests);
    // The erratum of Cortex-A53.
    let load_and_multiply =
        "%x = load volatile i64, ptr %a %y = mul i64 %x, %b %r = add i64 %y, %c";
    probes.add(
        TargetSpecific,
        "i64",
        &["ptr", "i64", "i64"],
        load_and_multiply,
    );
    // `aarch64-a57-fp-load-balancing`
    let two_chains =
        "%x = fmul double %a, %b %y = call double @llvm.fma.f64(double %b, double %c, double %x)
         %z = fmul double %a, %c %w = call double @llvm.fma.f64(double %a, double %a, double %z)
         %r = fsub double %y, %w";
    probes.add(Float, "double", &["double"; 3], two_chains);
    // `aarch64-simdinstr-opt`
    let by_lane = "%x = shufflevector <4 x float> %b, <4 x float> poison, <4 x i32> splat (i32 3)
         %r = fmul <4 x float> %a, %x";
    probes.add(TargetSpecific, "<4 x float>", &["<4 x float>"; 2], by_lane);
    // `aarch64-stp-suppress`
    let stores = (0..4).map(|index| {
        format!(
            "%p{index} = getelementptr double, ptr %a, i64 {index} store double %b, ptr %p{index}\n"
        )
    });
    probes.add(
        TargetSpecific,
        "void",
        &["ptr", "double"],
        stores.collect::<String>(),
    );
}
