//! A second machine verifier, which needs only the target's tables.
//!
//! It rejects what `llc -run-pass=none` rejects on any target, in LLVM's words. Where the answer
//! hangs on one of the target's own hooks, it accepts.

mod code;
mod error;
mod load;
mod rules;
mod strict;
mod types;

use mirfuzz_mir::target::Description;
use mirfuzz_mir::{Function, Module, Outline, Property};

use error::Report;
pub use error::{Error, Origin};

/// The verifier with its options.
#[derive(Clone, Copy, Debug, Default)]
pub struct Verifier<'a> {
    ir: Option<&'a Outline>,
    strict: bool,
}

impl<'a> Verifier<'a> {
    /// Also checks references to the IR.
    #[must_use]
    pub fn with_ir(self, ir: &'a Outline) -> Self {
        Verifier {
            ir: Some(ir),
            ..self
        }
    }

    /// Whether to apply the rules of [`Origin::Strict`] too.
    #[must_use]
    pub fn strict(self, strict: bool) -> Self {
        Verifier { strict, ..self }
    }

    /// The errors of one function in source order, or the one that keeps it from loading.
    pub fn function(&self, function: &Function, target: &Description) -> Vec<Error> {
        let code = match load::load(function, target, self.ir) {
            Ok(code) => code,
            Err(error) => return vec![*error],
        };
        let mut report = Report::new(Origin::Verifier);
        // What instruction selection gave up on is about to be thrown away.
        // And no rule is sure to hold of syntax from a later LLVM.
        if !function.has(Property::FailedISel) && !load::has_unknown_syntax(function) {
            rules::FAMILIES
                .iter()
                .for_each(|check| check(&code, &mut report));
            if self.strict && report.is_empty() && code.tracks_liveness() {
                report = Report::new(Origin::Strict);
                strict::FAMILIES
                    .iter()
                    .for_each(|check| check(&code, &mut report));
            }
        }
        report.into_errors()
    }

    /// The errors of all functions. `target_of` gives each one's subtarget.
    pub fn module<T: AsRef<Description>, E>(
        &self,
        module: &Module,
        mut target_of: impl FnMut(&Function) -> Result<T, E>,
    ) -> Result<Vec<Error>, E> {
        let mut errors = Vec::from_iter(load::redefinition(module));
        for function in &module.functions {
            errors.extend(self.function(function, target_of(function)?.as_ref()));
        }
        Ok(errors)
    }
}
