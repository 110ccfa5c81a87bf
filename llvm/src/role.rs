//! What a pass is for, whatever a build calls it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// GlobalISel's first pass.
    Translator,
    /// GlobalISel's last pass.
    Selector,
    /// The last pass of any instruction selection.
    EndOfSelection,
    /// From the first of these on, analyses are updated in place.
    LeavesSsa,
    TwoAddress,
    Coalescer,
    Allocator,
    /// Reads what an allocator keeps in memory.
    FinishesAllocation,
    FrameLowering,
    /// After it, copies are instructions of the target.
    CopyLowering,
    /// Near the end of the pipeline of every release and target.
    DebugValues,
    /// Adds functions, or ends MIR.
    EndsFunctions,
}

impl Role {
    /// The names of the passes that have this role. See [`crate::Pass::is_named`].
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Role::Translator => &["irtranslator"],
            Role::Selector => &["instruction-select"],
            Role::EndOfSelection => &["finalize-isel"],
            Role::LeavesSsa => &["detect-dead-lanes", "phi-node-elimination"],
            Role::TwoAddress => &["twoaddressinstruction"],
            Role::Coalescer => &["register-coalescer", "simple-register-coalescing"],
            Role::Allocator => &["greedy", "regallocbasic", "regallocfast", "regallocpbqp"],
            Role::FinishesAllocation => &["virtregrewriter", "stack-slot-coloring"],
            Role::FrameLowering => &["prologepilog"],
            Role::CopyLowering => &["postrapseudos"],
            Role::DebugValues => &["livedebugvalues"],
            Role::EndsFunctions => &["machine-outliner"],
        }
    }
}

/// LLVM is putting hyphens into its passes' names one by one, as in `prolog-epilog`.
pub fn is_same_name(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.replace('-', "");
    letters(one).eq_ignore_ascii_case(&letters(other))
}
