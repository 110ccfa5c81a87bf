//! What LLVM prints and its own parser turns down, where mirfuzz can spell it another way.

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Function, InstructionFlags, MemorySize, Module, Type};

/// The last release known to read neither `nusw` nor the size of a scalable access.
const LAST_STRICT_MAJOR: u32 = 19;

/// As text, with the implicit operands that the parser wants. LLVM narrows them again as it loads.
pub(crate) fn readable(mut module: Module, target: &Description) -> String {
    for function in &mut module.functions {
        for instruction in function.instructions_mut() {
            // One that lacks an operand is left for `llc` to turn down.
            target.spell_implicit_operands(instruction);
        }
    }
    module.to_string()
}

/// A selected probe as the release `major` can read it, if it can.
pub(crate) fn probe_for(major: u32, mut probe: Function) -> Option<Function> {
    if major > LAST_STRICT_MAJOR {
        return Some(probe);
    }
    let is_scalable = |ty: Type| matches!(ty, Type::Vector { scalable: true, .. });
    for instruction in probe.instructions_mut() {
        // A generic value is kept alive by a store, which must have its size.
        if instruction
            .registers()
            .filter_map(|operand| operand.ty)
            .any(is_scalable)
        {
            return None;
        }
        instruction.flags -= InstructionFlags::NUSW;
        for memory in &mut instruction.memory {
            if matches!(memory.size, MemorySize::Type(ty) if is_scalable(ty)) {
                memory.size = MemorySize::Unknown;
            }
        }
    }
    Some(probe)
}
