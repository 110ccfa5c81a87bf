//! The machines that run machine functions. Each is one row here, and one file of assembly.

/// The registers are listed as MIR names them, in the order in which the assembly keeps them.
#[derive(Debug)]
pub struct Abi {
    /// As [`crate::Machine::architecture`].
    pub(super) architecture: &'static str,
    /// What its triples start with.
    prefix: &'static str,
    pub(super) assembly: &'static str,
    integers: &'static str,
    floats: &'static str,
    pub(super) float_bits: u32,
    callee_saved: &'static str,
    /// Whether only the low half of a callee-saved float is kept.
    pub(super) saves_half_floats: bool,
    /// Whether a float in a wider register has ones above it.
    pub(super) boxes_floats: bool,
    /// Holds the return address.
    pub(super) link: &'static str,
    /// The numbers of `read`, `write`, `mmap`, `munmap`, `rt_sigaction`, `rt_sigprocmask`,
    /// `setitimer`, `sigaltstack` and `exit_group`.
    pub(super) system_calls: [u32; 9],
}

const GENERIC_CALLS: [u32; 9] = [63, 64, 222, 215, 134, 135, 103, 132, 94];

const TABLE: &[Abi] = &[
    Abi {
        architecture: "x86-64",
        prefix: "x86_64",
        assembly: include_str!("x86_64.s"),
        integers: "rax rbx rcx rdx rsi rdi rbp r8 r9 r10 r11 r12 r13 r14 r15",
        floats: "xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7 xmm8 xmm9 xmm10 xmm11 xmm12 xmm13 xmm14 xmm15",
        float_bits: 128,
        callee_saved: "rbx rbp r12 r13 r14 r15",
        saves_half_floats: false,
        boxes_floats: false,
        link: "",
        system_calls: [0, 1, 9, 11, 13, 14, 38, 131, 231],
    },
    Abi {
        architecture: "aarch64",
        prefix: "aarch64-",
        assembly: include_str!("aarch64.s"),
        integers: "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 \
                   x24 x25 x26 x27 x28 fp",
        floats: "q0 q1 q2 q3 q4 q5 q6 q7 q8 q9 q10 q11 q12 q13 q14 q15 q16 q17 q18 q19 q20 q21 q22 q23 \
                 q24 q25 q26 q27 q28 q29 q30 q31",
        float_bits: 128,
        callee_saved: "x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 fp q8 q9 q10 q11 q12 q13 q14 q15",
        saves_half_floats: true,
        boxes_floats: false,
        link: "lr",
        system_calls: GENERIC_CALLS,
    },
    Abi {
        architecture: "riscv64",
        prefix: "riscv64-",
        assembly: include_str!("riscv64.s"),
        integers: "x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 \
                   x28 x29 x30 x31",
        floats: "f0_d f1_d f2_d f3_d f4_d f5_d f6_d f7_d f8_d f9_d f10_d f11_d f12_d f13_d f14_d f15_d \
                 f16_d f17_d f18_d f19_d f20_d f21_d f22_d f23_d f24_d f25_d f26_d f27_d f28_d f29_d \
                 f30_d f31_d",
        float_bits: 64,
        // Which floats are saved depends on the ABI, and the mask of each call tells.
        callee_saved: "x8 x9 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27",
        saves_half_floats: false,
        boxes_floats: true,
        link: "x1",
        system_calls: GENERIC_CALLS,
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
        TABLE
            .iter()
            .find(|abi| format!("{triple}-").starts_with(abi.prefix))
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
        of(self.integers, 64, false)
            .chain(of(self.floats, self.float_bits, true))
            .collect()
    }
}
