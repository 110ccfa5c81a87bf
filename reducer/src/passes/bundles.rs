//! Opens bundles, so that their members can be removed one by one.

use mirfuzz_mir::{Function, RegisterFlags};

use crate::edit::{Orphans, edit_body};
use crate::facts::Facts;
use crate::picker::Picker;

pub(super) fn open(function: &mut Function, facts: &Facts, picker: &mut Picker) -> Option<()> {
    if function.instructions().all(|one| !one.bundled) {
        return Some(());
    }
    edit_body(function, facts, Orphans::Keep, |function| {
        for block in &mut function.blocks {
            let bundles = block.instructions.chunk_by_mut(|_, next| next.bundled);
            for bundle in bundles.filter(|bundle| bundle.len() > 1 && picker.pick()) {
                for member in bundle {
                    member.bundled = false;
                    for operand in member.registers_mut() {
                        operand.flags.remove(RegisterFlags::INTERNAL);
                    }
                }
            }
            let code = &mut block.instructions;
            let mut followers: Vec<bool> = code.iter().map(|one| one.bundled).rev().collect();
            followers.pop();
            code.retain(|one| followers.pop() == Some(true) || one.opcode != "BUNDLE");
        }
        Some(())
    })
}
