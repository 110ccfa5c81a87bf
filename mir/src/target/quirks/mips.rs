//! Mips.

use super::FrameAction::*;
use super::{BlindSpot, Quirks};

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["mips"],
    // No offset is scaled by the size of its access.
    offsets_count_bytes: true,
    // These have `isMoveReg`, though they extend a sign.
    false_moves: &["SLL64_32", "SLL64_64"],
    // It says of both halves of a double that they are the first.
    second_half_offset: Some(4),
    // In some modes a double is built or taken apart through a slot, which frame lowering adds.
    moves_through_slots: true,
    blind_spots: &[
        BlindSpot::SplitAccumulator { read: "PseudoMFHI" },
        BlindSpot::SplitAccumulator { read: "MFHI_DSP" },
    ],
    frame_opcodes: &[
        ("OR OR64", Copy),
        ("ADDiu DADDiu ADDu DADDu LEA_ADDiu LEA_ADDiu64", Add(1)),
        ("LUi LUi64", Add(1 << 16)),
        ("ORi ORi64", Or),
        ("SUBu DSUBu", Subtract),
        ("LW SW LD SD LDC1 SDC1 LDC164 SDC164 LWC1 SWC1", Access(1)),
    ],
    ..Quirks::NONE
};
