//! Instruction operands.

use super::{Name, RegisterOperand, StackSlot, Type};

/// How MIR refers to an IR value, block or global: by name, unescaped, or by number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum IrName {
    Named(Name),
    Slot(u32),
}

/// A metadata node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Metadata {
    /// `!12`
    Node(u32),
    /// A node written in place, such as `!DIExpression(DW_OP_deref)`, with its `!`.
    Inline(Name),
}

/// An operand. Those with an `offset` print it as `+ 8` unless it is zero.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    Register(RegisterOperand),
    Immediate(i64),
    /// An immediate in the target's own spelling, such as `.id0_VALU_DEP_1`, with its dot,
    /// or in inline assembly's, such as `regdef:GR32`. See also [`Operand::as_unknown`].
    SpelledImmediate(Name),
    /// `i32 -1`. The value is text, since it can be of any width.
    TypedInteger {
        bits: u32,
        value: Name,
    },
    /// `float 1.0`, `half 0xH3C00`
    Float {
        ty: Name,
        value: Name,
    },
    /// `%bb.N`, by the block's number.
    Block(u32),
    Stack(StackSlot),
    /// `%const.N`
    Constant {
        id: u32,
        offset: i64,
    },
    /// `%jump-table.N`
    JumpTable(u32),
    /// `%subreg.sub_32`
    SubregisterIndex(Name),
    /// `@name`
    Global {
        name: IrName,
        offset: i64,
    },
    /// `&name`
    ExternalSymbol {
        name: Name,
        offset: i64,
    },
    /// `<mcsymbol name>`
    McSymbol {
        name: Name,
        offset: i64,
    },
    /// `blockaddress(@function, %ir-block.name)`
    BlockAddress {
        function: IrName,
        block: IrName,
        offset: i64,
    },
    /// `target-index(name)`
    TargetIndex {
        name: Name,
        offset: i64,
    },
    /// One of the target's masks, such as `csr_64`.
    RegisterMask(Name),
    /// `CustomRegMask($a,$b)`: the physical registers that are preserved.
    CustomRegisterMask(Vec<Name>),
    /// `liveout($a, $b)`
    LiveOut(Vec<Name>),
    /// `lanemask(0x3)`
    LaneMask(u64),
    Metadata(Metadata),
    /// The operand of `CFI_INSTRUCTION`, such as `offset $rbp, -16`.
    Cfi {
        directive: Name,
        arguments: Vec<CfiArgument>,
    },
    /// `intrinsic(@llvm.name)`, without the `@`.
    Intrinsic(Name),
    /// `intpred(eq)`
    IntPredicate(Name),
    /// `floatpred(oeq)`
    FloatPredicate(Name),
    /// `shufflemask(0, undef)`, where `None` is `undef`.
    ShuffleMask(Vec<Option<u32>>),
    /// `dbg-instr-ref(1, 0)`
    DebugInstrRef {
        instruction: u32,
        operand: u32,
    },
    /// `target-flags(a, b) operand`. Match on [`Operand::bare`] to see through it.
    TargetFlags {
        flags: Vec<Name>,
        operand: Box<Operand>,
    },
}

/// An argument of a CFI directive.
#[derive(Clone, Debug, PartialEq)]
pub enum CfiArgument {
    /// A physical register, without its `$`.
    Register(Name),
    Integer(i64),
    /// A byte of `escape`.
    Byte(u8),
}

impl Operand {
    /// The operand under any `target-flags(...)`.
    pub fn bare(&self) -> &Self {
        match self {
            Self::TargetFlags { operand, .. } => operand,
            _ => self,
        }
    }

    pub fn bare_mut(&mut self) -> &mut Self {
        match self {
            Self::TargetFlags { operand, .. } => operand,
            _ => self,
        }
    }

    pub fn as_register(&self) -> Option<&RegisterOperand> {
        match self {
            Self::Register(register) => Some(register),
            _ => None,
        }
    }

    pub fn as_register_mut(&mut self) -> Option<&mut RegisterOperand> {
        match self {
            Self::Register(register) => Some(register),
            _ => None,
        }
    }

    pub fn as_immediate(&self) -> Option<i64> {
        match self.bare() {
            Self::Immediate(value) => Some(*value),
            _ => None,
        }
    }

    /// The number of the block that it names.
    pub fn as_block(&self) -> Option<u32> {
        match self.bare() {
            Self::Block(number) => Some(*number),
            _ => None,
        }
    }

    /// The generic type written on a register operand.
    pub fn ty(&self) -> Option<Type> {
        self.as_register()?.ty
    }
}

impl From<RegisterOperand> for Operand {
    fn from(register: RegisterOperand) -> Self {
        Self::Register(register)
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Self {
        Self::Immediate(value)
    }
}

impl From<StackSlot> for Operand {
    fn from(slot: StackSlot) -> Self {
        Self::Stack(slot)
    }
}
