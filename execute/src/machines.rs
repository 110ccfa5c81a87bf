//! Where each target's code runs. Each is one row here, and one file of assembly.

use object::Architecture;

/// The width of a vector register, in bits.
pub(crate) type VectorLength = u32;

/// What the header of an object file says of the code in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub(crate) architecture: Architecture,
    pub(crate) is_big_endian: bool,
    pub(crate) flags: u32,
}

/// What a row goes by.
pub(crate) struct Target<'a> {
    pub(crate) header: Header,
    /// The command, and what LLVM says of its subtarget.
    pub(crate) description: &'a str,
}

impl Target<'_> {
    pub(crate) fn mentions(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.description.contains(word))
    }
}

/// The libraries that Debian has for an ABI.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Runtime {
    None,
    /// libgcc and glibc, by the name of their target.
    Linux(&'static str),
    /// libgcc alone, by the same name.
    Builtins(&'static str),
    /// libgcc and picolibc for RISC-V, by the folder of their variant.
    Embedded(&'static str),
}

/// The vector lengths that the hardware may have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Vectors {
    /// The bits for which `vscale` is 1.
    pub(crate) granule: u32,
    pub(crate) longest: VectorLength,
    /// What the options `-NAME-min` and `-NAME-max` promise of it.
    pub(crate) option: &'static str,
    /// What speaks of a subtarget that has them.
    pub(crate) signs: &'static [&'static str],
}

#[derive(Debug)]
pub struct Machine {
    /// As `llc -march` spells it.
    pub architecture: &'static str,
    /// The program that runs its code, unless the host can.
    pub emulator: &'static str,
    /// A command that makes code for it.
    pub options: &'static str,
    pub(crate) matches: fn(&Target<'_>) -> bool,
    /// The options of the emulator.
    pub(crate) emulation: fn(&Target<'_>, VectorLength) -> String,
    /// Defines the entry point, `scan`, `print`, `run` and `clobber`.
    pub(crate) assembly: &'static str,
    /// The calling convention of those, where a triple may have another.
    pub(crate) convention: &'static str,
    /// The registers that `run` keeps in its state, in order, but for those that the ABI does not.
    pub(crate) callee_saved: fn(&Target<'_>) -> &'static str,
    pub(crate) runtime: fn(&Target<'_>) -> Runtime,
    pub(crate) long_double_is_fp128: bool,
    pub(crate) vectors: Option<Vectors>,
    /// Added to `-mattr`.
    pub(crate) features: &'static str,
    /// What would run, but not as it does on hardware that has it, or not with our assembly.
    pub(crate) refuses: &'static [&'static str],
    /// Whether its vector unit takes subnormal numbers for zero.
    pub(crate) vectors_flush: bool,
    /// Whether its emulator spoils the lanes after an invalid one, in a conversion to integers.
    pub spoils_conversions: bool,
    pub(crate) confuses_nans: fn(&Target<'_>) -> bool,
    /// Whether the emulator is of a whole board, which has its memory without being asked.
    pub(crate) is_board: bool,
    /// In place of the one that puts the program just below the arena.
    pub(crate) link_options: &'static [&'static str],
}

const USUAL: Machine = Machine {
    architecture: "",
    emulator: "",
    options: "",
    matches: |_| false,
    emulation: |_, _| "-cpu max".to_owned(),
    assembly: "",
    convention: "",
    callee_saved: |_| "",
    runtime: |_| Runtime::None,
    long_double_is_fp128: true,
    vectors: None,
    features: "",
    refuses: &[],
    vectors_flush: false,
    spoils_conversions: false,
    confuses_nans: |_| false,
    is_board: false,
    link_options: &[],
};

fn is(target: &Target<'_>, architecture: Architecture, is_big_endian: bool) -> bool {
    (target.header.architecture, target.header.is_big_endian) == (architecture, is_big_endian)
}

const AARCH64: Machine = Machine {
    architecture: "aarch64",
    emulator: "qemu-aarch64",
    options: "-mtriple=aarch64-linux-gnu -mattr=+sve2",
    matches: |target| is(target, Architecture::Aarch64, false),
    // The architected signing of pointers is slow to emulate.
    emulation: |_, bits| {
        format!(
            "-cpu max,pauth-impdef=on,sve-default-vector-length={0},sme-default-vector-length={0}",
            bits / 8
        )
    },
    assembly: include_str!("drivers/aarch64.s"),
    callee_saved: |_| "x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 d8 d9 d10 d11 d12 d13 d14 d15",
    runtime: |_| Runtime::Linux("aarch64-linux-gnu"),
    vectors: Some(Vectors {
        granule: 128,
        longest: 2048,
        option: "aarch64-sve-vector-bits",
        signs: &["sve", "sme"],
    }),
    refuses: &["call-saved-", "tagged-globals", "ptrauth-elf-got"],
    ..USUAL
};

/// QEMU takes the prefix of XOP, TBM and LWP for a `pop`, where a processor without them traps.
const UNFIT_FOR_X86: &[&str] = &["code16", "iamcu", "bdver", "+xop", "+tbm", "+lwp"];

const ARM: Machine = Machine {
    architecture: "arm",
    emulator: "qemu-arm",
    options: "-mtriple=armv7a-linux-gnueabihf -mattr=+neon",
    matches: |target| is(target, Architecture::Arm, false),
    assembly: include_str!("drivers/arm.s"),
    callee_saved: |_| "r4 r5 r6 r7 r8 r9 r10 r11 d8 d9 d10 d11 d12 d13 d14 d15",
    runtime: |target| match target.mentions(&["eabihf", "float-abi=hard"])
        && !target.mentions(&["float-abi=soft"])
    {
        true => Runtime::Linux("arm-linux-gnueabihf"),
        false => Runtime::Linux("arm-linux-gnueabi"),
    },
    long_double_is_fp128: false,
    refuses: &["rwpi", "ropi", "apcs"],
    vectors_flush: true,
    ..USUAL
};

/// The bits of a RISC-V header that name the ABI of floating point: none, single or double.
fn float_abi(target: &Target<'_>) -> usize {
    (target.header.flags >> 1 & 3).min(2) as usize
}

const RISCV64: Machine = Machine {
    architecture: "riscv64",
    emulator: "qemu-riscv64",
    options: "-mtriple=riscv64 -mattr=+m,+a,+f,+d,+v",
    matches: |target| is(target, Architecture::Riscv64, false),
    // Lanes that the code has declared not to matter are overwritten, as hardware may do.
    emulation: |target, bits| {
        let base = if target.header.architecture == Architecture::Riscv64 {
            "rv64"
        } else {
            "rv32"
        };
        let extensions = "Zfh=true,Zfhmin=true,zbkb=true,zbkc=true,zbkx=true,zk=true,zks=true,xventanacondops=true";
        format!(
            "-cpu {base},{extensions},v=true,vext_spec=v1.0,vlen={bits},rvv_ta_all_1s=true,rvv_ma_all_1s=true"
        )
    },
    assembly: include_str!("drivers/riscv64.s"),
    callee_saved: |target| match float_abi(target) {
        2 => {
            "s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7 fs8 fs9 fs10 fs11"
        }
        _ => "s0 s1 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11",
    },
    runtime: |target| {
        Runtime::Embedded(["rv64i/lp64", "rv64if/lp64f", "rv64ifd/lp64d"][float_abi(target)])
    },
    vectors: Some(Vectors {
        granule: 64,
        longest: 1024,
        option: "riscv-v-vector-bits",
        signs: &["zve", "+v"],
    }),
    // These have the encodings of other extensions.
    refuses: &[
        "zfinx", "zdinx", "zhinx", "zcmp", "zcmt", "zclsd", "xqccmp", "xwchc", "zilsd", "ilp32e",
        "lp64e", "rv32e", "rv64e",
    ],
    ..USUAL
};

const MIPS: Machine = Machine {
    architecture: "mips",
    emulator: "qemu-mips",
    options: "-mtriple=mips-linux-gnu -mcpu=mips32r2",
    matches: |target| is(target, Architecture::Mips, true),
    emulation: |target, _| {
        let is_wide = target.header.architecture == Architecture::Mips64;
        let cpu = match (is_release_6(target), has_nan_2008(target), is_wide) {
            (true, _, true) => "I6400",
            (true, _, false) => "mips32r6-generic",
            (_, true, true) => "Loongson-3A4000",
            (_, true, false) => "P5600",
            (_, false, true) => "mips64dspr2",
            (_, false, false) => "74Kf",
        };
        format!("-cpu {cpu}")
    },
    assembly: include_str!("drivers/mips.s"),
    callee_saved: |_| "s0 s1 s2 s3 s4 s5 s6 s7 fp f20 f22 f24 f26 f28 f30",
    runtime: |target| legacy_mips(target, "mips-linux-gnu"),
    long_double_is_fp128: false,
    refuses: &["mips16", "micromips", "single-float"],
    confuses_nans: |target| !has_nan_2008(target),
    // lld's stubs for calls of position-independent code are wrong above 256 MiB. It also refuses
    // Debian's C library unless the stack is executable.
    link_options: &["--image-base=0x10000", "-Ttext=0x400000", "-zexecstack"],
    ..USUAL
};

const MIPS64: Machine = Machine {
    architecture: "mips64",
    emulator: "qemu-mips64",
    options: "-mtriple=mips64-linux-gnuabi64 -mcpu=mips64r2",
    matches: |target| is(target, Architecture::Mips64, true),
    assembly: include_str!("drivers/mips64.s"),
    callee_saved: |_| "s0 s1 s2 s3 s4 s5 s6 s7 fp f24 f25 f26 f27 f28 f29 f30 f31",
    runtime: |target| legacy_mips(target, "mips64-linux-gnuabi64"),
    long_double_is_fp128: true,
    ..MIPS
};

fn is_release_6(target: &Target<'_>) -> bool {
    matches!(
        target.header.flags & object::elf::EF_MIPS_ARCH,
        object::elf::EF_MIPS_ARCH_32R6 | object::elf::EF_MIPS_ARCH_64R6
    )
}

fn has_nan_2008(target: &Target<'_>) -> bool {
    target.header.flags & object::elf::EF_MIPS_NAN2008 != 0
}

fn legacy_mips(target: &Target<'_>, name: &'static str) -> Runtime {
    if has_nan_2008(target) {
        Runtime::None
    } else {
        Runtime::Linux(name)
    }
}

/// No emulator here has it.
pub fn host_has_avx512() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512vl");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// The first that matches counts.
pub const MACHINES: &[Machine] = &[
    Machine {
        architecture: "x86-64",
        emulator: "qemu-x86_64",
        options: "-mtriple=x86_64-linux-gnu",
        matches: |target| is(target, Architecture::X86_64, false),
        assembly: include_str!("drivers/x86_64.s"),
        convention: "x86_64_sysvcc",
        refuses: UNFIT_FOR_X86,
        callee_saved: |_| "rbx rbp r12 r13 r14 r15",
        runtime: |_| Runtime::Linux("x86_64-linux-gnu"),
        long_double_is_fp128: false,
        ..USUAL
    },
    Machine {
        architecture: "x86",
        emulator: "qemu-i386",
        options: "-mtriple=i686-linux-gnu -mcpu=pentium4",
        matches: |target| is(target, Architecture::I386, false),
        assembly: include_str!("drivers/i686.s"),
        callee_saved: |_| "ebx ebp esi edi",
        runtime: |_| Runtime::Linux("i686-linux-gnu"),
        long_double_is_fp128: false,
        refuses: UNFIT_FOR_X86,
        // Results are returned on the stack of x87.
        confuses_nans: |_| true,
        ..USUAL
    },
    AARCH64,
    Machine {
        architecture: "aarch64_be",
        emulator: "qemu-aarch64_be",
        options: "-mtriple=aarch64_be-linux-gnu",
        matches: |target| is(target, Architecture::Aarch64, true),
        runtime: |_| Runtime::None,
        ..AARCH64
    },
    // QEMU's user mode cannot start an M-profile processor.
    Machine {
        architecture: "thumb",
        emulator: "qemu-system-arm",
        options: "-mtriple=thumbv8.1m.main-none-eabihf -mattr=+mve.fp,+fp64",
        matches: |target| {
            is(target, Architecture::Arm, false)
                && target.mentions(&["v6m", "v7m", "v7em", "v8m", "v8.1m", "mve", "cortex-m"])
        },
        emulation: |_, _| {
            "-M mps3-an547 -accel tcg,tb-size=64 -nodefaults -nic none -display none -semihosting -kernel".to_owned()
        },
        assembly: include_str!("drivers/thumb2.s"),
        // Only this one is in Thumb, and its `__aeabi_` functions serve every ABI.
        runtime: |_| Runtime::Builtins("arm-linux-gnueabihf"),
        // NEON has encodings of MVE.
        refuses: &["rwpi", "ropi", "apcs", "neon"],
        is_board: true,
        // With `-N` the gap before the code would be in the file, and QEMU takes long to load 16 MiB.
        link_options: &[
            "-n",
            "--image-base=0",
            "--section-start=.vectors=0",
            "-Ttext=0x1000000",
        ],
        ..ARM
    },
    ARM,
    RISCV64,
    Machine {
        architecture: "riscv32",
        emulator: "qemu-riscv32",
        options: "-mtriple=riscv32 -mattr=+m,+a,+f,+d,+v",
        matches: |target| is(target, Architecture::Riscv32, false),
        assembly: include_str!("drivers/riscv32.s"),
        runtime: |target| {
            Runtime::Embedded(["rv32i/ilp32", "rv32if/ilp32f", "rv32ifd/ilp32d"][float_abi(target)])
        },
        ..RISCV64
    },
    Machine {
        architecture: "ppc64le",
        emulator: "qemu-ppc64le",
        options: "-mtriple=powerpc64le-linux-gnu -mcpu=pwr9",
        matches: |target| is(target, Architecture::PowerPc64, false),
        emulation: |_, _| "-cpu power10".to_owned(),
        assembly: include_str!("drivers/ppc64le.s"),
        // As QEMU 7 does.
        spoils_conversions: true,
        callee_saved: |_| {
            "r14 r15 r16 r17 r18 r19 r20 r21 r22 r23 r24 r25 r26 r27 r28 r29 r30 r31 \
             f14 f15 f16 f17 f18 f19 f20 f21 f22 f23 f24 f25 f26 f27 f28 f29 f30 f31 cr"
        },
        // The libraries are for POWER8, and take `fp128` in vector registers.
        runtime: |target| {
            let is_recent = !target.mentions(&["-mcpu="])
                || target.mentions(&[
                    "pwr8", "pwr9", "pwr1", "power8", "power9", "power1", "=ppc64le", "future",
                ]);
            match is_recent && !target.mentions(&["-vsx", "-altivec"]) {
                true => Runtime::Linux("powerpc64le-linux-gnu"),
                false => Runtime::None,
            }
        },
        long_double_is_fp128: false,
        vectors_flush: true,
        ..USUAL
    },
    Machine {
        architecture: "systemz",
        emulator: "qemu-s390x",
        options: "-mtriple=s390x-linux-gnu -mcpu=z15",
        matches: |target| is(target, Architecture::S390x, true),
        assembly: include_str!("drivers/systemz.s"),
        callee_saved: |_| "r6 r7 r8 r9 r10 r11 r12 r13 f8 f9 f10 f11 f12 f13 f14 f15",
        runtime: |_| Runtime::Linux("s390x-linux-gnu"),
        ..USUAL
    },
    MIPS,
    Machine {
        architecture: "mipsel",
        emulator: "qemu-mipsel",
        options: "-mtriple=mipsel-linux-gnu -mcpu=mips32r2",
        matches: |target| is(target, Architecture::Mips, false),
        runtime: |target| legacy_mips(target, "mipsel-linux-gnu"),
        ..MIPS
    },
    MIPS64,
    Machine {
        architecture: "mips64el",
        emulator: "qemu-mips64el",
        options: "-mtriple=mips64el-linux-gnuabi64 -mcpu=mips64r6 -mattr=+msa",
        matches: |target| is(target, Architecture::Mips64, false),
        runtime: |target| legacy_mips(target, "mips64el-linux-gnuabi64"),
        ..MIPS64
    },
    // QEMU has its vectors only since 8.1.
    Machine {
        architecture: "loongarch64",
        emulator: "qemu-loongarch64",
        options: "-mtriple=loongarch64 -mattr=+d,-lsx",
        matches: |target| is(target, Architecture::LoongArch64, false),
        emulation: |_, _| String::new(),
        assembly: include_str!("drivers/loongarch64.s"),
        callee_saved: |target| match target.header.flags & object::elf::EF_LARCH_ABI_MODIFIER_MASK {
            object::elf::EF_LARCH_ABI_DOUBLE_FLOAT => {
                "fp s0 s1 s2 s3 s4 s5 s6 s7 s8 fs0 fs1 fs2 fs3 fs4 fs5 fs6 fs7"
            }
            _ => "fp s0 s1 s2 s3 s4 s5 s6 s7 s8",
        },
        ..USUAL
    },
    Machine {
        architecture: "hexagon",
        emulator: "qemu-hexagon",
        options: "-mtriple=hexagon -mcpu=hexagonv62",
        matches: |target| is(target, Architecture::Hexagon, false),
        emulation: |_, _| String::new(),
        assembly: include_str!("drivers/hexagon.s"),
        callee_saved: |_| "r16 r17 r18 r19 r20 r21 r22 r23 r24 r25 r26 r27",
        // lld has no relocations for small data, and QEMU 7 gets wrong the order of accesses that
        // v65 allows in one packet.
        features: "-small-data,-mem_noshuf",
        ..USUAL
    },
];

impl Machine {
    /// Whether its code runs on this processor. An older one would take `lzcnt` for `bsr`.
    pub fn is_host(&self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.architecture == "x86-64"
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("bmi1");
        #[cfg(not(target_arch = "x86_64"))]
        false
    }
}
