//! Machine instructions.

use super::{MemoryOperand, Metadata, Name, Operand, Position, RegisterOperand};

bitflags::bitflags! {
    /// The words before an opcode.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct InstructionFlags: u32 {
        const FRAME_SETUP = 1;
        const FRAME_DESTROY = 1 << 1;
        const NNAN = 1 << 2;
        const NINF = 1 << 3;
        const NSZ = 1 << 4;
        const ARCP = 1 << 5;
        const CONTRACT = 1 << 6;
        const AFN = 1 << 7;
        const REASSOC = 1 << 8;
        const NUW = 1 << 9;
        const NSW = 1 << 10;
        const EXACT = 1 << 11;
        const NOFPEXCEPT = 1 << 12;
        const NOMERGE = 1 << 13;
        const UNPREDICTABLE = 1 << 14;
        const NOCONVERGENT = 1 << 15;
        const NNEG = 1 << 16;
        const DISJOINT = 1 << 17;
        const NUSW = 1 << 18;
        const SAMESIGN = 1 << 19;
        const INBOUNDS = 1 << 20;
        /// `fpexcept`, which LLVM 10 replaced by its opposite.
        const FPEXCEPT = 1 << 21;
        const LR_SPLIT = 1 << 22;
    }
}

/// An instruction.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instruction {
    pub flags: InstructionFlags,
    pub opcode: Name,
    /// In LLVM's order. The explicit definitions at the front are printed before the `=`.
    pub operands: Vec<Operand>,
    pub attachments: Vec<Attachment>,
    pub memory: Vec<MemoryOperand>,
    /// Whether it is in one bundle with the instruction before it. False for a bundle's head.
    pub bundled: bool,
    pub comments: Vec<Comment>,
    pub position: Position,
}

/// What may follow the operands.
#[derive(Clone, Debug, PartialEq)]
pub enum Attachment {
    PreInstrSymbol(Name),
    PostInstrSymbol(Name),
    HeapAllocMarker(Metadata),
    PcSections(Metadata),
    Mmra(Metadata),
    CfiType(u32),
    DeactivationSymbol(super::IrName),
    DebugInstrNumber(u32),
    DebugLocation(Metadata),
}

/// A comment on an instruction, with its `;` or its `/* */`.
#[derive(Clone, Debug, PartialEq)]
pub enum Comment {
    /// A line of its own before the instruction.
    Before(Name),
    /// After the operand with this index, as in `14 /* CC::al */`. Flags that this release
    /// does not know are kept here too: see [`Comment::is_remark`].
    Operand(u32, Name),
    /// At the end of the line.
    After(Name),
}

impl Instruction {
    pub fn new(opcode: impl Into<Name>, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self {
            opcode: opcode.into(),
            operands: operands.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Appends an operand.
    pub fn with(mut self, operand: impl Into<Operand>) -> Self {
        self.operands.push(operand.into());
        self
    }

    /// Appends a memory operand.
    pub fn with_memory(mut self, memory: MemoryOperand) -> Self {
        self.memory.push(memory);
        self
    }

    pub fn registers(&self) -> impl Iterator<Item = &RegisterOperand> {
        self.operands.iter().filter_map(Operand::as_register)
    }

    pub fn registers_mut(&mut self) -> impl Iterator<Item = &mut RegisterOperand> {
        self.operands
            .iter_mut()
            .filter_map(Operand::as_register_mut)
    }

    /// Its definitions, explicit and implicit.
    pub fn defs(&self) -> impl Iterator<Item = &RegisterOperand> {
        self.registers().filter(|register| register.is_def())
    }

    /// Its register uses, explicit and implicit.
    pub fn uses(&self) -> impl Iterator<Item = &RegisterOperand> {
        self.registers().filter(|register| register.is_use())
    }

    /// How many operands stand before the `=`.
    pub fn leading_defs(&self) -> usize {
        let registers = self.operands.iter().map_while(Operand::as_register);
        registers
            .take_while(|register| register.is_def() && !register.is_implicit())
            .count()
    }

    pub fn is_phi(&self) -> bool {
        matches!(&*self.opcode, "PHI" | "G_PHI")
    }

    /// Whether it only carries debug information.
    pub fn is_debug(&self) -> bool {
        matches!(
            &*self.opcode,
            "DBG_VALUE" | "DBG_VALUE_LIST" | "DBG_INSTR_REF" | "DBG_PHI" | "DBG_LABEL"
        )
    }

    pub fn debug_location(&self) -> Option<&Metadata> {
        self.attachments
            .iter()
            .find_map(|attachment| match attachment {
                Attachment::DebugLocation(location) => Some(location),
                _ => None,
            })
    }
}
