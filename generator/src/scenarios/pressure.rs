//! More live values than registers: splitting, spilling and rematerialisation, among early
//! clobbers, ties and register masks.

use super::*;

pub(super) const DEFINITION: Definition = Definition {
    name: "pressure",
    weight: 3,
    essential: &[
        (Integer, 6),
        (Constant, 4),
        (Memory, 4),
        (Uniform, 2),
        (Observe, 2),
        (Copy, 1),
    ],
    optional: &[
        &[(Constraint, 3)],
        &[(Call, 2)],
        FLOATS,
        VECTORS,
        SELECTS,
        ATOMICS,
        TUPLES,
        BRANCHES,
        LOOPS,
        REGIONS,
    ],
    reach: 40,
    longevity: 0.5,
    stress: 0.6,
    stops: &[Stop::Allocated, Stop::End, Stop::End],
    ..USUAL
};
