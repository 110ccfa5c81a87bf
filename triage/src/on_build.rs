//! What one failing file does on one build, which may be of another release.

use mirfuzz_cases::{InputFile, Unfit};
use mirfuzz_finding::{Failure, Oracle, Signature};
use mirfuzz_llvm::Llvm;
use mirfuzz_oracle::version::is_of_changed_code;
use mirfuzz_oracle::{Batch, Context, Contrast, Judgement, property, require};
use mirfuzz_service::RetestOutcome;

use crate::translation::{Untranslatable, translated};
use crate::{Error, Extent, Inspection};

/// A file is flaky if only some of this many runs fail.
const RUNS: usize = 3;
/// An LLVM that was built without the target says nothing about the file.
const LACKS_TARGET: [&str; 3] = [
    "unable to get target",
    "No available targets",
    "invalid target",
];

#[derive(Clone, Debug)]
pub(crate) enum OnBuild {
    Fails(Box<Failure>),
    Flaky(Box<Failure>),
    Passes,
    /// With LLVM's complaint.
    NoLongerParses(String),
    /// With the reason.
    Untested(String),
}

impl From<Untranslatable> for OnBuild {
    fn from(cause: Untranslatable) -> OnBuild {
        match cause {
            Untranslatable::Lacking(reason) => OnBuild::Untested(reason),
            Untranslatable::Rejected(complaint) => OnBuild::of_rejection(complaint),
        }
    }
}

impl OnBuild {
    pub(crate) fn of_rejection(reason: String) -> OnBuild {
        if LACKS_TARGET.iter().any(|text| reason.contains(text)) {
            OnBuild::Untested("this LLVM lacks its target".to_owned())
        } else if reason.contains("is not registered") {
            OnBuild::Untested(format!("this LLVM lacks a pass: {reason}"))
        } else {
            OnBuild::NoLongerParses(reason)
        }
    }

    pub(crate) fn failure(&self) -> Option<&Failure> {
        match self {
            OnBuild::Fails(failure) | OnBuild::Flaky(failure) => Some(failure),
            _ => None,
        }
    }

    /// As the store keeps it, or the reason that there is none.
    pub(crate) fn outcome(self) -> Result<RetestOutcome, String> {
        match self {
            OnBuild::Fails(_) => Ok(RetestOutcome::Fails),
            OnBuild::Flaky(_) => Ok(RetestOutcome::Flaky),
            OnBuild::Passes => Ok(RetestOutcome::Passes),
            OnBuild::NoLongerParses(_) => Ok(RetestOutcome::NoLongerParses),
            OnBuild::Untested(reason) => Err(reason),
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

/// Runs stored reproducers on one build.
///
/// A reproducer may be anyone's upload, so its `RUN:` lines are never run. The options of the first
/// are checked against the allow-list, and the oracle does the rest.
#[derive(Clone, Copy)]
pub struct Retester<'a> {
    pub cx: Context<'a>,
    /// Whether stored code may be run.
    pub execute: bool,
}

impl Retester<'_> {
    /// An outcome, or the reason that there is none. Any failure under the oracle counts, whatever its
    /// signature: another release may word it otherwise, and a build with assertions may notice it sooner.
    pub fn outcome(
        self,
        signature: &Signature,
        text: &str,
    ) -> Result<Result<RetestOutcome, String>, Error> {
        Ok(self.on_build(signature, text)?.outcome())
    }

    /// A stored reproducer under its first `RUN:` line, or why it may not be run.
    pub(crate) fn admit(self, oracle: Oracle, text: &str) -> Result<Result<Batch, String>, Error> {
        if property(oracle).is_ok_and(|property| property.runs_code()) && !self.execute {
            return Ok(Err("stored code is run only with --execute".to_owned()));
        }
        match InputFile::new("it".to_owned(), text).as_strangers(self.cx) {
            Err(mirfuzz_cases::Error::Unfit(Unfit::Forbidden { option, .. })) => {
                Ok(Err(format!("the llc argument `{option}` is not allowed")))
            }
            Err(mirfuzz_cases::Error::Unfit(unfit)) => Ok(Err(unfit.to_string())),
            file => Ok(Ok(file?)),
        }
    }

    pub(crate) fn on_build(self, signature: &Signature, text: &str) -> Result<OnBuild, Error> {
        match self.admit(signature.oracle, text)? {
            Ok(file) => OnBuild::of(self.cx, signature, &file),
            Err(reason) => Ok(OnBuild::Untested(reason)),
        }
    }
}

impl OnBuild {
    /// Any failure under the signature's oracle counts.
    pub(crate) fn of(
        cx: Context<'_>,
        signature: &Signature,
        file: &Batch,
    ) -> Result<OnBuild, Error> {
        match repeatedly(cx, signature, file) {
            Err(error) if error.is_about_options() => Ok(OnBuild::Untested(error.to_string())),
            outcome => outcome,
        }
    }
}

fn repeatedly(cx: Context<'_>, signature: &Signature, file: &Batch) -> Result<OnBuild, Error> {
    require(cx, signature.oracle)?;
    let file = match translated(cx, file)? {
        Ok(file) => file,
        Err(cause) => return Ok(cause.into()),
    };
    let mut failures = Vec::new();
    for _ in 0..RUNS {
        match judgement_like(cx, signature, &file)? {
            Judgement::Failed(failure) => failures.push(failure),
            Judgement::Passed => {}
            Judgement::Invalid(reason) => return Ok(OnBuild::of_rejection(reason)),
            other => return Ok(OnBuild::Untested(other.excuse().unwrap_or_default())),
        }
    }
    Ok(match (failures.len(), failures.pop()) {
        (_, None) if let Some(lack) = lack_for(cx.llvm, signature) => {
            OnBuild::Untested(format!("only a build with {lack} can show it"))
        }
        (_, None) => OnBuild::Passes,
        (RUNS, Some(failure)) => OnBuild::Fails(failure),
        (_, Some(failure)) => OnBuild::Flaky(failure),
    })
}

/// What a build lacks for noticing such a failure.
fn lack_for(llvm: &Llvm, signature: &Signature) -> Option<&'static str> {
    if signature.needs_assertions() && !llvm.build().assertions {
        return Some("assertions");
    }
    signature
        .sanitizer()
        .filter(|name| !llvm.has_sanitizer(name))
}

/// A build may refuse generated code in an orderly way. That is a failure only where it is the known one.
fn judgement_like(
    cx: Context<'_>,
    signature: &Signature,
    file: &Batch,
) -> Result<Judgement, Error> {
    let contrast = if is_of_changed_code(signature) {
        Contrast::Code
    } else {
        Contrast::Failures
    };
    let judge = |file: &Batch| {
        let inspection = Inspection::of(
            Context { contrast, ..cx },
            file,
            &[signature.oracle],
            Extent::FirstFailure,
        )?;
        Ok::<_, Error>(inspection.map_or_else(Judgement::Invalid, |mut only| {
            only.results.remove(0).judgement
        }))
    };
    let lenient = judge(&file.clone().unpromised())?;
    if lenient.excuse().is_none() {
        return Ok(lenient);
    }
    let strict = judge(file)?;
    let is_known = |own: &Failure| {
        own.signature.message().ends_with(signature.message()) || own.signature.refines(signature)
    };
    Ok(if strict.failure().is_some_and(is_known) {
        strict
    } else {
        lenient
    })
}
