//! Basic blocks.

use super::{Instruction, IrName, Name, Position};

/// A basic block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// The `N` of `bb.N`. Operands refer to blocks by it.
    pub number: u32,
    /// The IR block of `bb.N.name`.
    pub name: Option<Name>,
    pub attributes: Vec<BlockAttribute>,
    /// `None` when there is no `successors:` line, and LLVM infers them.
    pub successors: Option<Vec<Successor>>,
    pub live_ins: Vec<LiveIn>,
    /// Flat, as in LLVM: see [`Instruction::bundled`].
    pub instructions: Vec<Instruction>,
    /// The `;` lines before the label.
    pub comments: Vec<String>,
    pub position: Position,
}

impl Block {
    pub fn new(number: u32) -> Self {
        Self {
            number,
            ..Self::default()
        }
    }

    /// Each bundle as its head followed by its members, and each other instruction alone.
    pub fn bundles(&self) -> impl DoubleEndedIterator<Item = &[Instruction]> {
        self.instructions.chunk_by(|_, next| next.bundled)
    }
}

/// What stands in parentheses after a block's label.
#[derive(Clone, Debug, PartialEq)]
pub enum BlockAttribute {
    /// `%ir-block.N`
    IrBlock(IrName),
    /// `address-taken`, until LLVM 15.
    AddressTaken,
    MachineBlockAddressTaken,
    IrBlockAddressTaken(IrName),
    LandingPad,
    InlineAsmBrIndirectTarget,
    EhFuncletEntry,
    EhScopeEntry,
    Align(u64),
    /// `bbsections`, with a number, `Cold` or `Exception`.
    Section(Name),
    /// `bb_id`, with the clone's number if it has one.
    Id(u32, Option<u32>),
    CallFrameSize(u32),
}

/// An edge of the control-flow graph.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Successor {
    /// The block's number.
    pub block: u32,
    /// A weight. LLVM scales those of a block to a sum of `0x80000000`.
    pub probability: Option<u32>,
}

impl Successor {
    pub fn new(block: u32) -> Self {
        Self {
            block,
            probability: None,
        }
    }
}

/// A physical register that is live on entry to a block.
#[derive(Clone, Debug, PartialEq)]
pub struct LiveIn {
    /// Without its `$`.
    pub register: Name,
    /// `None` for all lanes.
    pub lanes: Option<u64>,
}

impl LiveIn {
    pub fn new(register: impl Into<Name>) -> Self {
        Self {
            register: register.into(),
            lanes: None,
        }
    }
}
