//! Stands in on a platform that has no coverage.

use std::process::Command;

use crate::process::{Finished, Group, Limits};
use crate::{Confinement, Error, Llvm};

#[derive(Debug)]
pub enum Coverage {}

impl Coverage {
    pub(super) fn of(_: &Llvm, _: Option<&[u32]>) -> Result<Coverage, Error> {
        Err(Error::NoCoverage("it needs Linux on x86-64".to_owned()))
    }

    pub fn blocks(&self) -> usize {
        match *self {}
    }

    pub fn reached(&self) -> usize {
        match *self {}
    }

    pub fn reached_since(&self, _count: usize) -> Vec<u32> {
        match *self {}
    }

    pub(super) fn keep_breakpoints(&self) {
        match *self {}
    }

    pub(super) fn lift(&self, _block: u32) -> std::io::Result<()> {
        match *self {}
    }

    pub(crate) fn on_copy(&self, _: &Command) -> Command {
        match *self {}
    }

    pub(crate) fn run(
        &self,
        _: Option<Group>,
        _: &Command,
        _: &[u8],
        _: Limits,
        _: &Confinement,
    ) -> Result<Finished, Error> {
        match *self {}
    }
}
