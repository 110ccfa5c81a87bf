//! Stack objects, and references to them.

use super::{Mapping, Name, Position};

keywords! {
    /// The `type` of a stack object.
    pub enum StackObjectKind {
        Default = "default",
        SpillSlot = "spill-slot",
        VariableSized = "variable-sized",
    }
}

/// A row of `stack:` or `fixedStack:`. A field that is `None` is not printed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct StackObject {
    pub id: u32,
    /// The IR `alloca` that it stands for.
    pub name: Option<Name>,
    pub kind: Option<StackObjectKind>,
    pub offset: Option<i64>,
    pub size: Option<u64>,
    pub alignment: Option<u64>,
    /// `stack-id`, `callee-saved-register`, `debug-info-variable` and any other key.
    pub other: Mapping,
    pub position: Position,
}

impl StackObject {
    pub fn new(id: u32, size: u64, alignment: u64) -> Self {
        Self {
            id,
            size: Some(size),
            alignment: Some(alignment),
            ..Self::default()
        }
    }
}

/// A reference to a stack object by its `id`.
///
/// The name in `%stack.0.name` is the object's: the parser checks it and the printer adds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum StackSlot {
    /// `%stack.N`
    Ordinary(u32),
    /// `%fixed-stack.N`
    Fixed(u32),
}
