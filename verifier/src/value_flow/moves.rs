//! The instructions that carry values and make none.

use std::collections::HashSet;

use mirfuzz_mir::{
    Function, Instruction, MemoryFlags, Name, Operand, Register, RegisterOperand, StackObjectKind,
    StackSlot,
};

pub(super) enum Move<'a> {
    Copy {
        to: &'a RegisterOperand,
        from: &'a RegisterOperand,
    },
    /// `SUBREG_TO_REG`. What the rest of the register holds is the target's business.
    Widen {
        to: &'a RegisterOperand,
        index: &'a Name,
        from: &'a RegisterOperand,
    },
    Undefine(&'a RegisterOperand),
    Spill {
        slot: StackSlot,
        from: &'a RegisterOperand,
    },
    Reload {
        to: &'a RegisterOperand,
        slot: StackSlot,
    },
    /// AMDGPU spills a scalar register to one lane of a vector register.
    ToLane {
        to: &'a RegisterOperand,
        lane: i64,
        from: &'a RegisterOperand,
        others: &'a RegisterOperand,
    },
    FromLane {
        to: &'a RegisterOperand,
        lane: i64,
        from: &'a RegisterOperand,
    },
}

pub(super) fn spill_slots(function: &Function) -> HashSet<StackSlot> {
    let objects = function.stack.iter();
    let slots = objects.filter(|object| object.kind == Some(StackObjectKind::SpillSlot));
    slots.map(|object| StackSlot::Ordinary(object.id)).collect()
}

/// Opcodes that emit no code. LLVM allows no `debug-instr-number` on most of them.
const MARKERS: &[&str] = &[
    "BUNDLE",
    "CFI_INSTRUCTION",
    "EH_LABEL",
    "JUMP_TABLE_DEBUG_INFO",
    "LIFETIME_END",
    "LIFETIME_START",
    "MEMBARRIER",
    "PSEUDO_PROBE",
];

/// Whether it neither moves nor observes. The members of a bundle speak for themselves.
pub(super) fn is_inert(instruction: &Instruction) -> bool {
    let only_ends_lives = instruction.opcode == "KILL" && instruction.leading_defs() == 0;
    instruction.is_debug() || MARKERS.contains(&&*instruction.opcode) || only_ends_lives
}

impl<'a> Move<'a> {
    pub(super) fn of(instruction: &'a Instruction, slots: &HashSet<StackSlot>) -> Option<Self> {
        use Operand::{Immediate, Register as Reg, SubregisterIndex};
        Some(match (&*instruction.opcode, &instruction.operands[..]) {
            ("COPY" | "WWM_COPY" | "KILL", [Reg(to), Reg(from), ..]) if from.is_use() => {
                Move::Copy { to, from }
            }
            ("IMPLICIT_DEF" | "KILL", [Reg(to), ..]) => Move::Undefine(to),
            (
                "SUBREG_TO_REG",
                [Reg(to), _, Reg(from), SubregisterIndex(index), ..]
                | [Reg(to), Reg(from), SubregisterIndex(index), ..],
            ) => Move::Widen { to, index, from },
            ("SI_SPILL_S32_TO_VGPR", [Reg(to), Reg(from), Immediate(lane), Reg(others), ..]) => {
                let lane = *lane;
                Move::ToLane {
                    to,
                    lane,
                    from,
                    others,
                }
            }
            ("SI_RESTORE_S32_FROM_VGPR", [Reg(to), Reg(from), Immediate(lane), ..]) => {
                let lane = *lane;
                Move::FromLane { to, lane, from }
            }
            _ => return Move::through_slot(instruction, slots),
        })
    }

    /// A load or a store of one register, with nothing folded into it.
    fn through_slot(instruction: &'a Instruction, slots: &HashSet<StackSlot>) -> Option<Self> {
        let (place, slot) = slot_operand(instruction, slots)?;
        let named = |operands: &'a [Operand]| {
            let registers = operands.iter().filter_map(Operand::as_register);
            registers.filter(|operand| !operand.is_implicit() && operand.register != Register::None)
        };
        let (front, back) = instruction.operands.split_at(place);
        // Those after the slot are part of the address, unless the address comes first.
        let mut registers = named(if front.is_empty() { back } else { front });
        let register = registers.next().filter(|_| registers.next().is_none())?;
        let [memory] = &instruction.memory[..] else {
            return None;
        };
        match memory.flags & (MemoryFlags::LOAD | MemoryFlags::STORE) {
            MemoryFlags::LOAD if register.is_def() => Some(Move::Reload { to: register, slot }),
            MemoryFlags::STORE if register.is_use() => Some(Move::Spill {
                slot,
                from: register,
            }),
            _ => None,
        }
    }
}

/// The spill slot that it names, after the index of that operand.
pub(super) fn slot_operand(
    instruction: &Instruction,
    slots: &HashSet<StackSlot>,
) -> Option<(usize, StackSlot)> {
    let mut operands = instruction.operands.iter().enumerate();
    operands.find_map(|(place, operand)| match operand {
        Operand::Stack(slot) if slots.contains(slot) => Some((place, *slot)),
        _ => None,
    })
}
