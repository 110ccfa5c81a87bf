//! What a language's runtime asks of a back end: unwinding, garbage collection, variadic
//! functions, checked calls and values kept for a debugger.

use super::*;

pub(super) const DEFINITION: Definition = Definition {
    name: "runtime",
    essential: &[
        (Integer, 6),
        (Uniform, 1),
        (Memory, 3),
        (Call, 1),
        (Branch, 2),
        (Join, 2),
    ],
    optional: &[
        &[(Exception, 3), (Funclet, 2)],
        &[(AssemblyBranch, 2)],
        &[(Statepoint, 3)],
        &[(Variadic, 1)],
        &[(FakeUse, 3)],
        &[(CheckedCall, 1)],
        &[(TargetSpecific, 3)],
        &[(Frame, 2)],
        FLOATS,
        VECTORS,
        LOOPS,
    ],
    reach: 20,
    longevity: 0.3,
    stress: 0.4,
    ..USUAL
};
