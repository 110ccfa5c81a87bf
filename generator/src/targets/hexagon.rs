//! Hexagon, with HVX.

use super::Recipe;

pub(super) fn recipe() -> Recipe {
    let subtargets = ["-mcpu=hexagonv68 -mattr=+hvxv68,+hvx-length64b"];
    Recipe {
        // With an object of variable size, selection addresses all others from a base register.
        unresumable_opcodes: &["PS_alloca"],
        ..Recipe::plain("hexagon", "hexagon-unknown-elf", &["hexagon"], &subtargets)
    }
}
