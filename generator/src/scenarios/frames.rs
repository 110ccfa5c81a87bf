//! Fixed, aligned, large and variable-sized objects, lifetimes, callee saves and scavenging:
//! `stack-coloring`, `shrink-wrap` and `prologepilog`.

use super::*;

pub(super) const DEFINITION: Definition = Definition {
    name: "frames",
    essential: &[
        (Frame, 8),
        (Integer, 3),
        (Uniform, 1),
        (Branch, 2),
        (Join, 1),
        (EarlyReturn, 2),
    ],
    optional: &[
        &[(Lifetime, 4)],
        &[(DynamicFrame, 1)],
        &[(Call, 3)],
        &[(Constraint, 1)],
        FLOATS,
        VECTORS,
        MEMORY,
        LOOPS,
        REGIONS,
    ],
    reach: 16,
    longevity: 0.2,
    ..USUAL
};
