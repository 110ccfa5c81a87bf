//! Instructions, as `MCInstrDesc` describes them.

use std::sync::Arc;

use crate::Name;

use super::{Class, Id, PhysReg};

#[derive(Debug)]
pub struct Opcode {
    pub name: Name,
    /// How many of `operands` are definitions. They come first.
    pub defs: usize,
    pub traits: Traits,
    pub operands: Arc<[OperandInfo]>,
    pub implicit_defs: Box<[Id<PhysReg>]>,
    pub implicit_uses: Box<[Id<PhysReg>]>,
}

impl Opcode {
    /// Whether the opcode has any of `traits`.
    pub fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    pub fn has_tied_operand(&self) -> bool {
        self.operands.iter().any(|one| one.tied_to.is_some())
    }
}

/// What decides the generic opcode that calls an intrinsic.
#[derive(Debug)]
pub struct Intrinsic {
    pub name: Name,
    pub accesses_memory: bool,
    pub convergent: bool,
}

bitflags::bitflags! {
    /// The bits are in the order in which `describe.cpp` writes them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        const GENERIC = 1 << 0;
        const VARIADIC = 1 << 1;
        const VARIADIC_DEFS = 1 << 2;
        const PSEUDO = 1 << 3;
        const META = 1 << 4;
        const RETURN = 1 << 5;
        const CALL = 1 << 6;
        const BARRIER = 1 << 7;
        const TERMINATOR = 1 << 8;
        const BRANCH = 1 << 9;
        const INDIRECT_BRANCH = 1 << 10;
        const MAY_LOAD = 1 << 11;
        const MAY_STORE = 1 << 12;
        const SIDE_EFFECTS = 1 << 13;
        const PREDICABLE = 1 << 14;
        const CONVERGENT = 1 << 15;
        const REMATERIALIZABLE = 1 << 16;
        const COMMUTABLE = 1 << 17;
        const MOVE_REGISTER = 1 << 18;
        const MOVE_IMMEDIATE = 1 << 19;
        const CUSTOM_INSERTER = 1 << 20;
        const EXTRA_SOURCE_CONSTRAINTS = 1 << 21;
        const EXTRA_DEF_CONSTRAINTS = 1 << 22;
        /// Generic, and not one of the target's own generic opcodes.
        const COMMON_GENERIC = 1 << 23;
        const BITCAST = 1 << 24;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct OperandInfo {
    pub class: Option<Id<Class>>,
    pub kind: OperandKind,
    pub predicate: bool,
    pub optional_def: bool,
    pub early_clobber: bool,
    /// The definition that this use must share a register with.
    pub tied_to: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperandKind {
    Unknown,
    Immediate,
    Register,
    Memory,
    PcRelative,
    /// A register of a generic opcode. Operands with the same index have the same type.
    GenericType(u8),
    GenericImmediate,
    Target,
}

impl OperandKind {
    /// From the values of `MCOI::OperandType`.
    pub(super) fn from_llvm(value: u8) -> Self {
        match value {
            0 | 5 => OperandKind::Unknown,
            1 => OperandKind::Immediate,
            2 => OperandKind::Register,
            3 => OperandKind::Memory,
            4 => OperandKind::PcRelative,
            6..=11 => OperandKind::GenericType(value - 6),
            12 => OperandKind::GenericImmediate,
            _ => OperandKind::Target,
        }
    }
}
