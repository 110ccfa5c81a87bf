//! SPARC.

use super::FrameAction::*;
use super::{BlindSpot, Quirks};

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["sparc"],
    // A store names its address first.
    stores_with_value_last: &[""],
    // A branch on a register has three bits of condition, and the others have four.
    inverting_bits: &[("BPR", 4), ("", 8)],
    unwinder_registers: &["i0", "i1"],
    // A leaf function gets the registers of its caller.
    blind_spots: &[BlindSpot::RegisterWindow {
        opener: "SAVE",
        is_in_window: |name| name.starts_with('i') && name != "icc",
    }],
    frame_opcodes: &[("ADDri SAVEri", Add(1)), ("RESTORErr", CloseWindow)],
    ..Quirks::NONE
};
