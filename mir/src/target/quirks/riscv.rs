//! RISC-V.

use super::FrameAction::*;
use super::Quirks;

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["riscv"],
    // No offset is scaled by the size of its access.
    offsets_count_bytes: true,
    // The size of a slot for vectors counts in multiples of `vscale`.
    scalable_register_bits: Some(64),
    // It moves the vector length from an operand to a register of its own.
    rewriting_passes: &["riscv-insert-vsetvli"],
    frame_opcodes: &[
        ("ADDI ADDIW ADD", Add(1)),
        ("LUI", Add(1 << 12)),
        ("SUB", Subtract),
        ("ANDI", Align),
        ("SLLI", ShiftLeft),
        ("MUL", Multiply),
        ("SH1ADD", AddMultiple(2)),
        ("SH2ADD", AddMultiple(4)),
        ("SH3ADD", AddMultiple(8)),
        ("PseudoReadVLENB", VectorLength(8)),
        (
            "LB LBU LH LHU LW LWU LD SB SH SW SD FLH FLW FLD FSH FSW FSD",
            Access(1),
        ),
        ("CM_PUSH QC_CM_PUSH", SaveAll),
        ("CM_POP QC_CM_POP", RestoreAll),
    ],
    ..Quirks::NONE
};
