//! M68k.

use super::FrameAction::*;
use super::Quirks;

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["m68k"],
    // A store names its address first.
    stores_with_value_last: &[""],
    // It has the mode `(d8,PC,Xn)`.
    indexes_pc_relative: true,
    // A call pushes the return address.
    frame_origin: 4,
    frame_opcodes: &[
        ("MOV32aa", Copy),
        ("ADD32ai", Add(1)),
        ("SUB32ai", Add(-1)),
        ("MOVM32pm", SaveAll),
        ("MOVM32mp", RestoreAll),
        ("UNLK", CloseWindow),
        (
            "MOV32rp MOV32pr MOV16rp MOV16pr MOV8dp MOV8pd",
            OffsetAccess,
        ),
    ],
    ..Quirks::NONE
};
