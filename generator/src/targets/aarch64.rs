//! AArch64, with Neon and SVE.

use super::{Recipe, Subtarget};
use crate::Setup;
use crate::feature::Feature::{Switch, TupleMemory};
use crate::options::{Choice, FRAME_POINTER, OFTEN, SELDOM};
use crate::probes::ProbeList;
use crate::probes::Width::{Fixed, Scalable};
use crate::probes::{I8, I32};

const EXYNOS: &str = r#""tune-cpu"="exynos-m4""#;

pub(super) fn recipe() -> Recipe {
    Recipe {
        backends: &["aarch64"],
        relatives: &["aarch64", "arm64"],
        subtargets: vec![
            Subtarget::with("", &[Fixed(128)]),
            Subtarget::with("-mcpu=cortex-a57", &[Fixed(64)]),
            Subtarget::with("-mcpu=neoverse-v1", &[Scalable(128)]).and_half(),
        ],
        nop: Some("HINT 0"),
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
            EXYNOS,
            r#""tune-cpu"="apple-m1""#,
            r#""target-features"="+harden-sls-retbr,+fix-cortex-a53-835769""#,
        ],
        restrict,
        ..Recipe::tuned("aarch64", "aarch64-unknown-linux-gnu")
    }
}

/// MIR does not hold the size of a jump table's entries. Unless `aarch64-jump-tables` compresses
/// the table and so records it anew, the printer reads past the end of a list.
fn restrict(setup: &mut Setup) {
    let may_be_left_as_it_is = setup.options.contains(&"-O0")
        || setup.attributes.contains(&EXYNOS)
        || setup.slice.start.is_some();
    if may_be_left_as_it_is {
        setup.features.retain(|&(feature, _)| feature != Switch);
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
