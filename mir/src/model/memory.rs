//! Memory operands: what follows the `::` of an instruction.

use super::{IrName, Metadata, Name, StackSlot, Type};

bitflags::bitflags! {
    /// What a memory operand does, and what is known about the memory.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MemoryFlags: u8 {
        const LOAD = 1;
        const STORE = 1 << 1;
        const VOLATILE = 1 << 2;
        const NON_TEMPORAL = 1 << 3;
        const DEREFERENCEABLE = 1 << 4;
        const INVARIANT = 1 << 5;
    }
}

keywords! {
    /// The ordering of an atomic access.
    pub enum AtomicOrdering {
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcquireRelease = "acq_rel",
        SequentiallyConsistent = "seq_cst",
    }
}

/// How much is accessed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum MemorySize {
    /// `unknown-size`
    #[default]
    Unknown,
    /// `(s32)`
    Type(Type),
    /// `4`, as LLVM wrote it before release 13.
    Bytes(u64),
}

/// What is accessed.
#[derive(Clone, Debug, PartialEq)]
pub enum Pointer {
    /// `%ir.name`
    IrValue(IrName),
    /// `@name`
    Global(IrName),
    /// An IR constant in backquotes, without them.
    IrConstant(Name),
    StackObject(StackSlot),
    /// `stack`
    Stack,
    Got,
    JumpTable,
    ConstantPool,
    /// `call-entry @name`
    GlobalCallEntry(IrName),
    /// `call-entry &name`
    ExternalCallEntry(Name),
    /// `custom "name"`
    Custom(Name),
    /// `unknown-address`
    Unknown,
}

/// One memory access, such as `(volatile load (s32) from %ir.p + 4, align 8)`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MemoryOperand {
    pub flags: MemoryFlags,
    /// The target's flags, written in quotes.
    pub target_flags: Vec<Name>,
    pub sync_scope: Option<Name>,
    pub ordering: Option<AtomicOrdering>,
    pub failure_ordering: Option<AtomicOrdering>,
    pub size: MemorySize,
    pub pointer: Option<Pointer>,
    /// From `pointer`.
    pub offset: i64,
    pub attributes: Vec<MemoryAttribute>,
}

/// What follows a comma in a memory operand.
#[derive(Clone, Debug, PartialEq)]
pub enum MemoryAttribute {
    Align(u64),
    BaseAlign(u64),
    AddressSpace(u32),
    /// `!tbaa !3` and the like, with the kind's name without its `!`.
    Metadata(Name, Metadata),
}

impl MemoryOperand {
    /// `(load (sBITS))`
    pub fn load(bits: u32) -> Self {
        Self::new(MemoryFlags::LOAD, Type::Scalar(bits))
    }

    /// `(store (sBITS))`
    pub fn store(bits: u32) -> Self {
        Self::new(MemoryFlags::STORE, Type::Scalar(bits))
    }

    pub fn new(flags: MemoryFlags, ty: Type) -> Self {
        Self {
            flags,
            size: MemorySize::Type(ty),
            ..Self::default()
        }
    }

    /// The stack object that it accesses.
    pub fn stack_slot(&self) -> Option<StackSlot> {
        match self.pointer {
            Some(Pointer::StackObject(slot)) => Some(slot),
            _ => None,
        }
    }

    /// Whether it needs the IR module: it names an IR value or carries metadata.
    pub fn refers_to_ir(&self) -> bool {
        use Pointer::{Global, GlobalCallEntry, IrConstant, IrValue};
        matches!(
            self.pointer,
            Some(IrValue(_) | Global(_) | IrConstant(_) | GlobalCallEntry(_))
        ) || self
            .attributes
            .iter()
            .any(|attribute| matches!(attribute, MemoryAttribute::Metadata(..)))
    }
}
