//! What one failing file does on one build, which may be of another release.

use mirfuzz_finding::{Failure, Oracle, Signature};
use mirfuzz_oracle::{self as oracle, Context, Contrast, is_of_changed_code, traits};
use mirfuzz_service::RetestOutcome;

use crate::retest::Retester;
use crate::{Batch, Error, Harness, Source, Unfit, Verdict};

/// A file is flaky if only some of this many runs fail.
const RUNS: usize = 3;
/// An LLVM that was built without the target says nothing about the file.
const LACKS_TARGET: [&str; 3] = [
    "unable to get target",
    "No available targets",
    "invalid target",
];

#[derive(Clone, Debug)]
pub(crate) enum Standing {
    Fails(Box<Failure>),
    Flaky(Box<Failure>),
    Passes,
    /// With LLVM's complaint.
    NoLongerParses(String),
    /// With the reason.
    Untested(String),
}

impl Standing {
    pub(crate) fn of_rejection(reason: String) -> Standing {
        if LACKS_TARGET.iter().any(|text| reason.contains(text)) {
            Standing::Untested("this LLVM lacks its target".to_owned())
        } else if reason.contains("is not registered") {
            Standing::Untested(format!("this LLVM lacks a pass: {reason}"))
        } else {
            Standing::NoLongerParses(reason)
        }
    }

    pub(crate) fn failure(&self) -> Option<&Failure> {
        match self {
            Standing::Fails(failure) | Standing::Flaky(failure) => Some(failure),
            _ => None,
        }
    }

    /// As the store keeps it, or the reason that there is none.
    pub(crate) fn outcome(self) -> Result<RetestOutcome, String> {
        match self {
            Standing::Fails(_) => Ok(RetestOutcome::Fails),
            Standing::Flaky(_) => Ok(RetestOutcome::Flaky),
            Standing::Passes => Ok(RetestOutcome::Passes),
            Standing::NoLongerParses(_) => Ok(RetestOutcome::NoLongerParses),
            Standing::Untested(reason) => Err(reason),
        }
    }
}

/// Whether two builds may mean one failure by these: a release may word a message otherwise or
/// rename a pass, and a build with assertions may notice a fault sooner.
pub(crate) fn are_alike(one: &Signature, other: &Signature) -> bool {
    one.pass == other.pass
        || one.message().ends_with(other.message())
        || other.message().ends_with(one.message())
}

/// The signature that one build alone gives for a failure.
pub(crate) fn on_one_build(signature: &Signature) -> Signature {
    match signature.title.split_once(": ") {
        Some((_, title)) if signature.oracle == Oracle::Version => Signature {
            oracle: Oracle::Verifier,
            pass: signature.pass.clone(),
            title: title.to_owned(),
        },
        _ => signature.clone(),
    }
}

impl Retester<'_> {
    /// A stored reproducer under its first `RUN:` line, or why it may not be run.
    pub(crate) fn admit(&self, oracle: Oracle, text: &str) -> Result<Result<Batch, String>, Error> {
        if traits(oracle).is_some_and(|traits| traits.runs_code) && !self.execute {
            return Ok(Err("stored code is run only with --execute".to_owned()));
        }
        match Source::new("it".to_owned(), text).as_strangers(self.harness) {
            Ok(file) => Ok(Ok(file)),
            Err(error @ Error::Llvm(_)) => Err(error),
            Err(Error::Unfit(Unfit::Forbidden { option, .. })) => {
                Ok(Err(format!("the llc argument `{option}` is not allowed")))
            }
            Err(error) => Ok(Err(error.to_string())),
        }
    }

    pub(crate) fn standing(&self, signature: &Signature, text: &str) -> Result<Standing, Error> {
        match self.admit(signature.oracle, text)? {
            Ok(file) => self.harness.standing(signature, &file),
            Err(reason) => Ok(Standing::Untested(reason)),
        }
    }
}

impl Harness {
    /// Any failure under the signature's oracle counts.
    pub(crate) fn standing(&self, signature: &Signature, file: &Batch) -> Result<Standing, Error> {
        match self.try_standing(signature, file) {
            Err(error) if error.is_about_options() => Ok(Standing::Untested(error.to_string())),
            standing => standing,
        }
    }

    fn try_standing(&self, signature: &Signature, file: &Batch) -> Result<Standing, Error> {
        self.require(signature.oracle)?;
        let file = match self.translated(file)? {
            Ok(file) => file,
            Err(standing) => return Ok(standing),
        };
        let mut failures = Vec::new();
        for _ in 0..RUNS {
            match self.verdict_like(signature, &file)? {
                Verdict::Failed(failure) => failures.push(failure),
                Verdict::Passed => {}
                Verdict::Invalid(reason) => return Ok(Standing::of_rejection(reason)),
                Verdict::Skipped(reason) => return Ok(Standing::Untested(reason)),
            }
        }
        Ok(match (failures.len(), failures.pop()) {
            (_, None) if let Some(lack) = self.lack_for(signature) => {
                Standing::Untested(format!("only a build with {lack} can show it"))
            }
            (_, None) => Standing::Passes,
            (RUNS, Some(failure)) => Standing::Fails(failure),
            (_, Some(failure)) => Standing::Flaky(failure),
        })
    }

    /// What this build lacks for noticing such a failure.
    fn lack_for(&self, signature: &Signature) -> Option<&'static str> {
        if signature.needs_assertions() && !self.llvm.build().assertions {
            return Some("assertions");
        }
        (signature.needs_sanitizer() && !self.llvm.has_address_sanitizer())
            .then_some("AddressSanitizer")
    }

    /// A build may refuse generated code in an orderly way. That is a failure only where it is the
    /// known one.
    fn verdict_like(&self, signature: &Signature, file: &Batch) -> Result<Verdict, Error> {
        let contrast = if is_of_changed_code(signature) {
            Contrast::Code
        } else {
            Contrast::Failures
        };
        let cx = Context {
            contrast,
            ..self.context()
        };
        let lenient = oracle::check(cx, signature.oracle, &file.clone().unpromised())?.into();
        if let Verdict::Passed | Verdict::Failed(_) = lenient {
            return Ok(lenient);
        }
        let strict = Verdict::from(oracle::check(cx, signature.oracle, file)?);
        let is_known = strict.failure().is_some_and(|own| {
            own.signature.message().ends_with(signature.message())
                || own.signature.refines(signature)
        });
        Ok(if is_known { strict } else { lenient })
    }
}
