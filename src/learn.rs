//! `--learn`, which the subcommands that generate share.

use std::path::PathBuf;

use crate::output::say;
use anyhow::Result;
use mirfuzz_generator::Menu;
use mirfuzz_harness::Harness;
use mirfuzz_llvm::Args;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// Also take instructions, subtargets, attributes and options from the .ll tests under this folder
    #[arg(long, value_name = "DIR")]
    pub(crate) learn: Option<PathBuf>,
}

impl Options {
    pub(crate) fn apply(&self, harness: &mut Harness, menu: &Menu) -> Result<()> {
        if let Some(folder) = &self.learn {
            let (taken, left_out) = harness.learn_from(folder, &menu.targets())?;
            say!(
                "Learning from {taken} tests; {left_out} are for another target or pass, have no llc RUN: line, are meant to fail or are unreadable"
            );
        }
        Ok(())
    }

    /// Points to the tests of a build tree, unless some were named.
    pub(crate) fn offer(&self, harness: &Harness) {
        if let Some(tests) = harness.llvm.own_tests().filter(|_| self.learn.is_none()) {
            let tests = Args::quote(&tests.to_string_lossy());
            say!("note: this build has tests to learn from: add --learn {tests}");
        }
    }
}
