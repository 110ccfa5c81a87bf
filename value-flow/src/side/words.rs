//! How a report speaks of an instruction.

use super::Side;
use crate::Fault;
use crate::fault::{Checked, spelled};
use crate::frame::Flaw;

impl Side<'_> {
    /// The instruction at `position` should do as `expected` says, but `found` is the case.
    pub(crate) fn fault(
        &self,
        title: &'static str,
        position: usize,
        expected: impl Into<String>,
        found: impl Into<String>,
    ) -> Box<Fault> {
        let own = &self.code[position];
        Fault::at(
            title,
            &self.function.blocks[own.block],
            own.source,
            expected,
            found,
        )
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
