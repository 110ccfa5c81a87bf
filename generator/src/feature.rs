//! What one step of a function can be. A setup turns on some of these, each with a weight.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Feature {
    // Idioms, which are learned from the probes of the same feature.
    Integer,
    Float,
    Vector,
    Constant,
    Select,
    Memory,
    Atomic,
    /// Loads and stores of several registers at once.
    TupleMemory,
    /// AMDGPU's scalar unit.
    Uniform,
    Call,
    /// Inline assembly with ties, early clobbers and clobbered registers.
    Constraint,
    Frame,
    DynamicFrame,
    Lifetime,
    /// An `if` or a loop, with other steps inside.
    Region,
    HardwareLoop,
    WholeWave,
    /// A conditional branch, one side of which is joined later.
    Branch,
    Switch,

    // Edges.
    Join,
    Else,
    EarlyReturn,
    LoopHeader,
    /// A loop header that a branch also jumps past, into the loop.
    Irreducible,
    BackEdge,

    // Moves of registers and their parts.
    Copy,
    Sequence,
    Insert,
    Extract,
    Undef,
    Observe,
}

impl Feature {
    /// Whether it needs a function that has a stack pointer.
    pub(crate) fn needs_frame(self) -> bool {
        use Feature::*;
        matches!(self, Call | Frame | DynamicFrame | Lifetime)
    }

    /// Whether its idioms end in several exits.
    pub(crate) fn forks(self) -> bool {
        matches!(self, Feature::Branch | Feature::Switch)
    }
}
