//! AMDGPU.

use super::FrameAction::*;
use super::{BlindSpot, Quirks};

pub(super) const QUIRKS: Quirks = Quirks {
    names: &["amdg"],
    // Each generation has instructions of its own.
    needs_cpu: true,
    // Copies of ordinary opcodes, which only keep spills from going after them.
    idle_terminator_suffix: Some("_term"),
    // The more waves run at once, the fewer registers each has.
    register_limiting_attributes: &[
        "amdgpu-waves-per-eu",
        "amdgpu-num-",
        "amdgpu-agpr-alloc",
        "amdgpu-flat-work-group-size",
    ],
    // Hints to the scheduler.
    markers: &[
        "IGLP_OPT",
        "SCHED_BARRIER",
        "SCHED_GROUP_BARRIER",
        "WAVE_BARRIER",
    ],
    // A copy of the inactive lanes too.
    copies: &["WWM_COPY"],
    // A scalar register is spilled to one lane of a vector register.
    lane_writes: &["SI_SPILL_S32_TO_VGPR", "V_WRITELANE_B32"],
    lane_reads: &["SI_RESTORE_S32_FROM_VGPR", "V_READLANE_B32"],
    // `DS_`, `SCRATCH_` and the others each access an address space of their own.
    opcode_families_never_alias: true,
    // Kernels, shaders and chained functions have no caller to return to.
    entry_point_keys: &["isEntryFunction", "isChainFunction"],
    // The lowest bit of an aligned address holds `$scc` while an offset is added.
    blind_spots: &[BlindSpot::ConditionInAddress {
        test: "S_BITCMP1_B32",
    }],
    // `si-lower-sgpr-spills` has saved them already, or nothing will.
    saved_before_frame_lowering: &["sgpr"],
    // It runs between the allocation of the scalar registers and that of the others.
    allocation_passes: &["si-lower-sgpr-spills"],
    // One merges constants, and the other changes the mask of active lanes.
    rewriting_passes: &["amdgpu-pre-ra-optimizations", "si-wqm"],
    // A function's own attributes and arguments decide which it sets aside.
    reserved_by_function: &["sgpr"],
    frame_opcodes: &[
        ("S_MOV_B32 S_ADD_I32 S_ADD_U32", Add(1)),
        ("S_SUB_I32 S_SUB_U32", Add(-1)),
        (
            "V_ACCVGPR_WRITE_B32_e64 V_ACCVGPR_READ_B32_e64 V_MOV_B32_e32",
            Copy,
        ),
    ],
    ..Quirks::NONE
};
