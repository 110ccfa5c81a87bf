//! Tuples with partial and undefined lanes, copied about and kept across calls: the coalescer,
//! `greedy` and `virtregrewriter`.

use super::*;

pub(super) const DEFINITION: Definition = Definition {
    name: "subregs",
    weight: 5,
    essential: &[
        (Sequence, 8),
        (Insert, 10),
        (Extract, 8),
        (Copy, 4),
        (Observe, 3),
        (TupleMemory, 2),
    ],
    optional: &[
        &[(Undef, 4)],
        BRANCHES,
        LOOPS,
        REGIONS,
        CALLS,
        SCALARS,
        VECTORS,
        MEMORY,
    ],
    longevity: 0.15,
    stress: 0.5,
    stops: &[Stop::Allocated, Stop::End],
    ..USUAL
};
