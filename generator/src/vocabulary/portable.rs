//! Makes a probe's code fit to stand in another function, and to be read back from MIR.

use mirfuzz_mir::target::{Description, Traits};
use mirfuzz_mir::{
    BlockAttribute, Function, Instruction, IrName, MemoryAttribute, Operand, Pointer, Register,
    RegisterFlags,
};

use super::lesson::{Lesson, number};
use crate::probes::GLOBALS;

pub(super) fn is_portable(function: &Function) -> bool {
    let is_local = |operand: &Operand| match operand.bare() {
        Operand::Global {
            name: IrName::Named(name),
            ..
        } => !GLOBALS.contains(&&**name),
        Operand::Global { .. }
        | Operand::McSymbol { .. }
        | Operand::BlockAddress { .. }
        | Operand::Metadata(_) => true,
        _ => false,
    };
    let instructions_are = function.instructions().all(|instruction| {
        instruction.attachments.is_empty()
            && !instruction.operands.iter().any(is_local)
            && !instruction
                .memory
                .iter()
                .any(|memory| matches!(memory.pointer, Some(Pointer::Custom(_))))
    });
    instructions_are
        && function
            .constants
            .iter()
            .all(|constant| constant.other.get("isTargetSpecific").is_none())
}

/// LLVM's parser insists on the implicit operands that an opcode declares, though selection narrows
/// some (`$vcc` to `$vcc_lo`) and drops others. The first are widened again; the others give None.
pub(super) fn spell_implicit_operands(
    instruction: &mut Instruction,
    target: &Description,
) -> Option<()> {
    let opcode = target.opcodes.get(&instruction.opcode)?;
    if opcode.is(Traits::CALL) {
        return Some(());
    }
    for (declared, is_def) in [
        (&opcode.implicit_defs, true),
        (&opcode.implicit_uses, false),
    ] {
        for whole in declared.iter().map(|&id| &target.registers[id]) {
            let parts = whole
                .subregs()
                .map(|(_, part)| &target.registers[part].name);
            let position = [&whole.name].into_iter().chain(parts).find_map(|name| {
                let wanted = Register::Physical(name.clone());
                instruction.registers().position(|operand| {
                    operand.is_implicit()
                        && operand.is_def() == is_def
                        && operand.register == wanted
                })
            })?;
            instruction.registers_mut().nth(position)?.register =
                Register::Physical(whole.name.clone());
        }
    }
    Some(())
}

/// Drops what ties the code to the probe's IR, and the flags that other uses of `shared` would belie.
pub(super) fn detach(lesson: &mut Lesson<'_>, shared: &[u32]) {
    let function = &mut lesson.function;
    function.registers = Vec::new();
    function
        .properties
        .entries
        .retain(|entry| entry.key == "frameInfo");
    for object in &mut function.stack {
        object.name = None;
    }
    for block in &mut function.blocks {
        block
            .attributes
            .retain(|attribute| !matches!(attribute, BlockAttribute::IrBlock(_)));
    }
    for instruction in function.instructions_mut() {
        instruction.comments.clear();
        for operand in instruction.registers_mut() {
            // LLVM writes the class only before a `=`, and inline assembly defines after it.
            if operand.is_def() {
                operand.class = lesson.registers.class(&operand.register).cloned();
            }
            if number(operand).is_some_and(|register| shared.contains(&register)) {
                operand.flags -= RegisterFlags::KILLED | RegisterFlags::DEAD;
            }
        }
        for memory in instruction
            .memory
            .iter_mut()
            .filter(|memory| memory.refers_to_ir())
        {
            (memory.pointer, memory.offset) = (None, 0);
            memory.attributes.retain(|attribute| {
                matches!(
                    attribute,
                    MemoryAttribute::Align(_) | MemoryAttribute::AddressSpace(_)
                )
            });
        }
    }
}
