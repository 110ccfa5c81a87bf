//! ARM mode and Thumb-1. The features of their back end belong to profiles that do not mix.

use super::Recipe;

/// The first need a coprocessor to be configured, and the second belongs to a prologue.
const UNPROBED: &[&str] = &["llvm.arm.cde.", "llvm.arm.gnu.eabi.mcount"];
/// Some of MVE's select where there is only NEON, and the assembler takes them for NEON's.
pub(super) const TYPED: &[(&str, &str)] = &[("llvm.arm.mve.", "v4i1")];
pub(super) const PROFILES: &[&str] = &["aclass", "rclass", "mclass"];

pub(super) fn recipe() -> Recipe {
    let subtargets = [
        "-mcpu=cortex-a9 -mattr=+neon",
        "-mcpu=cortex-a15 -mattr=+neon,+thumb-mode",
    ];
    Recipe {
        profiles: PROFILES,
        has_free_features: false,
        unprobed_intrinsics: UNPROBED,
        typed_intrinsics: TYPED,
        ..Recipe::plain(
            "arm",
            "armv7a-unknown-linux-gnueabihf",
            &["arm"],
            &subtargets,
        )
        .and(&["arm"])
    }
}

pub(super) fn thumb1_recipe() -> Recipe {
    let relatives = ["thumb-", "thumbv4", "thumbv5", "thumbv6-", "thumbv8m.base"];
    Recipe {
        cpus: &[
            "cortex-m0",
            "cortex-m1",
            "cortex-m23",
            "arm7t",
            "arm9",
            "arm1136",
        ],
        profiles: PROFILES,
        has_free_features: false,
        unprobed_intrinsics: UNPROBED,
        typed_intrinsics: TYPED,
        ..Recipe::plain("thumb1", "thumbv6m-none-eabi", &["thumb"], &[""]).and(&relatives)
    }
}
