//! Cuts the ties from machine code to the IR module, so that the module can shrink.

use mirfuzz_mir::{
    Attachment, BlockAttribute, Function, Instruction, MemoryAttribute, MemoryOperand, Pointer,
};

use crate::edit::{Orphans, edit_body};
use crate::facts::Facts;
use crate::picker::Picker;

/// Debug instructions, debug locations and the variables of stack objects: one site for each kind.
pub(super) fn debug_info(
    function: &mut Function,
    facts: &Facts,
    picker: &mut Picker,
) -> Option<()> {
    if function.instructions().any(Instruction::is_debug) && picker.pick() {
        edit_body(function, facts, Orphans::Keep, |function| {
            for block in &mut function.blocks {
                block.instructions.retain(|one| !one.is_debug());
            }
            Some(())
        })?;
    }
    let is_located = |one: &Instruction| !one.is_debug() && !one.attachments.is_empty();
    if function.instructions().any(is_located) && picker.pick() {
        for instruction in function.instructions_mut().filter(|one| !one.is_debug()) {
            instruction.attachments.retain(|attachment| {
                !matches!(
                    attachment,
                    Attachment::DebugLocation(_) | Attachment::DebugInstrNumber(_)
                )
            });
        }
    }
    for object in function.stack.iter_mut().chain(&mut function.fixed_stack) {
        let variable = object.other.get("debug-info-variable");
        if variable.is_some_and(|variable| !variable.is_empty()) && picker.pick() {
            let keys = &mut object.other.entries;
            keys.retain(|entry| !entry.key.starts_with("debug-info-"));
        }
    }
    Some(())
}

/// The IR names of blocks and stack objects, IR pointers, and metadata on instructions.
pub(super) fn names(function: &mut Function, _: &Facts, picker: &mut Picker) -> Option<()> {
    let is_ir_block = |attribute: &BlockAttribute| matches!(attribute, BlockAttribute::IrBlock(_));
    for block in &mut function.blocks {
        if (block.name.is_some() || block.attributes.iter().any(is_ir_block)) && picker.pick() {
            block.name = None;
            block.attributes.retain(|attribute| !is_ir_block(attribute));
        }
    }
    for object in &mut function.stack {
        object.name.take_if(|_| picker.pick());
    }
    for instruction in function.instructions_mut() {
        for access in &mut instruction.memory {
            if access.refers_to_ir() && picker.pick() {
                forget_ir(access);
            }
        }
        instruction.attachments.retain(|attachment| {
            let is_metadata = matches!(
                attachment,
                Attachment::HeapAllocMarker(_) | Attachment::PcSections(_) | Attachment::Mmra(_)
            );
            !(is_metadata && picker.pick())
        });
    }
    Some(())
}

fn forget_ir(access: &mut MemoryOperand) {
    access
        .attributes
        .retain(|attribute| !matches!(attribute, MemoryAttribute::Metadata(..)));
    if access.refers_to_ir() {
        // An offset can only be written after a pointer, and the alignment depends on it.
        access.pointer = (access.offset != 0).then_some(Pointer::Unknown);
    }
}
