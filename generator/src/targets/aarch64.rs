//! AArch64, with Neon and SVE.

use super::{Recipe, Subtarget};
use crate::feature::Feature::TupleMemory;
use crate::options::{Choice, FRAME_POINTER, OFTEN, SELDOM};
use crate::probes::ProbeList;
use crate::probes::Width::{Fixed, Scalable};
use crate::probes::{I8, I32};

pub(super) fn recipe() -> Recipe {
    Recipe {
        backends: &["aarch64"],
        subtargets: vec![
            Subtarget {
                flags: "",
                vectors: &[Fixed(128)],
                half: false,
            },
            Subtarget {
                flags: "-mcpu=cortex-a57",
                vectors: &[Fixed(64)],
                half: false,
            },
            Subtarget {
                flags: "-mcpu=neoverse-v1",
                vectors: &[Scalable(128)],
                half: true,
            },
        ],
        nop: "HINT 0",
        stress: &[
            "-stress-regalloc=6",
            "-stress-regalloc=8",
            "-stress-regalloc=12",
        ],
        options: vec![
            FRAME_POINTER,
            Choice::new(OFTEN, &["-aarch64-enable-subreg-liveness-tracking"]),
            Choice::new(SELDOM, &["-regalloc=basic"]),
            Choice::new(SELDOM, &["-aarch64-enable-pipeliner"]),
            Choice::new(SELDOM, &["-enable-machine-outliner"]),
            Choice::new(SELDOM, &["-misched=ilpmax", "-misched=ilpmin"]),
            Choice::new(SELDOM, &["-aarch64-redzone", "-aarch64-stress-ccmp"]),
            // Branches out of reach, which would otherwise take 32 KiB of code.
            Choice::new(
                SELDOM,
                &["-aarch64-tbz-offset-bits=4", "-aarch64-bcc-offset-bits=4"],
            ),
        ],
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
            r#""probe-stack"="inline-asm""#,
            r#""zero-call-used-regs"="used""#,
            r#""tune-cpu"="exynos-m4""#,
            r#""tune-cpu"="apple-m1""#,
            r#""target-features"="+harden-sls-retbr,+fix-cortex-a53-835769""#,
        ],
        ..Recipe::new("aarch64", "aarch64-unknown-linux-gnu")
    }
}

fn probes(probes: &mut ProbeList) {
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
