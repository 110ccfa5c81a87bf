//! The instructions that carry values and make none.

use foldhash::HashSet;
use mirfuzz_mir::target::Quirks;
use mirfuzz_mir::target::quirks::starts_with_any;
use mirfuzz_mir::{
    Function, Instruction, MemoryFlags, Name, Operand, Register, RegisterOperand, StackObjectKind,
    StackSlot,
};

/// A move between registers.
pub(crate) enum Move<'a> {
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
    Phi(&'a RegisterOperand),
    /// Puts a scalar register in one lane of a vector register.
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

/// Opcodes that emit no code. LLVM allows no `debug-instr-number` on most of them.
const MARKERS: &[&str] = &[
    "ANNOTATION_LABEL",
    "BUNDLE",
    "CFI_INSTRUCTION",
    "EH_LABEL",
    "FAKE_USE",
    "GC_LABEL",
    "JUMP_TABLE_DEBUG_INFO",
    "LIFETIME_END",
    "LIFETIME_START",
    "MEMBARRIER",
    "PSEUDO_PROBE",
];

/// Whether it neither moves nor observes. The members of a bundle speak for themselves.
pub(crate) fn is_inert(instruction: &Instruction, quirks: &Quirks) -> bool {
    let only_ends_lives = instruction.opcode == "KILL" && instruction.leading_defs() == 0;
    let opcode = &*instruction.opcode;
    instruction.is_debug()
        || MARKERS.contains(&opcode)
        || quirks.markers.contains(&opcode)
        || only_ends_lives
}

pub(crate) fn is_move(
    instruction: &Instruction,
    slots: &HashSet<StackSlot>,
    quirks: &Quirks,
) -> bool {
    Move::of(instruction, quirks).is_some()
        || spilled_registers(instruction, slots, quirks).is_some()
}

impl<'a> Move<'a> {
    pub(crate) fn of(instruction: &'a Instruction, quirks: &Quirks) -> Option<Self> {
        use Operand::{Immediate, Register as Reg, SubregisterIndex};
        let opcode = &*instruction.opcode;
        let is_copy = matches!(opcode, "COPY" | "KILL") || quirks.copies.contains(&opcode);
        Some(match (opcode, &instruction.operands[..]) {
            (_, [Reg(to), Reg(from), ..]) if is_copy && from.is_use() => Move::Copy { to, from },
            ("IMPLICIT_DEF" | "KILL", [Reg(to), ..]) => Move::Undefine(to),
            ("PHI" | "G_PHI", [Reg(to), ..]) => Move::Phi(to),
            (
                "SUBREG_TO_REG",
                [Reg(to), _, Reg(from), SubregisterIndex(index), ..]
                | [Reg(to), Reg(from), SubregisterIndex(index), ..],
            ) => Move::Widen { to, index, from },
            (_, [Reg(to), Reg(from), Immediate(lane), Reg(others), ..])
                if quirks.lane_writes.contains(&opcode) =>
            {
                let lane = *lane;
                Move::ToLane {
                    to,
                    lane,
                    from,
                    others,
                }
            }
            (_, [Reg(to), Reg(from), Immediate(lane), ..])
                if quirks.lane_reads.contains(&opcode) =>
            {
                let lane = *lane;
                Move::FromLane { to, lane, from }
            }
            _ => return None,
        })
    }
}

pub(crate) fn spill_slots(function: &Function) -> HashSet<StackSlot> {
    let objects = function.stack.iter();
    let slots = objects.filter(|object| object.kind == Some(StackObjectKind::SpillSlot));
    slots.map(|object| StackSlot::Ordinary(object.id)).collect()
}

/// The registers among `operands` that are spelled in the instruction's encoding.
pub(crate) fn explicit(operands: &[Operand]) -> impl Iterator<Item = &RegisterOperand> {
    let registers = operands.iter().filter_map(Operand::as_register);
    registers.filter(|operand| !operand.is_implicit() && operand.register != Register::None)
}

/// What a spill stores or a reload loads, lowest address first, if nothing is folded into it.
pub(crate) fn spilled_registers<'a>(
    instruction: &'a Instruction,
    slots: &HashSet<StackSlot>,
    quirks: &Quirks,
) -> Option<Vec<&'a RegisterOperand>> {
    let (place, _) = slot_operand(instruction, slots)?;
    let (front, back) = instruction.operands.split_at(place);
    // Those after the slot are part of the address, unless the address comes first.
    let is_address_first = explicit(front).next().is_none();
    let mut registers = Vec::from_iter(explicit(if is_address_first { back } else { front }));
    if is_address_first && starts_with_any(&instruction.opcode, quirks.stores_with_value_last) {
        // An index may come between.
        registers = Vec::from_iter(registers.pop());
    }
    let [memory] = &instruction.memory[..] else {
        return None;
    };
    let is_plain = match memory.flags & (MemoryFlags::LOAD | MemoryFlags::STORE) {
        MemoryFlags::LOAD => registers.iter().all(|register| register.is_def()),
        MemoryFlags::STORE => registers.iter().all(|register| register.is_use()),
        _ => false,
    };
    (is_plain && !registers.is_empty() && memory.stack_slot().is_some()).then_some(registers)
}

/// The spill slot that it names, after the index of that operand.
pub(crate) fn slot_operand(
    instruction: &Instruction,
    slots: &HashSet<StackSlot>,
) -> Option<(usize, StackSlot)> {
    let mut operands = instruction.operands.iter().enumerate();
    operands.find_map(|(place, operand)| match operand {
        Operand::Stack(slot) if slots.contains(slot) => Some((place, *slot)),
        _ => None,
    })
}
