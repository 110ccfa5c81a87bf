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
    /// An `invoke`, with its landing pad.
    Exception,
    /// The same on Windows, where the handler is a function within the function.
    Funclet,
    /// `callbr`
    AssemblyBranch,
    /// Statepoints, stack maps and patch points.
    Statepoint,
    Variadic,
    FakeUse,
    /// A call whose callee's type is checked by kcfi.
    CheckedCall,
    /// A counted loop of one block, as the pipeliner wants it.
    Kernel,
    /// So many bytes that a branch over them is out of reach.
    Padding,
    /// What one pass of one target looks for.
    TargetSpecific,
    /// One of the dialect's extra idioms: an intrinsic, or a piece of a test.
    Extra,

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
    /// Whether its idioms may use the stack.
    pub(crate) fn may_use_stack(self) -> bool {
        use Feature::*;
        matches!(self, Call | Frame | DynamicFrame | Lifetime) || self.is_exotic()
    }

    /// Whether its idioms may rely on what MIR does not hold, even on a tuned subtarget.
    pub(crate) fn is_exotic(self) -> bool {
        use Feature::*;
        matches!(
            self,
            Exception
                | Funclet
                | AssemblyBranch
                | Statepoint
                | Variadic
                | FakeUse
                | CheckedCall
                | Kernel
                | Padding
                | TargetSpecific
                | Extra
        )
    }

    /// What follows the attributes of an IR function that has it.
    pub(crate) fn clause(self) -> Option<&'static str> {
        match self {
            Feature::Statepoint => Some(r#"gc "statepoint-example""#),
            Feature::Exception => Some("personality ptr @callee"),
            Feature::Funclet => Some("personality ptr @__CxxFrameHandler3"),
            _ => None,
        }
    }

    /// Whether its idioms end in several exits.
    pub(crate) fn forks(self) -> bool {
        matches!(self, Feature::Branch | Feature::Switch)
    }
}
