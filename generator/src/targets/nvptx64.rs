//! NVIDIA's PTX, which has no physical registers.

use super::Recipe;

pub(super) fn recipe() -> Recipe {
    Recipe {
        // A global must be in the global address space.
        pointers: &["ptr addrspace(1)", "ptr", "ptr addrspace(3)"],
        ..Recipe::plain(
            "nvptx64",
            "nvptx64-nvidia-cuda",
            &["nvptx64"],
            &["-mcpu=sm_80"],
        )
        .and(&["nvptx"])
    }
}
