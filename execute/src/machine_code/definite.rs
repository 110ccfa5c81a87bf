//! Takes from a function what a random input would make false, and what leaves a value open.

use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{
    Function, Instruction, InstructionFlags as Flags, LiveIn, MemoryAttribute, MemoryFlags,
    Pointer, Register, RegisterFlags, RegisterOperand, VirtualRegisters,
};

use super::Abi;
use super::interface::part;
use super::phrases::filled;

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

/// Drops poison and fast-math flags, and what memory operands know of their pointers. An undefined
/// virtual register becomes a further input, and a physical one zero. Code that ends nowhere returns.
pub fn make_definite(function: &mut Function, target: &Description) {
    for instruction in function.instructions_mut() {
        instruction.flags -= PROMISES;
        for access in &mut instruction.memory {
            // A generated load may say that it reads a constant, and have any value for its base.
            if !matches!(
                access.pointer,
                Some(Pointer::StackObject(_) | Pointer::Stack)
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
        name_undefined(function, target, abi);
        define(function, target, abi);
        close(function, target, abi);
    }
}

/// The operands that are undefined, and on which the result depends.
pub(super) fn undefined_reads(instruction: &Instruction, target: &Description) -> Vec<usize> {
    let is_undefined = |&index: &usize| {
        let read = instruction.operands[index].as_register();
        read.is_some_and(|read| read.is_use() && read.is_undef())
    };
    let reads = Vec::from_iter((0..instruction.operands.len()).filter(is_undefined));
    let register = |index: usize| {
        instruction.operands[index]
            .as_register()
            .map(|read| &read.register)
    };
    // As in x86's `xor eax, eax`.
    let cancels = matches!(reads[..], [one, other] if register(one) == register(other))
        && instruction.opcode.contains("XOR");
    match cancels || target.is(instruction, Traits::RETURN | Traits::CALL | Traits::META) {
        true => Vec::new(),
        false => reads,
    }
}

/// Puts a definition before each read of an undefined register.
fn name_undefined(function: &mut Function, target: &Description, abi: &Abi) {
    let (registers, slots) = (VirtualRegisters::new(function), abi.slots());
    let mut next = registers.next_number();
    let zeroing = |register: &Register| {
        let Register::Physical(name) = register else {
            return None;
        };
        let slot = slots[part(target, &slots, name)?.0];
        let phrase = abi.phrases.definitions[usize::from(slot.is_float)];
        filled(phrase, &[("register", &format!("${}", slot.name))])
    };
    for block in &mut function.blocks {
        for mut instruction in std::mem::take(&mut block.instructions) {
            if instruction.bundled
                || instruction.is_phi()
                || is_after_terminator(&block.instructions, target)
            {
                block.instructions.push(instruction);
                continue;
            }
            if instruction.opcode == "IMPLICIT_DEF" {
                let zeroing = instruction
                    .defs()
                    .next()
                    .and_then(|def| zeroing(&def.register));
                instruction = zeroing.unwrap_or(instruction);
            }
            for index in undefined_reads(&instruction, target) {
                let is_defined_too =
                    |own: &Register| instruction.defs().any(|def| def.register == *own);
                let Some(mut read) = instruction.operands[index].as_register().cloned() else {
                    continue;
                };
                let definition = match registers.class(&read.register) {
                    Some(class) if !is_defined_too(&read.register) => {
                        (read.register, read.class, next) =
                            (Register::Virtual(next), None, next + 1);
                        let def =
                            RegisterOperand::def(read.register.clone()).with_class(class.clone());
                        Some(Instruction::new("IMPLICIT_DEF", [def.into()]))
                    }
                    _ => zeroing(&read.register),
                };
                if let Some(definition) = definition {
                    read.flags -= RegisterFlags::UNDEF;
                    instruction.operands[index] = read.into();
                    block.instructions.push(definition);
                }
            }
            block.instructions.push(instruction);
        }
    }
}

fn is_after_terminator(before: &[Instruction], target: &Description) -> bool {
    before
        .last()
        .is_some_and(|last| target.is(last, Traits::TERMINATOR))
}

/// The indices of the blocks whose end leads nowhere.
pub(super) fn open_ends(function: &Function, target: &Description) -> Vec<usize> {
    let ends = |one: &Instruction| target.is(one, Traits::RETURN | Traits::BARRIER);
    let is_open = |&index: &usize| {
        let block = &function.blocks[index];
        (block.successors.as_ref().is_some_and(Vec::is_empty) || index + 1 == function.blocks.len())
            && !block.instructions.iter().any(ends)
    };
    (0..function.blocks.len()).filter(is_open).collect()
}

/// Many tests stop after the code that they are about.
fn close(function: &mut Function, target: &Description, abi: &Abi) {
    let returns = abi.phrases.returns;
    let phrase = returns[if target.triple.starts_with("thumb") {
        returns.len() - 1
    } else {
        0
    }];
    for index in open_ends(function, target) {
        let instructions = &mut function.blocks[index].instructions;
        if !is_after_terminator(instructions, target) {
            instructions.extend(filled(phrase, &[]));
        }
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
