//! The number by which an instruction is known on both sides of the passes.

use mirfuzz_mir::{Attachment, Instruction};

pub(crate) fn label_of(instruction: &Instruction) -> Option<u32> {
    let mut attachments = instruction.attachments.iter();
    attachments.find_map(|attachment| match attachment {
        Attachment::DebugInstrNumber(number) => Some(*number),
        _ => None,
    })
}

pub(crate) fn remove_label(instruction: &mut Instruction) {
    let attachments = &mut instruction.attachments;
    attachments.retain(|attachment| !matches!(attachment, Attachment::DebugInstrNumber(_)));
}
