//! Makes a probe's code fit to stand in another function, and to be read back from MIR.

use mirfuzz_mir::{
    Attachment, BlockAttribute, Function, IrName, MemoryAttribute, Operand, Pointer, RegisterFlags,
    Value,
};

use super::selected_probe::{SelectedProbe, number};
use crate::probes::GLOBALS;

pub(super) fn is_portable(function: &Function) -> bool {
    let is_local = |operand: &Operand| match operand.bare() {
        Operand::Global {
            name: IrName::Named(name),
            ..
        } => !GLOBALS.contains(&&**name),
        // Such as the name of a parameter.
        Operand::ExternalSymbol { name, .. } => name.starts_with(&*function.name),
        Operand::Global { .. }
        | Operand::McSymbol { .. }
        | Operand::BlockAddress { .. }
        | Operand::Metadata(_) => true,
        _ => false,
    };
    let instructions_are = function.instructions().all(|instruction| {
        let is_type = |attachment: &Attachment| matches!(attachment, Attachment::CfiType(_));
        instruction.attachments.iter().all(is_type)
            // The builder gives each label a name of its own.
            && (instruction.opcode == "EH_LABEL" || !instruction.operands.iter().any(is_local))
            && !instruction
                .memory
                .iter()
                .any(|memory| matches!(memory.pointer, Some(Pointer::Custom(_))))
    });
    instructions_are
        && function.constants.iter().all(|constant| {
            constant.other.get("isTargetSpecific").is_none() && !constant.value.contains('@')
        })
        && function
            .stack
            .iter()
            .all(|object| object.other.get("debug-info-variable").is_none())
}

/// Drops what ties the code to the probe's IR, and the flags that other uses of `shared` would belie.
/// Of `machineFunctionInfo`, the `carried` keys stay.
pub(super) fn detach(probe: &mut SelectedProbe<'_>, shared: &[u32], carried: &[&str]) {
    let function = &mut probe.function;
    function.registers = Vec::new();
    // Loads into fake uses are only removed where debug values refer to instructions.
    let has_fake_uses = function.instructions().any(|one| one.opcode == "FAKE_USE");
    function
        .properties
        .entries
        .retain_mut(|entry| match (&*entry.key, &mut entry.value) {
            ("machineFunctionInfo", Value::Mapping(info)) => {
                info.entries.retain(|entry| carried.contains(&&*entry.key));
                !info.entries.is_empty()
            }
            ("debugInstrRef", _) => has_fake_uses,
            (key, _) => key == "frameInfo" || key.starts_with("hasEH"),
        });
    for object in &mut function.stack {
        object.name = None;
        object.other.remove("local-offset");
    }
    for block in &mut function.blocks {
        block.attributes.retain(|attribute| {
            !matches!(
                attribute,
                BlockAttribute::IrBlock(_) | BlockAttribute::IrBlockAddressTaken(_)
            )
        });
    }
    for instruction in function.instructions_mut() {
        instruction.comments.clear();
        for operand in instruction.registers_mut() {
            // LLVM writes the class only before a `=`, and inline assembly defines after it.
            if operand.is_def() {
                operand.class = probe.registers.class(&operand.register).cloned();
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
