//! Hexagon.

use super::FrameAction::*;
use super::Quirks;

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["hexagon"],
    // A store names its address first.
    stores_with_value_last: &[""],
    // It tells a pair of vectors from its reverse by this.
    empty_subregisters: &["vsub_fake"],
    // `allocframe` pushes the frame pointer and the link register.
    frame_record_bytes: 8,
    // Each half of a pair of HVX vectors claims to access the whole slot.
    half_spills: &["V6_v"],
    // One turns selections into predicated instructions, and the other rewrites copies.
    rewriting_passes: &["expand-condsets"],
    unstoppable_rewriting: Some(("tfr-cleanup", "-hexagon-tfr-cleanup=false")),
    // It forms packets anew.
    assembler_rewrites: true,
    // To other assemblers this means a mnemonic that they do not know.
    missing_feature_complaint: Some(": invalid instruction"),
    frame_opcodes: &[
        ("A2_tfr C2_tfrpr C2_tfrrp", Copy),
        ("V6_vandqrt V6_vandvrt", Convert),
        ("A2_addi", Add(1)),
        ("S2_allocframe", Link(8)),
        ("L2_deallocframe L4_return", Leave),
        (
            "L2_loadrb_io L2_loadrub_io L2_loadrh_io L2_loadruh_io L2_loadri_io L2_loadrd_io",
            Access(1),
        ),
        (
            "S2_storerb_io S2_storerh_io S2_storeri_io S2_storerd_io",
            Access(1),
        ),
    ],
    ..Quirks::NONE
};
