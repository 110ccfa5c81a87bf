//! Scalar registers spilled to the lanes of vector registers, beside whole-wave regions and
//! divergent control flow, in kernels and in callable functions.

use super::*;

pub(super) const DEFINITION: Definition = Definition {
    name: "sgpr-spills",
    target: Some("amdgpu"),
    weight: 3,
    essential: &[
        (Uniform, 12),
        (Call, 5),
        (Constraint, 3),
        (Integer, 2),
        (Observe, 1),
    ],
    optional: &[
        &[(WholeWave, 3)],
        &[(Region, 3)],
        &[(Frame, 1)],
        TUPLES,
        MEMORY,
        BRANCHES,
        LOOPS,
    ],
    reach: 40,
    longevity: 0.7,
    stress: 0.3,
    least_size: 40,
    ..USUAL
};
