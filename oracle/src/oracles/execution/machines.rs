//! Where each target's code runs. Each is one row here, and one file of assembly.

use mirfuzz_generator::Target;
use mirfuzz_llvm::Args;

/// An option of `llc`, with whether this host can run what it selects.
type Subtarget = (&'static str, fn() -> bool);

pub(super) struct Machine {
    pub(super) target: &'static str,
    triple: &'static str,
    subtargets: &'static [Subtarget],
    /// Defines `_start`, `print`, `run` and `callee`.
    pub(super) assembly: &'static str,
    /// Those that `run` keeps in a state, in order.
    pub(super) callee_saved: &'static str,
    pub(super) link: &'static [&'static str],
    /// The words before the program's path.
    pub(super) emulator: &'static [&'static str],
}

const EMULATED: fn() -> bool = || true;

pub(super) const MACHINES: &[Machine] = &[
    Machine {
        target: "x86_64",
        triple: "x86_64-unknown-linux-gnu",
        subtargets: &[
            ("-mcpu=x86-64", || host_has(&["sse2"])),
            ("-mcpu=x86-64-v3", || host_has(LEVEL_3)),
            ("-mcpu=x86-64-v4", || host_has(LEVEL_3) && host_has(LEVEL_4)),
        ],
        assembly: include_str!("drivers/x86_64.s"),
        callee_saved: "rbx rbp r12 r13 r14 r15",
        link: &[],
        emulator: &[],
    },
    Machine {
        target: "aarch64",
        triple: "aarch64-unknown-linux-gnu",
        subtargets: &[
            ("", EMULATED),
            ("-mcpu=cortex-a57", EMULATED),
            ("-mcpu=neoverse-v1", EMULATED),
        ],
        assembly: include_str!("drivers/aarch64.s"),
        callee_saved: "x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 d8 d9 d10 d11 d12 d13 d14 d15",
        link: &[],
        emulator: &["qemu-aarch64", "-cpu", "max"],
    },
    Machine {
        target: "thumb2",
        triple: "thumbv8.1m.main-none-eabihf",
        subtargets: &[
            ("-mattr=+mve.fp,+fp64", EMULATED),
            ("-mcpu=cortex-m55", EMULATED),
        ],
        assembly: include_str!("drivers/thumb2.s"),
        callee_saved: "r4 r5 r6 r7 r8 r9 r10 r11 d8 d9 d10 d11 d12 d13 d14 d15",
        link: &[
            "-N",
            "--image-base=0",
            "--section-start=.vectors=0",
            "-Ttext=0x1000000",
        ],
        emulator: &[
            "qemu-system-arm",
            "-M",
            "mps3-an547",
            "-accel",
            "tcg,tb-size=64",
            "-nodefaults",
            "-nic",
            "none",
            "-display",
            "none",
            "-semihosting",
            "-kernel",
        ],
    },
    Machine {
        target: "riscv64",
        triple: "riscv64-unknown-linux-gnu",
        subtargets: &[
            ("-mattr=+m,+a,+f,+d,+c,+v", EMULATED),
            ("-mattr=+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbs", EMULATED),
        ],
        assembly: include_str!("drivers/riscv64.s"),
        callee_saved: "s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11",
        link: &[],
        // Lanes that the code has declared not to matter are overwritten, as hardware may do.
        emulator: &[
            "qemu-riscv64",
            "-cpu",
            "rv64,v=true,vext_spec=v1.0,rvv_ta_all_1s=true,rvv_ma_all_1s=true",
        ],
    },
];

/// As Linux names the features of x86-64-v3 and v4.
const LEVEL_3: &[&str] = &["avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe"];
const LEVEL_4: &[&str] = &["avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"];

fn host_has(features: &[&str]) -> bool {
    static PROCESSOR: std::sync::LazyLock<String> =
        std::sync::LazyLock::new(|| std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default());
    let is_listed = |feature: &&str| PROCESSOR.split_whitespace().any(|word| word == *feature);
    cfg!(target_arch = "x86_64") && features.iter().all(is_listed)
}

impl Machine {
    pub(super) fn of(target: Target) -> Option<&'static Machine> {
        MACHINES
            .iter()
            .find(|machine| machine.target == target.name())
    }

    /// The options that choose each subtarget that can run here.
    pub(super) fn subtargets(&self) -> Vec<Args> {
        let triple = format!("-mtriple={}", self.triple);
        let runnable = self.subtargets.iter().filter(|(_, can_run)| can_run());
        runnable
            .map(|(flag, _)| Args::new([&*triple, flag]))
            .collect()
    }
}
