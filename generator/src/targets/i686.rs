//! 32-bit x86, with SSE2 and with x87 alone.

use super::{Recipe, x86_64};

pub(super) fn recipe() -> Recipe {
    let wide = x86_64::recipe();
    let subtargets = ["-mcpu=pentium4", "-mcpu=i686"];
    Recipe {
        nop: wide.nop,
        unprobed_intrinsics: wide.unprobed_intrinsics,
        flag_outputs: wide.flag_outputs,
        confined_classes: wide.confined_classes,
        probes: x86_64::x87,
        ..Recipe::plain("i686", "i686-unknown-linux-gnu", &["x86"], &subtargets)
            .and(&["i386", "i486", "i586"])
    }
}
