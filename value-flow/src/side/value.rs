//! A value is named by what made it.

use mirfuzz_mir::target::{Id, PhysReg};

use super::Cell;

/// Each is as of the last time that its step or node was run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Undefined,
    /// Bits that are not followed, such as those that a copy to a wider register makes up.
    Untracked,
    /// What a register such as `$xzr` always holds.
    Constant,
    /// What a register held on entry to the function.
    Argument(Id<PhysReg>),
    /// What a step put in the cell of one of its writes.
    Result(u32, u16),
    /// What the call of a step left behind.
    Clobbered(u32),
    /// What a cell holds at the start of a node.
    Merge(u32, Cell),
    /// An index into its trace's lanes.
    Lanes(u32),
}

impl Value {
    /// Whether any value may take its place.
    pub(crate) fn demands_nothing(self) -> bool {
        matches!(
            self,
            Value::Undefined | Value::Untracked | Value::Clobbered(_)
        )
    }
}
