//! PowerPC, with 64 bits and with 32.

use super::Recipe;

pub(super) fn recipe() -> Recipe {
    let triple = "powerpc64le-unknown-linux-gnu";
    let plain = Recipe::plain("ppc64le", triple, &["ppc64le"], &["-mcpu=pwr10"]);
    common(plain).and(&["powerpc64", "ppc64"])
}

pub(super) fn narrow_recipe() -> Recipe {
    let plain = Recipe::plain("ppc32", "powerpc-unknown-linux-gnu", &["ppc32"], &[""]);
    common(plain).and(&["ppc"])
}

fn common(plain: Recipe) -> Recipe {
    Recipe {
        long_double: Some("ppc_fp128"),
        // The embedded families.
        uncombined_features: &["booke", "e500", "efpu2", "ppc4xx", "ppc6xx", "spe"],
        // MIR does not say where the frame pointer is saved, so these would stay pseudo instructions.
        unresumable_opcodes: &["DYNALLOC", "PREPARE_PROBED_ALLOCA"],
        // `ppc-ctrloops` expands the inner loop, and takes the outer one to be an ordinary one.
        unnestable_loops: &["MTCTRloop", "MTCTR8loop"],
        ..plain
    }
}
