//! Where each target's code runs. Each is one row here, and one file of assembly.

use mirfuzz_generator::{Program, Target};
use mirfuzz_llvm::{Args, Llvm};

use super::driver::SLOT_BYTES;

/// Options of `llc`, with whether this host can run what they select.
type Subtarget = (&'static str, fn() -> bool);

pub struct Machine {
    pub(super) target: &'static str,
    subtargets: &'static [Subtarget],
    /// Defines the entry point, `print`, `run` and `callee`.
    pub(super) assembly: &'static str,
    /// Those that `run` keeps in a state, in order.
    pub(super) callee_saved: &'static str,
    pub(super) link: &'static [&'static str],
    /// The words before the program's path.
    pub(super) emulator: &'static [&'static str],
    pub(super) is_big_endian: bool,
    /// Options that keep selection from making what the minimal pipeline cannot finish.
    pub(super) selecting: &'static [&'static str],
    /// Passes that cutting the pipeline does not find, each with an option that has it do the least.
    pub(super) curbs: &'static [(&'static str, &'static str)],
}

const USUAL: Machine = Machine {
    target: "",
    subtargets: &[],
    assembly: "",
    callee_saved: "",
    link: &[],
    emulator: &[],
    is_big_endian: false,
    selecting: &[],
    curbs: &[],
};

const EMULATED: fn() -> bool = || true;

pub(super) const MACHINES: &[Machine] = &[
    Machine {
        target: "x86_64",
        subtargets: &[
            ("-mcpu=x86-64", || host_has(&["sse2"])),
            ("-mcpu=x86-64-v3", || host_has(LEVEL_3)),
            ("-mcpu=x86-64-v4", || host_has(LEVEL_3) && host_has(LEVEL_4)),
        ],
        assembly: include_str!("drivers/x86_64.s"),
        callee_saved: "rbx rbp r12 r13 r14 r15",
        emulator: &[],
        ..USUAL
    },
    Machine {
        target: "aarch64",
        subtargets: &[
            ("", EMULATED),
            ("-mcpu=cortex-a57", EMULATED),
            ("-mcpu=neoverse-v1", EMULATED),
        ],
        assembly: include_str!("drivers/aarch64.s"),
        callee_saved: "x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 d8 d9 d10 d11 d12 d13 d14 d15",
        emulator: &["qemu-aarch64", "-cpu", "max"],
        ..USUAL
    },
    Machine {
        target: "thumb2",
        subtargets: &[
            ("-mattr=+mve.fp,+fp64", EMULATED),
            ("-mcpu=cortex-m55", EMULATED),
        ],
        assembly: include_str!("drivers/thumb2.s"),
        callee_saved: "r4 r5 r6 r7 r8 r9 r10 r11 d8 d9 d10 d11 d12 d13 d14 d15",
        curbs: &[("arm-low-overhead-loops", "-arm-loloops-disable-tailpred")],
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
        ..USUAL
    },
    Machine {
        target: "riscv64",
        subtargets: &[
            ("-mattr=+m,+a,+f,+d,+c,+v", EMULATED),
            ("-mattr=+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbs", EMULATED),
        ],
        assembly: include_str!("drivers/riscv64.s"),
        callee_saved: "s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11",
        // Lanes that the code has declared not to matter are overwritten, as hardware may do.
        emulator: &[
            "qemu-riscv64",
            "-cpu",
            "rv64,v=true,vext_spec=v1.0,rvv_ta_all_1s=true,rvv_ma_all_1s=true",
        ],
        ..USUAL
    },
    // Older CPUs need a table of contents, and MIR does not say that a function uses that.
    Machine {
        target: "ppc64le",
        subtargets: &[("-mcpu=pwr10", EMULATED)],
        assembly: include_str!("drivers/ppc64le.s"),
        callee_saved: "r14 r15 r16 r17 r18 r19 r20 r21 r22 r23 r24 r25 r26 r27 r28 r29 r30 r31 \
                       f14 f15 f16 f17 f18 f19 f20 f21 f22 f23 f24 f25 f26 f27 f28 f29 f30 f31 cr",
        emulator: &["qemu-ppc64le", "-cpu", "power10"],
        selecting: &["-disable-ppc-ctrloops"],
        ..USUAL
    },
    Machine {
        target: "systemz",
        subtargets: &[
            ("-mcpu=z10", EMULATED),
            ("-mcpu=z13", EMULATED),
            ("-mcpu=z15", EMULATED),
        ],
        assembly: include_str!("drivers/systemz.s"),
        callee_saved: "r6 r7 r8 r9 r10 r11 r12 r13 f8 f9 f10 f11 f12 f13 f14 f15",
        emulator: &["qemu-s390x", "-cpu", "max"],
        is_big_endian: true,
        ..USUAL
    },
    Machine {
        target: "mips",
        subtargets: &[("-mcpu=mips32", EMULATED), ("-mcpu=mips32r2", EMULATED)],
        assembly: include_str!("drivers/mips.s"),
        callee_saved: "s0 s1 s2 s3 s4 s5 s6 s7 fp f20 f22 f24 f26 f28 f30",
        emulator: &["qemu-mips"],
        is_big_endian: true,
        ..USUAL
    },
    Machine {
        target: "i686",
        subtargets: &[("-mcpu=pentium4", EMULATED), ("-mcpu=nehalem", EMULATED)],
        assembly: include_str!("drivers/i686.s"),
        callee_saved: "ebx ebp esi edi",
        emulator: &["qemu-i386", "-cpu", "max"],
        ..USUAL
    },
    Machine {
        target: "arm",
        subtargets: &[
            ("-mcpu=cortex-a15", EMULATED),
            ("-mcpu=cortex-a7", EMULATED),
        ],
        assembly: include_str!("drivers/arm.s"),
        callee_saved: "r4 r5 r6 r7 r8 r9 r10 r11 d8 d9 d10 d11 d12 d13 d14 d15",
        emulator: &["qemu-arm", "-cpu", "max"],
        ..USUAL
    },
    Machine {
        target: "riscv32",
        subtargets: &[
            ("-mattr=+m,+a,+f,+d,+c", EMULATED),
            ("-mattr=+m,+a,+f,+d,+c,+zba,+zbb,+zbs", EMULATED),
        ],
        assembly: include_str!("drivers/riscv32.s"),
        callee_saved: "s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11",
        emulator: &["qemu-riscv32"],
        ..USUAL
    },
    // QEMU has its vectors only since 8.1.
    Machine {
        target: "loongarch64",
        subtargets: &[("-mattr=+d,-lsx", EMULATED)],
        assembly: include_str!("drivers/loongarch64.s"),
        callee_saved: "fp s0 s1 s2 s3 s4 s5 s6 s7 s8 fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7",
        emulator: &["qemu-loongarch64"],
        ..USUAL
    },
    // lld has no relocations for small data, and QEMU 7 gets wrong the order of accesses that v65
    // allows in one packet.
    Machine {
        target: "hexagon",
        subtargets: &[("-mcpu=hexagonv62 -mattr=-small-data", EMULATED)],
        assembly: include_str!("drivers/hexagon.s"),
        callee_saved: "r16 r17 r18 r19 r20 r21 r22 r23 r24 r25 r26 r27",
        emulator: &["qemu-hexagon"],
        curbs: &[("pipeliner", "-enable-pipeliner=false")],
        ..USUAL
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
    pub fn of(target: Target) -> Option<&'static Machine> {
        MACHINES
            .iter()
            .find(|machine| machine.target == target.name())
    }

    pub fn target(&self) -> Target {
        Target::named(self.target).expect("each machine is of a built-in target")
    }

    /// Whether its emulator is installed.
    pub fn is_at_hand(&self, llvm: &Llvm) -> bool {
        self.emulator
            .first()
            .is_none_or(|name| llvm.tool(name).is_some())
    }

    /// Where a state's memory starts, after its slots. The assembly has this offset too.
    pub fn memory_offset(&self) -> usize {
        const LEAST: usize = 256;
        const ALIGNMENT: usize = 64;
        let slots = 2 + self.callee_saved.split(' ').count();
        (slots * SLOT_BYTES).next_multiple_of(ALIGNMENT).max(LEAST)
    }

    pub fn state_bytes(&self) -> usize {
        self.memory_offset() + Program::INPUT_BYTES + Program::OUTPUT_BYTES
    }

    /// The options that choose each subtarget that can run here.
    pub fn subtargets(&self) -> Vec<Args> {
        let triple = format!("-mtriple={}", self.target().triple());
        let runnable = self.subtargets.iter().filter(|(_, can_run)| can_run());
        runnable
            .map(|(flags, _)| Args::new([&*triple].into_iter().chain(flags.split(' '))))
            .collect()
    }
}
