//! Whether two instructions are the same, with or without their registers.

use mirfuzz_mir::{
    Instruction, Name, Operand, Register, RegisterFlags, StackObjectKind, StackSlot,
};

use crate::side::{Side, When};

/// What lasts of an explicit operand. LLVM numbers blocks, objects and metadata anew.
#[derive(Debug, PartialEq)]
pub(crate) enum Shape<'a> {
    Register { is_def: bool },
    NoRegister,
    Block,
    Metadata,
    SpillSlot,
    Object(usize),
    FixedObject { offset: i64 },
    Constant(Option<&'a Name>, i64),
    Immediate(i64),
    Other(&'a Operand),
}

impl<'a> Side<'a> {
    pub(crate) fn shapes(&self, position: usize) -> impl Iterator<Item = Shape<'a>> {
        let operands = self.code[position].source.operands.iter();
        let explicit =
            operands.filter(|one| !one.as_register().is_some_and(|one| one.is_implicit()));
        explicit.map(|operand| match *operand.bare() {
            Operand::Register(ref one) if one.register == Register::None => Shape::NoRegister,
            Operand::Register(ref one) => Shape::Register {
                is_def: one.is_def(),
            },
            Operand::Block(_) => Shape::Block,
            Operand::Metadata(_) => Shape::Metadata,
            Operand::Immediate(value) => Shape::Immediate(value),
            Operand::Constant { id, offset } => {
                Shape::Constant(self.constants.get(&id).copied(), offset)
            }
            Operand::Stack(slot) if let Some(&(index, object)) = self.objects.get(&slot) => {
                match slot {
                    StackSlot::Fixed(_) => Shape::FixedObject {
                        offset: object.offset.unwrap_or(0),
                    },
                    _ if object.kind == Some(StackObjectKind::SpillSlot) => Shape::SpillSlot,
                    StackSlot::Ordinary(id) if self.when == When::After => {
                        Shape::Object(id as usize)
                    }
                    StackSlot::Ordinary(_) => Shape::Object(index),
                }
            }
            _ => Shape::Other(operand),
        })
    }

    fn moved_constant(&self, position: usize) -> Option<i64> {
        let instruction = self.code[position].source;
        let mut rows = self.target().quirks.constant_moves.iter();
        let (_, constant) = rows.find(|(name, _)| instruction.opcode == *name)?;
        constant.or_else(|| instruction.operands.get(1)?.as_immediate())
    }
}

/// Of the instructions at two positions.
pub(crate) fn are_same(
    (before, old): (&Side<'_>, usize),
    (after, new): (&Side<'_>, usize),
) -> bool {
    if before.code[old].source.opcode == after.code[new].source.opcode {
        return before.shapes(old).eq(after.shapes(new));
    }
    let constant = before.moved_constant(old);
    constant.is_some() && constant == after.moved_constant(new) && !before.changes().is_in_place()
}

/// Apart from the blocks that they name, and from what they say of liveness.
pub(crate) fn are_identical(one: &Instruction, other: &Instruction) -> bool {
    let telling = RegisterFlags::DEF | RegisterFlags::UNDEF;
    let is_same = |pair: (&Operand, &Operand)| match pair {
        (Operand::Register(one), Operand::Register(other)) => {
            (&one.register, &one.subregister, one.flags & telling)
                == (&other.register, &other.subregister, other.flags & telling)
        }
        (Operand::Block(_), Operand::Block(_)) => true,
        (one, other) => one == other,
    };
    let mut pairs = one.operands.iter().zip(&other.operands);
    one.opcode == other.opcode && one.operands.len() == other.operands.len() && pairs.all(is_same)
}
