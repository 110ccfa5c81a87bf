//! The `llc` arguments that someone else may choose for a job.

use mirfuzz_finding::script::is_allowed;
use mirfuzz_llvm::{Args, Confinement, Llvm};

use crate::{Rejection, Result};

/// `words` as options, each with its value, if `llvm` has them all and allows them.
pub fn job_arguments(llvm: &Llvm, words: &[String]) -> Result<Args> {
    Confinement::require().map_err(Rejection::Unconfinable)?;
    let help = llvm.help()?;
    let args = help.args(words);
    // For an object file, LLVM's assembler would obey `.include` in the upload's inline assembly.
    let is_listed = |option: &str| {
        option != "-filetype=obj" && is_allowed(option, Some(&|name| help.is_switch(name)))
    };
    let refused = match args.words().iter().find(|option| !is_listed(option)) {
        Some(option) => Some(option.clone()),
        None => llvm.allowed(&args)?.1.pop(),
    };
    refused.map_or(Ok(args), |option| {
        Err(Rejection::ForbiddenArgument { option }.into())
    })
}
