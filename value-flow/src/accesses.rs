//! What memory operands and the tables of stack objects say.

use foldhash::HashMap;
use mirfuzz_mir::{
    AtomicOrdering, Element, Function, Instruction, MemoryFlags, MemoryOperand, MemorySize,
    StackObject, StackSlot, Type,
};

/// Whether it is volatile or atomic.
pub(crate) fn is_ordered(instruction: &Instruction) -> bool {
    instruction.memory.iter().any(|access| {
        access.flags.contains(MemoryFlags::VOLATILE)
            || access
                .ordering
                .is_some_and(|one| one != AtomicOrdering::Unordered)
    })
}

/// The least size of the access.
pub(crate) fn bytes(access: &MemoryOperand) -> Option<u64> {
    let bits = match access.size {
        MemorySize::Bytes(bytes) => return Some(bytes),
        MemorySize::Type(ty) => match ty.plain() {
            Type::Scalar(bits) => u64::from(bits),
            Type::Vector {
                lanes,
                element: Element::Scalar(bits),
                ..
            } => u64::from(lanes) * u64::from(bits),
            _ => return None,
        },
        MemorySize::Unknown => return None,
    };
    Some(bits.div_ceil(8))
}

/// Each stack object with its index in its table, which is its number once LLVM has read it.
pub(crate) fn objects(function: &Function) -> HashMap<StackSlot, (usize, &StackObject)> {
    let ordinary = function.stack.iter().enumerate();
    let fixed = function.fixed_stack.iter().enumerate();
    ordinary
        .map(|row| (StackSlot::Ordinary(row.1.id), row))
        .chain(fixed.map(|row| (StackSlot::Fixed(row.1.id), row)))
        .collect()
}
