//! GlobalISel's MIR as the IR translator leaves it: the combiners, the legalizer, bank selection
//! and instruction selection.

use super::*;

pub(super) const DEFINITION: Definition = Definition {
    name: "generic",
    generic: true,
    essential: &[(Integer, 10), (Constant, 3)],
    optional: &[
        FLOATS,
        VECTORS,
        MEMORY,
        SELECTS,
        CALLS,
        ATOMICS,
        UNDEFS,
        BRANCHES,
        LOOPS,
        REGIONS,
        &[(Frame, 1)],
    ],
    reach: 3,
    stress: 0.0,
    ..USUAL
};
