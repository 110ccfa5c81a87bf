//! Counted loops for the pipeliner, and code so long that branches are out of reach.

use super::*;

pub(super) const DEFINITION: Definition = Definition {
    name: "loops",
    weight: 1,
    essential: &[
        (Kernel, 4),
        (Integer, 4),
        (Uniform, 1),
        (Memory, 2),
        (Branch, 2),
        (Join, 2),
    ],
    optional: &[
        &[(Padding, 2)],
        &[(TargetSpecific, 3)],
        FLOATS,
        VECTORS,
        LOOPS,
        REGIONS,
    ],
    stress: 0.05,
    ..USUAL
};
