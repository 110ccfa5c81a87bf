//! Rules of valid code that LLVM's verifier does not check. A pass that counts on one is not to blame
//! for input that breaks it.

use mirfuzz_mir::Module;
use mirfuzz_verifier::Verifier;

use crate::{Batch, Context, Error};

pub(crate) const FALSE_KILL: &str = "Live-in register is killed in a predecessor";
pub const FALSE_LIVE_IN: &str = "Live-in register is not live out of a predecessor";
pub const EARLY_READ: &str = "Reading a virtual register before its definition";

/// The first error of `module` against one of `rules`, under the command of `file`.
pub fn broken(
    cx: Context<'_>,
    file: &Batch,
    module: &Module,
    rules: &[&str],
) -> Result<Option<String>, Error> {
    let (target, verifier) = (
        cx.llvm.describe(&file.args)?,
        Verifier::default().strict(true),
    );
    let mut errors = (module.functions.iter()).flat_map(|one| verifier.function(one, &target));
    let first = errors.find(|error| rules.contains(&&*error.message));
    Ok(first.map(|error| error.to_string()))
}
