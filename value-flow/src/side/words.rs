//! How a report speaks of an instruction.

use mirfuzz_mir::Instruction;

use super::Side;
use crate::fault::Checked;
use crate::frame::Flaw;
use crate::{Fault, remove_label};

impl Side<'_> {
    /// The instruction at `position` should do as `expected` says, but `found` is the case.
    pub(crate) fn fault(
        &self,
        title: &'static str,
        position: usize,
        expected: impl Into<String>,
        found: impl Into<String>,
    ) -> Box<Fault> {
        Box::new(Fault {
            title,
            instruction: spelled(self.code[position].source),
            block: self.function.blocks[self.code[position].block].number,
            register: String::new(),
            expected: expected.into(),
            found: found.into(),
        })
    }

    pub(crate) fn report(&self, flaw: Option<Flaw>) -> Checked {
        flaw.map_or(Ok(()), |flaw| {
            Err(self.fault(flaw.title, flaw.position, flaw.expected, flaw.found))
        })
    }

    pub(crate) fn quote(&self, position: usize) -> String {
        let instruction = &self.code[position];
        let block = self.function.blocks[instruction.block].number;
        format!("`{}` in bb.{block}", spelled(instruction.source))
    }
}

/// An instruction as a report shows it.
fn spelled(instruction: &Instruction) -> String {
    let mut plain = instruction.clone();
    remove_label(&mut plain);
    plain.memory.clear();
    plain.to_string().trim().to_owned()
}
