//! LoongArch.

use super::FrameAction::*;
use super::Quirks;

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["loongarch"],
    // No offset is scaled by the size of its access.
    offsets_count_bytes: true,
    frame_opcodes: &[
        ("OR", Copy),
        ("ADDI_W ADDI_D ADD_W ADD_D", Add(1)),
        ("LU12I_W", Add(1 << 12)),
        ("ORI", Or),
        ("SUB_W SUB_D", Subtract),
        ("LD_W LD_D ST_W ST_D FLD_S FLD_D FST_S FST_D", Access(1)),
    ],
    ..Quirks::NONE
};
