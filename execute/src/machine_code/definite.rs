//! Takes from a function what a random input would make false, and what leaves a value open.

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{
    Function, Instruction, InstructionFlags as Flags, LiveIn, MemoryAttribute, MemoryFlags,
    Pointer, Register, RegisterOperand, VirtualRegisters,
};

use super::Abi;
use super::interface::part;

const PROMISES: Flags = Flags::NNAN
    .union(Flags::NINF)
    .union(Flags::NSZ)
    .union(Flags::ARCP)
    .union(Flags::CONTRACT)
    .union(Flags::AFN)
    .union(Flags::REASSOC)
    .union(Flags::NUW)
    .union(Flags::NSW)
    .union(Flags::EXACT)
    .union(Flags::NNEG)
    .union(Flags::DISJOINT)
    .union(Flags::NUSW)
    .union(Flags::SAMESIGN)
    .union(Flags::INBOUNDS);

/// Drops poison and fast-math flags, and what memory operands know of their pointers. An
/// `IMPLICIT_DEF` of a virtual register becomes a copy of a further input.
pub fn make_definite(function: &mut Function, target: &Description) {
    for instruction in function.instructions_mut() {
        instruction.flags -= PROMISES;
        for access in &mut instruction.memory {
            if matches!(
                access.pointer,
                None | Some(
                    Pointer::IrValue(_)
                        | Pointer::Global(_)
                        | Pointer::IrConstant(_)
                        | Pointer::Unknown
                )
            ) {
                (access.pointer, access.offset) = (None, 0);
                access.flags -= MemoryFlags::INVARIANT | MemoryFlags::DEREFERENCEABLE;
                access.attributes.retain(|one| {
                    matches!(
                        one,
                        MemoryAttribute::Align(_) | MemoryAttribute::AddressSpace(_)
                    )
                });
            }
        }
    }
    if let Some(abi) = Abi::of_triple(&target.triple) {
        define(function, target, abi);
    }
}

fn define(function: &mut Function, target: &Description, abi: &Abi) {
    let (registers, slots) = (VirtualRegisters::new(function), abi.slots());
    let mut copies: Vec<(Instruction, LiveIn)> = Vec::new();
    // Instruction selection never leaves two registers that overlap live on entry.
    let live = function
        .blocks
        .iter()
        .take(1)
        .flat_map(|entry| &entry.live_ins);
    let mut taken =
        Vec::from_iter(live.filter_map(|one| {
            Some((part(target, &slots, &one.register)?.0, one.register.clone()))
        }));
    for instruction in function
        .instructions_mut()
        .filter(|one| one.opcode == "IMPLICIT_DEF")
    {
        let Some(class) = instruction
            .defs()
            .next()
            .filter(|def| def.subregister.is_none())
            .and_then(|def| target.classes.get(registers.class(&def.register)?))
        else {
            continue;
        };
        let is_free = |name: &&mirfuzz_mir::Name| {
            part(target, &slots, name).is_some_and(|(slot, _)| {
                !slots[slot].is_callee_saved
                    && taken
                        .iter()
                        .all(|(own, other)| *own != slot || other == *name)
            })
        };
        let members = class
            .members
            .iter()
            .map(|&member| &target.registers[member]);
        let Some(input) = members
            .filter(|member| !member.reserved && !member.reservation_varies)
            .map(|member| &member.name)
            .find(is_free)
        else {
            continue;
        };
        taken.extend(part(target, &slots, input).map(|(slot, _)| (slot, input.clone())));
        let value = Register::Virtual(registers.next_number() + copies.len() as u32);
        let def = RegisterOperand::def(value.clone()).with_class(class.name.clone());
        copies.push((
            Instruction::new(
                "COPY",
                [
                    def.into(),
                    RegisterOperand::read(Register::physical(input.clone())).into(),
                ],
            ),
            LiveIn::new(input.clone()),
        ));
        instruction.opcode = "COPY".into();
        instruction
            .operands
            .push(RegisterOperand::read(value).into());
    }
    for (copy, input) in copies {
        let entry = &mut function.blocks[0];
        entry.instructions.insert(0, copy);
        if !entry.live_ins.contains(&input) {
            entry.live_ins.push(input);
        }
    }
}
