//! MVE hardware loops under `VCTP` predicates. The steps inside a loop decide whether it is
//! tail-predicated, only converted, or reverted.

use super::*;

pub(super) const DEFINITION: Definition = Definition {
    name: "low-overhead-loops",
    target: Some("thumb2"),
    weight: 3,
    essential: &[(HardwareLoop, 14), (Integer, 3), (Vector, 4)],
    optional: &[
        MEMORY,
        FLOATS,
        SELECTS,
        CALLS,
        BRANCHES,
        &[(Copy, 1), (TupleMemory, 1)],
    ],
    stress: 0.05,
    least_size: 30,
    ..USUAL
};
