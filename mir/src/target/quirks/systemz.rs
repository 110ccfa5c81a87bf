//! SystemZ.

use super::FrameAction::*;
use super::{Addressing, BlindSpot, Quirks};

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["systemz", "s390x"],
    // It folds a spill into a copy from memory to memory. To fold one into a comparison it swaps the
    // operands, and mends whatever reads the condition.
    blind_spots: &[BlindSpot::FoldedSpills],
    // A caller sets this much aside for its callee's registers.
    frame_origin: 160,
    // Base, displacement and index.
    addressing: Addressing::IndexMayFollow,
    frame_opcodes: &[
        ("LGR", Copy),
        ("AGHI AGFI", Add(1)),
        ("STMG", SaveAll),
        ("LMG", RestoreAll),
        (
            "LG STG LMux STMux LD STD LDY STDY VL VST VL64 VST64",
            Access(1),
        ),
    ],
    ..Quirks::NONE
};
