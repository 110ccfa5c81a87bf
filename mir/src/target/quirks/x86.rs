//! x86, with 32 bits and with 64.

use super::FrameAction::*;
use super::{Addressing, BlindSpot, Quirks};

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["x86", "i386", "i486", "i586", "i686"],
    // Opposite conditions are numbered in pairs.
    inverting_bits: &[("", 1)],
    // No offset is scaled by the size of its access.
    offsets_count_bytes: true,
    // A store names its address first.
    stores_with_value_last: &[""],

    // `x86-flags-copy-lowering` replaces each pair of copies by tests, and asserts that none is left.
    copied_flags: Some("eflags"),
    // The first three are rematerialised as the last where the flags are live.
    constant_moves: &[
        ("MOV32r0", Some(0)),
        ("MOV32r1", Some(1)),
        ("MOV32r_1", Some(-1)),
        ("MOV32ri", None),
    ],
    // MIR does not say that a function pushes arguments, so LLVM makes the frame of one that does not.
    blind_spots: &[BlindSpot::PushedArguments],
    // A call pushes the return address.
    frame_origin: 4,
    // Base, scale, index, displacement and segment.
    addressing: Addressing::FiveOperands,
    // APX pushes the first of its two registers first.
    reversed_pushes: &["PUSH2"],
    // It merges the domains that reach a block one predecessor after another.
    follow_predecessors: &["X86 Execution Dependency Fix"],
    frame_opcodes: &[
        ("MOV64rr MOV32rr", Copy),
        (
            "ADD64ri32 ADD32ri ADD64rr ADD32rr MOV64ri MOV64ri32 MOV32ri64 MOV32ri",
            Add(1),
        ),
        ("SUB64ri32 SUB32ri", Add(-1)),
        ("SUB64rr SUB32rr", Subtract),
        ("AND64ri32 AND32ri", Align),
        ("LEA64r LEA32r", Address),
        (
            "PUSH64r PUSHP64r PUSH2 PUSH2P PUSH64i32 PUSH64i8 PUSH64rmm PUSHF64",
            Push(8),
        ),
        ("POP64r POPP64r POP2 POP2P POPF64", Pop(8)),
        ("PUSH32r PUSH32i PUSH32i8 PUSH32rmm PUSHF32", Push(4)),
        ("POP32r POPF32", Pop(4)),
    ],
    ..Quirks::NONE
};

pub(super) const WIDE: Quirks = Quirks {
    names: &["x86-64", "x86_64"],
    frame_origin: 8,
    ..QUIRKS
};
