//! Diamonds, jump tables and irreducible loops around small blocks: if-conversion, sinking,
//! hoisting, tail duplication, branch folding and block placement.

use super::*;

pub(super) const DEFINITION: Definition = Definition {
    name: "control-flow",
    weight: 3,
    essential: &[
        (Branch, 6),
        (Join, 5),
        (Else, 3),
        (Region, 2),
        (Integer, 8),
        (Constant, 2),
        (Uniform, 4),
    ],
    optional: &[
        LOOPS,
        &[(Irreducible, 1), (BackEdge, 2)],
        &[(Switch, 1)],
        &[(EarlyReturn, 1)],
        &[(Copy, 2)],
        FLOATS,
        VECTORS,
        MEMORY,
        SELECTS,
        CALLS,
        ATOMICS,
        UNDEFS,
        &[(TargetSpecific, 3)],
    ],
    stress: 0.1,
    ..USUAL
};
