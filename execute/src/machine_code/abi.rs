//! The machines that run machine functions. Each is one row here, and one file of assembly.

use super::phrases::{self, Phrases};

/// The registers are listed as MIR names them, in the order in which the assembly keeps them.
#[derive(Debug)]
pub struct Abi {
    /// As [`crate::Machine::architecture`].
    pub(super) architectures: &'static [&'static str],
    /// What its triples start with.
    prefixes: &'static [&'static str],
    pub(super) assembly: &'static str,
    /// The options that the runtime is compiled with.
    pub(super) options: &'static str,
    /// The width of a pointer.
    pub(super) word: u32,
    integers: &'static str,
    /// With their width.
    floats: &'static [(&'static str, u32)],
    callee_saved: &'static str,
    /// Whether only the low half of a callee-saved float is kept.
    pub(super) saves_half_floats: bool,
    /// Whether a float in a wider register has ones above it.
    pub(super) boxes_floats: bool,
    /// How the opcodes start that compute with floats, and read no register that says so.
    pub(super) float_opcodes: &'static [&'static str],
    /// Holds the return address.
    pub(super) link: &'static str,
    /// The numbers of `read`, `write`, `mmap`, `munmap`, `rt_sigaction`, `rt_sigprocmask`,
    /// `setitimer`, `sigaltstack` and `exit_group`.
    pub(super) system_calls: [u32; 9],
    pub(super) phrases: &'static Phrases,
}

const X86_64: Abi = Abi {
    architectures: &["x86-64"],
    prefixes: &["x86_64", "amd64"],
    assembly: include_str!("x86_64.s"),
    options: "-mtriple=x86_64-linux-gnu",
    word: 64,
    integers: "rax rbx rcx rdx rsi rdi rbp r8 r9 r10 r11 r12 r13 r14 r15",
    floats: &[(
        "xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7 xmm8 xmm9 xmm10 xmm11 xmm12 xmm13 xmm14 xmm15",
        128,
    )],
    callee_saved: "rbx rbp r12 r13 r14 r15",
    saves_half_floats: false,
    boxes_floats: false,
    float_opcodes: &[],
    link: "",
    system_calls: [0, 1, 9, 11, 13, 14, 38, 131, 231],
    phrases: &phrases::X86_64,
};

const AARCH64: Abi = Abi {
    architectures: &["aarch64"],
    prefixes: &["aarch64-", "arm64-", "arm64e-"],
    assembly: include_str!("aarch64.s"),
    options: "-mtriple=aarch64-linux-gnu",
    integers: "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 \
               x24 x25 x26 x27 x28 fp",
    floats: &[(
        "q0 q1 q2 q3 q4 q5 q6 q7 q8 q9 q10 q11 q12 q13 q14 q15 q16 q17 q18 q19 q20 q21 q22 q23 q24 \
         q25 q26 q27 q28 q29 q30 q31",
        128,
    )],
    callee_saved: "x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 fp q8 q9 q10 q11 q12 q13 q14 q15",
    saves_half_floats: true,
    link: "lr",
    system_calls: [63, 64, 222, 215, 134, 135, 103, 132, 94],
    phrases: &phrases::AARCH64,
    ..X86_64
};

const RISCV64: Abi = Abi {
    architectures: &["riscv64"],
    prefixes: &["riscv64-"],
    assembly: concat!(".set XLEN, 64\n", include_str!("riscv.s")),
    // The linker wants one ABI in all files, so the runtime has that of the function.
    options: "",
    integers: "x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 \
               x28 x29 x30 x31",
    floats: &[(
        "f0_d f1_d f2_d f3_d f4_d f5_d f6_d f7_d f8_d f9_d f10_d f11_d f12_d f13_d f14_d f15_d f16_d \
         f17_d f18_d f19_d f20_d f21_d f22_d f23_d f24_d f25_d f26_d f27_d f28_d f29_d f30_d f31_d",
        64,
    )],
    // Which floats are saved depends on the ABI, and the mask of each call tells.
    callee_saved: "x8 x9 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27",
    saves_half_floats: false,
    boxes_floats: true,
    link: "x1",
    phrases: &phrases::RISCV64,
    ..AARCH64
};

const TABLE: &[Abi] = &[
    X86_64,
    Abi {
        architectures: &["x86"],
        prefixes: &["i386", "i486", "i586", "i686"],
        assembly: include_str!("i686.s"),
        options: "-mtriple=i686-linux-gnu -mcpu=pentium4",
        word: 32,
        integers: "eax ebx ecx edx esi edi ebp",
        floats: &[("xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7", 128)],
        callee_saved: "ebx ebp esi edi",
        system_calls: [3, 4, 192, 91, 174, 175, 104, 186, 252],
        phrases: &phrases::I686,
        ..X86_64
    },
    AARCH64,
    Abi {
        architectures: &["arm", "thumb"],
        prefixes: &["arm-", "armv", "thumb-", "thumbv"],
        assembly: include_str!("arm.s"),
        options: "-mtriple=armv7a-linux-gnueabi -mattr=+neon",
        word: 32,
        integers: "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12",
        floats: &[("q0 q1 q2 q3 q4 q5 q6 q7 q8 q9 q10 q11 q12 q13 q14 q15", 128)],
        callee_saved: "r4 r5 r6 r7 r8 r9 r10 r11 q4 q5 q6 q7",
        float_opcodes: &["V"],
        link: "lr",
        system_calls: [3, 4, 192, 91, 174, 175, 104, 186, 248],
        phrases: &phrases::ARM,
        ..X86_64
    },
    RISCV64,
    Abi {
        architectures: &["riscv32"],
        prefixes: &["riscv32-"],
        assembly: concat!(".set XLEN, 32\n", include_str!("riscv.s")),
        word: 32,
        phrases: &phrases::RISCV32,
        ..RISCV64
    },
    Abi {
        architectures: &["ppc64le"],
        prefixes: &["powerpc64le-", "ppc64le-"],
        assembly: include_str!("ppc64le.s"),
        options: "-mtriple=powerpc64le-linux-gnu -mcpu=pwr9",
        integers: "x0 x3 x4 x5 x6 x7 x8 x9 x10 x11 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 \
                   x27 x28 x29 x30 x31",
        floats: &[
            (
                "f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15 f16 f17",
                64,
            ),
            (
                "v0 v1 v2 v3 v4 v5 v6 v7 v8 v9 v10 v11 v12 v13 v14 v15 v16 v17",
                128,
            ),
        ],
        callee_saved: "x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 x30 x31 f14 f15 \
                       f16 f17",
        float_opcodes: &["F", "XS", "XV", "V"],
        link: "lr8",
        system_calls: [3, 4, 90, 91, 173, 174, 104, 185, 234],
        phrases: &phrases::PPC64,
        ..X86_64
    },
];

/// A register that the runtime sets and reads.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    pub(super) name: &'static str,
    pub(super) bits: u32,
    pub(super) is_float: bool,
    pub(super) is_callee_saved: bool,
}

impl Abi {
    pub fn of_triple(triple: &str) -> Option<&'static Abi> {
        let triple = format!("{triple}-");
        let is_it = |abi: &&Abi| abi.prefixes.iter().any(|start| triple.starts_with(start));
        // x32 has pointers of 32 bits in registers of 64.
        TABLE
            .iter()
            .find(is_it)
            .filter(|_| !triple.contains("x32-"))
    }

    pub(super) fn slots(&self) -> Vec<Slot> {
        let of = |names: &'static str, bits, is_float| {
            names.split(' ').map(move |name| Slot {
                name,
                bits,
                is_float,
                is_callee_saved: self.callee_saved.split(' ').any(|saved| saved == name),
            })
        };
        let floats = self
            .floats
            .iter()
            .flat_map(|&(names, bits)| of(names, bits, true));
        of(self.integers, self.word, false).chain(floats).collect()
    }
}
