//! LLVM's back ends, and which of the stored targets a person means by a name.

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct BackEnd {
    /// As its folder in LLVM is named, and as the titles of its issues start.
    pub(crate) name: &'static str,
    /// How its targets and triples start.
    starts: &'static [&'static str],
    /// One that `llc` takes.
    pub(crate) triple: &'static str,
}

const fn back_end(
    name: &'static str,
    starts: &'static [&'static str],
    triple: &'static str,
) -> BackEnd {
    BackEnd {
        name,
        starts,
        triple,
    }
}

/// `LLVM_ALL_EXPERIMENTAL_TARGETS`, which a release is built without.
const EXPERIMENTAL: &[&str] = &["ARC", "CSKY", "DirectX", "M68k", "Xtensa"];

/// Words that people use for a back end, and that are the name of no single target.
const NICKNAMES: &[&str] = &[
    "loongarch",
    "nvptx",
    "powerpc",
    "ppc",
    "riscv",
    "thumb",
    "wasm",
    "x86",
];

impl BackEnd {
    /// The first that fits counts.
    pub(crate) const ALL: &[BackEnd] = &[
        back_end("X86", &["x86", "i386", "i486", "i586", "i686"], "x86_64"),
        back_end("AArch64", &["aarch64", "arm64"], "aarch64"),
        back_end("ARM", &["arm", "thumb"], "thumbv8.1m.main"),
        back_end("AMDGPU", &["amdg", "r600"], "amdgcn-amd-amdhsa"),
        back_end("RISCV", &["riscv"], "riscv64"),
        back_end("PowerPC", &["ppc", "powerpc"], "powerpc64le"),
        back_end("SystemZ", &["systemz", "s390x"], "s390x"),
        back_end("Hexagon", &["hexagon"], "hexagon"),
        back_end("Mips", &["mips"], "mips"),
        back_end("LoongArch", &["loongarch"], "loongarch64"),
        back_end("WebAssembly", &["wasm"], "wasm32"),
        back_end("NVPTX", &["nvptx"], "nvptx64"),
        back_end("AVR", &["avr"], "avr"),
        back_end("BPF", &["bpf"], "bpfel"),
        back_end("MSP430", &["msp430"], "msp430"),
        back_end("Sparc", &["sparc"], "sparcv9"),
        back_end("XCore", &["xcore"], "xcore"),
        back_end("Lanai", &["lanai"], "lanai"),
        back_end("SPIRV", &["spirv"], "spirv64"),
        back_end("VE", &["ve"], "ve"),
        back_end("ARC", &["arc"], "arc"),
        back_end("CSKY", &["csky"], "csky"),
        back_end("DirectX", &["dxil"], "dxil"),
        back_end("M68k", &["m68k"], "m68k"),
        back_end("Xtensa", &["xtensa"], "xtensa"),
    ];

    pub(crate) fn of(target: &str) -> Option<&'static BackEnd> {
        let fits = |one: &&BackEnd| one.starts.iter().any(|start| target.starts_with(start));
        BackEnd::ALL.iter().find(fits)
    }

    /// `aarch64` is one target, and `AArch64` is the back end.
    pub(crate) fn named(word: &str) -> Option<&'static BackEnd> {
        let lower = word.to_ascii_lowercase().replace('-', "");
        match NICKNAMES.contains(&&*lower) {
            true => BackEnd::of(&lower),
            false => BackEnd::ALL.iter().find(|one| one.name == word),
        }
    }
}

pub(crate) fn is_experimental(target: &str) -> bool {
    BackEnd::of(target).is_some_and(|one| EXPERIMENTAL.contains(&one.name))
}

/// Whether `target` is among `names`, which are targets and back ends with commas between them.
pub(crate) fn is_among(target: &str, names: &str) -> bool {
    let is_of = |named| BackEnd::of(target) == Some(named);
    let mut names = names.split(',').map(str::trim);
    names.any(|name| name == target || BackEnd::named(name).is_some_and(is_of))
}
