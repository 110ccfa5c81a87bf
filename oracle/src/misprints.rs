//! What LLVM prints and its own parser turns down, where mirfuzz can spell it another way.

use std::collections::HashMap;

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{
    Function, Instruction, InstructionFlags, MemorySize, Module, Operand, Pointer, Register,
    RegisterFlags, RegisterOperand, StackSlot, Type,
};

/// The last release known to read neither `nusw` nor the size of a scalable access.
const LAST_STRICT_MAJOR: u32 = 19;

/// As text, with the implicit operands that the parser wants. LLVM narrows them again as it loads.
pub fn readable(mut module: Module, target: &Description) -> String {
    for function in &mut module.functions {
        close_gaps_in_stack(function);
        for instruction in function.instructions_mut() {
            if target.spell_implicit_operands(instruction).is_none() {
                add_dropped_reads(instruction, target);
            }
        }
    }
    module.to_string()
}

/// x87's instructions lose the `$st0` that they declare. One that lacks a definition is left for `llc`
/// to turn down.
fn add_dropped_reads(instruction: &mut Instruction, target: &Description) {
    let declared = target.opcodes.get(&instruction.opcode).into_iter();
    for &id in declared.flat_map(|opcode| &opcode.implicit_uses) {
        let register = Register::Physical(target.registers[id].name.clone());
        let is_there = |read: &RegisterOperand| read.is_implicit() && read.register == register;
        if !instruction.uses().any(is_there) {
            let flags = RegisterFlags::IMPLICIT | RegisterFlags::UNDEF;
            let read = RegisterOperand::read(register).with_flags(flags);
            instruction.operands.push(read.into());
        }
    }
}

/// LLVM prints AMDGPU's `scavengeFI` as an object's number, and reads it as a place in the list. The two
/// differ once an object has died.
fn close_gaps_in_stack(function: &mut Function) {
    const KEYS: [(&str, &str); 2] = [
        ("machineFunctionInfo", "scavengeFI"),
        ("frameInfo", "stackProtector"),
    ];
    if function.properties.get_in(KEYS[0].0, KEYS[0].1).is_none() {
        return;
    }
    let objects = function.stack.iter_mut().zip(0..);
    let places = HashMap::<u32, u32>::from_iter(
        objects.map(|(object, place)| (std::mem::replace(&mut object.id, place), place)),
    );
    for (section, key) in KEYS {
        let named = function
            .properties
            .get_in(section, key)
            .and_then(|value| value.as_str()?.strip_prefix("%stack."));
        if let Some(place) =
            named.and_then(|name| places.get(&name.split('.').next()?.parse().ok()?))
        {
            function
                .properties
                .set_in(section, key, &*format!("%stack.{place}"));
        }
    }
    let renumber = |slot: &mut StackSlot| {
        if let StackSlot::Ordinary(id) = slot {
            *id = places.get(id).copied().unwrap_or(*id);
        }
    };
    for instruction in function.instructions_mut() {
        for operand in &mut instruction.operands {
            if let Operand::Stack(slot) = operand.bare_mut() {
                renumber(slot);
            }
        }
        for access in &mut instruction.memory {
            if let Some(Pointer::StackObject(slot)) = &mut access.pointer {
                renumber(slot);
            }
        }
    }
}

/// A selected probe as the release `major` can read it, if it can.
pub fn probe_for(major: u32, mut probe: Function) -> Option<Function> {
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

/// What LLVM has printed, spelled so that it reads back as it was.
pub fn respelled(printed: String, target: &Description) -> String {
    Module::parse(&printed).map_or(printed, |module| respelled_module(module, target))
}

pub(crate) fn respelled_module(mut module: Module, target: &Description) -> String {
    // LLVM prints them last first, and makes them in the order in which it reads them.
    for function in &mut module.functions {
        function.fixed_stack.reverse();
    }
    readable(module, target)
}
