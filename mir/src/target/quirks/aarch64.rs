//! AArch64.

use super::FrameAction::*;
use super::{BlindSpot, Quirks};

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["aarch64", "arm64"],
    // It holds the taint.
    reserving_attributes: &[("speculative_load_hardening", "x16")],
    blind_spots: &[BlindSpot::OutlinedFrame {
        prologue: "HOM_Prolog",
    }],
    // Opposite conditions are numbered in pairs.
    inverting_bits: &[("", 1)],

    // Whatever a copy becomes, it also writes the bits above its register.
    cleared_by_copy: parts_above,
    // One memory operand may stand for both registers.
    pair_stores: &["STP"],
    // These sign the return address and check it.
    transparent_pseudos: &["PAUTH_"],
    frame_opcodes: &[
        ("ORRXrs", Copy),
        ("ADDXri", AddShifted(1)),
        ("SUBXri", AddShifted(-1)),
        ("ANDXri", Align),
        ("ADDVL_XXI ADDSVL_XXI", AddVectors(16)),
        ("ADDPL_XXI ADDSPL_XXI", AddVectors(2)),
        (
            "LDRBBui STRBBui LDRBui STRBui LDURXi STURXi LDURWi STURWi",
            Access(1),
        ),
        (
            "LDURSi STURSi LDURDi STURDi LDURQi STURQi LDURBBi STURBBi LDURHHi STURHHi",
            Access(1),
        ),
        ("LDRHHui STRHHui LDRHui STRHui", Access(2)),
        ("LDRWui STRWui LDRSui STRSui LDPWi STPWi", Access(4)),
        (
            "LDRXui STRXui LDRDui STRDui LDPXi STPXi LDPDi STPDi",
            Access(8),
        ),
        ("LDRQui STRQui LDPQi STPQi", Access(16)),
        ("STRXpre STRDpre STRQpre", PreIndexed(1)),
        ("LDRXpost LDRDpost LDRQpost STRXpost", PostIndexed(1)),
        ("STPXpre STPDpre", PreIndexed(8)),
        ("LDPXpost LDPDpost", PostIndexed(8)),
        ("STPQpre", PreIndexed(16)),
        ("LDPQpost", PostIndexed(16)),
    ],
    ..Quirks::NONE
};

/// The parts that LLVM has for the bits above a register. No operand can name them.
fn parts_above(register: &str) -> Vec<String> {
    let (letter, number) = register.split_at_checked(1).unwrap_or_default();
    let sizes = if letter == "w" { "w" } else { "bhsdq" };
    let larger = sizes.find(letter).map_or("", |first| &sizes[first..]);
    Vec::from_iter(larger.chars().map(|size| format!("{size}{number}_hi")))
}
