//! PowerPC.

use super::FrameAction::*;
use super::Quirks;

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["ppc", "powerpc"],
    // A predicate holds the `BO` field, which has a bit for the sense and two for the likely way.
    inverting_bits: &[("", 8)],
    branch_hint_bits: 3,
    // It may save registers before it makes the frame, and then adds its size to their offsets.
    shifts_fixed_objects: true,
    // `ppc-ctrloops` takes the one user of this for the branch of its loop.
    single_use_results: &["DecreaseCTR"],
    frame_opcodes: &[
        ("OR OR8", Copy),
        ("ADDI ADDI8 ADD4 ADD8 LI LI8 STDUX STWUX", Add(1)),
        ("LIS LIS8 ADDIS ADDIS8", Add(1 << 16)),
        ("ORI ORI8", Or),
        ("STDU STWU", PreIndexed(1)),
        ("LD LWZ", Leave),
        (
            "STD STW STB STH LBZ LHZ STFD STFS LFD LFS DFSTOREf64 DFLOADf64",
            OffsetAccess,
        ),
    ],
    ..Quirks::NONE
};
