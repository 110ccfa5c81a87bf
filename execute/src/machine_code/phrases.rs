//! The few instructions that are added to a function so that it can be run, as MIR spells them.

use mirfuzz_mir::Instruction;

#[derive(Debug)]
pub(super) struct Phrases {
    /// The last is for Thumb.
    pub(super) returns: &'static [&'static str],
    /// Each gives `{register}`, of an integer slot or of another, a value, and changes no flags.
    pub(super) definitions: [&'static str; 2],
    /// Puts in `{base}` the address 0x2000_0000, where the values go that a function only keeps alive.
    pub(super) base: &'static str,
    /// A class, a store of `{value}` from it, and the unit of its `{offset}`. With none, no function
    /// is generated for this machine.
    pub(super) stores: &'static [(&'static str, &'static str, u32)],
}

/// None for an empty phrase.
pub(super) fn filled(phrase: &str, blanks: &[(&str, &str)]) -> Option<Instruction> {
    let fill =
        |text: String, (blank, word): &(&str, &str)| text.replace(&format!("{{{blank}}}"), word);
    let text = blanks.iter().fold(phrase.to_owned(), fill);
    text.parse().ok().filter(|_| !text.is_empty())
}

pub(super) const X86_64: Phrases = Phrases {
    returns: &["RET64"],
    definitions: [
        "{register} = MOV64ri 0",
        "{register} = XORPSrr undef {register}, undef {register}",
    ],
    base: "{base}:gr64 = MOV64ri32 536870912",
    stores: &[
        (
            "gr8",
            "MOV8mr {base}, 1, $noreg, {offset}, $noreg, {value}",
            1,
        ),
        (
            "gr16",
            "MOV16mr {base}, 1, $noreg, {offset}, $noreg, {value}",
            1,
        ),
        (
            "gr32",
            "MOV32mr {base}, 1, $noreg, {offset}, $noreg, {value}",
            1,
        ),
        (
            "gr64",
            "MOV64mr {base}, 1, $noreg, {offset}, $noreg, {value}",
            1,
        ),
        (
            "fr32",
            "MOVSSmr {base}, 1, $noreg, {offset}, $noreg, {value}",
            1,
        ),
        (
            "fr64",
            "MOVSDmr {base}, 1, $noreg, {offset}, $noreg, {value}",
            1,
        ),
        (
            "vr128",
            "MOVUPSmr {base}, 1, $noreg, {offset}, $noreg, {value}",
            1,
        ),
        (
            "vr256",
            "VMOVUPSYmr {base}, 1, $noreg, {offset}, $noreg, {value}",
            1,
        ),
    ],
};

pub(super) const I686: Phrases = Phrases {
    returns: &["RET32"],
    definitions: ["{register} = MOV32ri 0", X86_64.definitions[1]],
    base: "{base}:gr32 = MOV32ri 536870912",
    ..X86_64
};

pub(super) const AARCH64: Phrases = Phrases {
    returns: &["RET undef $lr"],
    definitions: ["{register} = MOVZXi 0, 0", "{register} = MOVIv2d_ns 0"],
    base: "{base}:gpr64common = MOVZXi 8192, 16",
    stores: &[
        ("gpr32", "STRWui {value}, {base}, {offset}", 4),
        ("gpr64", "STRXui {value}, {base}, {offset}", 8),
        ("fpr8", "STRBui {value}, {base}, {offset}", 1),
        ("fpr16", "STRHui {value}, {base}, {offset}", 2),
        ("fpr32", "STRSui {value}, {base}, {offset}", 4),
        ("fpr64", "STRDui {value}, {base}, {offset}", 8),
        ("fpr128", "STRQui {value}, {base}, {offset}", 16),
    ],
};

pub(super) const ARM: Phrases = Phrases {
    returns: &["BX_RET 14, $noreg", "tBX_RET 14, $noreg"],
    // Each instruction set has its own.
    definitions: ["", ""],
    base: "{base}:gpr = MOVi 536870912, 14, $noreg, $noreg",
    stores: &[
        ("gpr", "STRi12 {value}, {base}, {offset}, 14, $noreg", 1),
        ("spr", "VSTRS {value}, {base}, {offset}, 14, $noreg", 4),
        ("dpr", "VSTRD {value}, {base}, {offset}, 14, $noreg", 4),
    ],
};

pub(super) const RISCV64: Phrases = Phrases {
    returns: &["PseudoRET"],
    definitions: ["{register} = ADDI $x0, 0", ""],
    base: "{base}:gpr = LUI 131072",
    stores: &[
        ("gpr", "SD {value}, {base}, {offset}", 1),
        ("fpr16", "FSH {value}, {base}, {offset}", 1),
        ("fpr32", "FSW {value}, {base}, {offset}", 1),
        ("fpr64", "FSD {value}, {base}, {offset}", 1),
    ],
};

pub(super) const RISCV32: Phrases = Phrases {
    stores: &[
        ("gpr", "SW {value}, {base}, {offset}", 1),
        ("fpr32", "FSW {value}, {base}, {offset}", 1),
        ("fpr64", "FSD {value}, {base}, {offset}", 1),
    ],
    ..RISCV64
};

/// Some of its operations on words read the whole register, so a value cannot be chosen by its class.
pub(super) const PPC64: Phrases = Phrases {
    returns: &["BLR8 implicit $lr8, implicit $rm"],
    definitions: ["{register} = LI8 0", ""],
    base: "",
    stores: &[],
};
