//! x86-64, with SSE2, AVX2 and AVX-512.

use super::{Recipe, Subtarget, USUAL};
use crate::options::{Choice, FRAME_POINTER, SELDOM, SOMETIMES};
use crate::probes::Width::Fixed;

pub(super) const RECIPE: Recipe = Recipe {
    name: "x86_64",
    architecture: "x86-64",
    triple: "x86_64-unknown-linux-gnu",
    subtargets: &[
        Subtarget {
            flags: "-mcpu=x86-64-v3",
            vectors: &[Fixed(256)],
            half: false,
        },
        Subtarget {
            flags: "-mcpu=x86-64",
            vectors: &[Fixed(128)],
            half: false,
        },
        Subtarget {
            flags: "-mcpu=x86-64-v4",
            vectors: &[Fixed(512)],
            half: false,
        },
    ],
    nop: "PAUSE",
    stress: &[
        "-stress-regalloc=4",
        "-stress-regalloc=5",
        "-stress-regalloc=8",
    ],
    options: &[
        FRAME_POINTER,
        Choice::new(SELDOM, &["-regalloc=basic"]),
        Choice::new(SOMETIMES, &["-x86-early-ifcvt"]),
        Choice::new(SELDOM, &["-enable-post-misched"]),
    ],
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
    ],
    ..USUAL
};
