//! x86-64, with SSE2, AVX2 and AVX-512.

use super::{Recipe, Subtarget};
use crate::feature::Feature::{Memory, Select};
use crate::options::{Choice, FRAME_POINTER, SELDOM, SOMETIMES};
use crate::probes::ProbeList;
use crate::probes::Width::Fixed;

pub(super) fn recipe() -> Recipe {
    Recipe {
        backends: &["x86-64"],
        relatives: &["x86_64", "amd64"],
        subtargets: vec![
            Subtarget::with("-mcpu=x86-64-v3", &[Fixed(256)]),
            Subtarget::with("-mcpu=x86-64", &[Fixed(128)]),
            Subtarget::with("-mcpu=x86-64-v4", &[Fixed(512)]),
        ],
        nop: Some("PAUSE"),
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
        ],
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
        ],
        ..Recipe::tuned("x86_64", "x86_64-unknown-linux-gnu")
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
}
