//! The `llc` arguments that someone else may choose for a job.

use std::path::Path;

use mirfuzz_finding::script::is_allowed;
use mirfuzz_llvm::{Args, Help, Llvm};

use crate::{Error, Result};

/// The allow-list, for the options that one `llc` has.
#[derive(Debug)]
pub struct AllowedArguments {
    help: Help,
}

impl AllowedArguments {
    pub fn of(llc: &Path) -> Result<AllowedArguments> {
        let help = Llvm::locate(Some(llc)).and_then(|llvm| llvm.help().cloned());
        let help = help.map_err(|error| Error::Llvm(Box::new(error)))?;
        Ok(AllowedArguments { help })
    }

    /// With each value joined to its option, so that none is taken for the input and dropped.
    pub(super) fn read(&self, words: &[String]) -> Args {
        self.help.args(words)
    }

    pub fn check(&self, arguments: &Args) -> Result<()> {
        match arguments.words().iter().find(|option| !self.allows(option)) {
            Some(option) => Err(Error::Invalid(format!(
                "the llc argument `{option}` is not allowed"
            ))),
            None => Ok(()),
        }
    }

    /// For an object file, LLVM's assembler would obey `.include` in the upload's inline assembly.
    fn allows(&self, option: &str) -> bool {
        option != "-filetype=obj" && is_allowed(option, Some(&|name| self.help.is_switch(name)))
    }
}
