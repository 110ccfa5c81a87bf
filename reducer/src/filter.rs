//! Turns down invalid candidates before they cost a test.
//!
//! The strict rules apply, so a result breaks none of those that LLVM relies on without checking.
//! A rule that the function broke already is not held against it.

use std::collections::HashMap;

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Function, Module};
use mirfuzz_verifier::{Error, Verifier};

/// Whether `new` breaks a rule that `old` keeps.
pub(crate) fn breaks_a_rule(old: &Module, new: &Module, target: &Description) -> bool {
    let errors = |function: &Function| Verifier::default().strict(true).function(function, target);
    let named = old.functions.iter().map(|one| (&one.name, one));
    let earlier: HashMap<_, _> = named.collect();
    new.functions.iter().any(|function| {
        let before = earlier[&function.name];
        if before == function {
            return false;
        }
        let found = errors(function);
        !found.is_empty() && {
            let known = errors(before);
            let is_known = |error: &Error| known.iter().any(|one| one.message == error.message);
            !found.iter().all(is_known)
        }
    })
}
