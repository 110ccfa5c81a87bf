//! Which accesses of memory must keep their order.
//!
//! Two conflict where LLVM has no grounds to think them apart. Where it may have, it is believed.

use mirfuzz_mir::target::Traits;
use mirfuzz_mir::{
    AtomicOrdering, Instruction, MemoryAttribute, MemoryFlags, MemoryOperand, Operand, Pointer,
    StackSlot,
};

use crate::accesses::{bytes, is_ordered};
use crate::side::{Decoded, InputKind, Role, Side, Value};
use crate::trace::Trace;

impl Side<'_> {
    /// Whether the load at `position` gives the same wherever it stands.
    pub(crate) fn is_invariant(&self, position: usize) -> bool {
        let load = &self.code[position];
        let is_immutable = |slot: StackSlot| {
            let flag = self
                .objects
                .get(&slot)
                .and_then(|(_, object)| object.other.get("isImmutable"));
            flag.and_then(mirfuzz_mir::Value::as_bool) == Some(true)
        };
        let is_constant = |access: &MemoryOperand| match access.pointer {
            _ if access.flags.contains(MemoryFlags::INVARIANT) => true,
            Some(Pointer::StackObject(slot)) => is_immutable(slot),
            Some(Pointer::Got | Pointer::ConstantPool | Pointer::JumpTable) => true,
            _ => false,
        };
        let (operands, accesses) = (&load.source.operands, &load.source.memory);
        let slot = operands.iter().find_map(|operand| match operand {
            Operand::Stack(slot) => Some(*slot),
            _ => None,
        });
        let has_fixed_address = slot.is_none() && load.inputs.iter().all(|input| input.is_reserved);
        !accesses.is_empty() && accesses.iter().all(is_constant)
            || slot.is_some_and(is_immutable)
            || has_fixed_address && load.is(Traits::REMATERIALIZABLE) && accesses.is_empty()
    }
}

/// Whether no other effect may pass it.
fn is_barrier(instruction: &Decoded<'_>) -> bool {
    let mut orderings = instruction
        .source
        .memory
        .iter()
        .filter_map(|access| access.ordering);
    instruction.is(Traits::CALL | Traits::RETURN | Traits::SIDE_EFFECTS)
        || orderings
            .any(|one| !matches!(one, AtomicOrdering::Unordered | AtomicOrdering::Monotonic))
}

fn address_space(access: &MemoryOperand) -> Option<&MemoryAttribute> {
    access
        .attributes
        .iter()
        .find(|one| matches!(one, MemoryAttribute::AddressSpace(_)))
}

/// Whether nothing that the two say of themselves sets them apart.
fn may_overlap(one: &MemoryOperand, other: &MemoryOperand) -> bool {
    let reaches = |one: &MemoryOperand, other: &MemoryOperand| {
        bytes(one).is_none_or(|size| one.offset.saturating_add_unsigned(size) > other.offset)
    };
    (one.flags | other.flags).contains(MemoryFlags::STORE)
        && address_space(one) == address_space(other)
        && one.pointer == other.pointer
        && (one.pointer.is_none() || reaches(one, other) && reaches(other, one))
}

impl Trace<'_> {
    /// Whether `step`, which is an effect or a load, must stay on its side of the effect `other`.
    pub(crate) fn conflict(&mut self, step: usize, other: usize) -> bool {
        let (one, effect) = (self.instruction(step), self.instruction(other));
        let is_fixed = match one.role {
            Role::Effect => {
                is_barrier(one)
                    || is_barrier(effect)
                    || is_ordered(one.source) && is_ordered(effect.source)
            }
            _ => effect.is(Traits::CALL),
        };
        if is_fixed || !(one.traits | effect.traits).contains(Traits::MAY_STORE) {
            return is_fixed;
        }
        let (accesses, others) = (&one.source.memory, &effect.source.memory);
        accesses.is_empty()
            || others.is_empty()
            || accesses
                .iter()
                .any(|one| others.iter().any(|other| may_overlap(one, other)))
                && !self.may_be_told_apart(step, other)
    }

    /// By their operands or their opcodes.
    fn may_be_told_apart(&mut self, step: usize, other: usize) -> bool {
        let [one, two] = [step, other].map(|step| self.instruction(step).source);
        let quirks = self.side.target().quirks;
        if quirks.opcode_families_never_alias
            && one.opcode.split('_').next() != two.opcode.split('_').next()
        {
            return true;
        }
        let (bases, others) = (self.bases(step), self.bases(other));
        let slot = |one: &Instruction| {
            one.operands
                .iter()
                .any(|one| matches!(one, Operand::Stack(_)))
        };
        let may_share_base =
            slot(one) && slot(two) || bases.iter().any(|base| others.contains(base));
        let [offsets, other_offsets] = [one, two].map(|one| {
            Vec::from_iter(
                one.operands
                    .iter()
                    .filter(|one| one.as_register().is_none()),
            )
        });
        let counts_alike = one.opcode == two.opcode
            || quirks.offsets_count_bytes
            || offsets.iter().all(|one| one.as_immediate() == Some(0));
        may_share_base && !(offsets == other_offsets && counts_alike)
    }

    fn bases(&mut self, step: usize) -> Vec<Value> {
        let inputs = self.instruction(step).inputs_of(InputKind::Explicit);
        let firsts =
            Vec::from_iter(inputs.filter_map(|input| Some(self.reading(step, input).first()?.1)));
        firsts
            .into_iter()
            .map(|value| self.simplify(value))
            .collect()
    }
}
