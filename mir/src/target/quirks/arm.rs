//! ARM and Thumb.

use super::FrameAction::*;
use super::Quirks;
use crate::{Instruction, Register};

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["arm", "thumb"],
    assembler_cpus: &[("v7s-apple", "swift"), ("v7k-apple", "cortex-a7")],
    // Opposite conditions are numbered in pairs.
    inverting_bits: &[("", 1)],

    provisional: is_unpaired,

    // NEON names the address first.
    stores_with_value_last: &["VST1"],
    // One memory operand stands for both registers.
    pair_stores: &["STRD", "t2STRDi"],
    // A function may return by popping its saved link register into the program counter.
    pops_link_register: Some(("lr", "pc")),
    // It merges the domains that reach a block one predecessor after another.
    follow_predecessors: &["ARM Execution Domain Fix"],
    // Where there is only MVE, it cannot even parse NEON, and says so in many ways.
    missing_feature_complaint: Some("error: "),
    frame_opcodes: &[
        ("tMOVr t2MOVr MOVr", Copy),
        (
            "ADDri t2ADDri t2ADDri12 t2ADDspImm t2ADDspImm12 tADDhirr tADDspr t2ADDrr ADDrr",
            Add(1),
        ),
        ("t2MOVi16 t2MOVi32imm MOVi16 MOVi32imm tLDRpci", Add(1)),
        ("SUBri t2SUBri t2SUBri12 t2SUBspImm t2SUBspImm12", Add(-1)),
        ("t2SUBrr SUBrr", Subtract),
        ("t2BFC BFC BICri", Align),
        ("tADDspi tADDrSPi tADDframe", Add(4)),
        ("tSUBspi", Add(-4)),
        (
            "t2LDRi12 t2STRi12 t2LDRi8 t2STRi8 t2LDRBi12 t2STRBi12 t2LDRHi12 t2STRHi12",
            Access(1),
        ),
        (
            "t2LDRDi8 t2STRDi8 LDRi12 STRi12 MVE_VLDRWU32 MVE_VSTRWU32",
            Access(1),
        ),
        ("tLDRspi tSTRspi", Access(4)),
        ("tPUSH t2STMDB_UPD STMDB_UPD t2STR_PRE STR_PRE_IMM", Push(4)),
        (
            "tPOP tPOP_RET t2LDMIA_UPD t2LDMIA_RET LDMIA_UPD LDMIA_RET t2LDR_POST LDR_POST_IMM",
            Pop(4),
        ),
        ("VSTMDDB_UPD", Push(8)),
        ("VLDMDIA_UPD", Pop(8)),
    ],
    ..Quirks::NONE
};

/// ARM mode's `LDRD` and `STRD` encode an even register and the next. Allocation takes that for a hint,
/// and `arm-ldst-opt` splits those that have others.
fn is_unpaired(instruction: &Instruction) -> bool {
    let number = |index: usize| match &instruction.operands.get(index)?.as_register()?.register {
        Register::Physical(name) => name.strip_prefix('r')?.parse::<u8>().ok(),
        _ => None,
    };
    let is_pair = |(even, odd): (u8, u8)| even.is_multiple_of(2) && odd == even + 1;
    ["LDRD", "STRD"].contains(&&*instruction.opcode)
        && !number(0).zip(number(1)).is_some_and(is_pair)
}
