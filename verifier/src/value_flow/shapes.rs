//! Whether two instructions are the same apart from their registers.

use mirfuzz_mir::{Name, Operand, Register, StackObjectKind, StackSlot};

use super::side::{Side, When};

/// x86 rematerialises these as a `MOV32ri` where the flags are live.
const MOVES_OF_A_CONSTANT: &[(&str, i64)] = &[("MOV32r0", 0), ("MOV32r1", 1), ("MOV32r_1", -1)];

/// What lasts of an explicit operand. LLVM numbers blocks, objects and metadata anew.
#[derive(Debug, PartialEq)]
pub(super) enum Shape<'a> {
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
    pub(super) fn shapes(&self, position: usize) -> impl Iterator<Item = Shape<'a>> {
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
        let row = MOVES_OF_A_CONSTANT
            .iter()
            .find(|(name, _)| instruction.opcode == *name);
        let own = || {
            instruction
                .operands
                .get(1)?
                .as_immediate()
                .filter(|_| instruction.opcode == "MOV32ri")
        };
        row.map(|&(_, value)| value).or_else(own)
    }
}

/// Of the instructions at two positions.
pub(super) fn are_same(
    (before, old): (&Side<'_>, usize),
    (after, new): (&Side<'_>, usize),
) -> bool {
    if before.code[old].source.opcode == after.code[new].source.opcode {
        return before.shapes(old).eq(after.shapes(new));
    }
    let constant = before.moved_constant(old);
    constant.is_some() && constant == after.moved_constant(new) && !before.changes().is_in_place()
}
