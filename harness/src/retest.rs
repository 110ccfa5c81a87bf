//! Runs stored reproducers on an LLVM, and records which still fail.
//!
//! A reproducer may be anyone's upload, so its `RUN:` lines are never run. The options of the first
//! are checked against the allow-list, and the oracle does the rest.

use std::collections::BTreeMap;

use mirfuzz_finding::Signature;
use mirfuzz_oracle::{self as oracle, Context, Contrast, is_of_changed_code, traits};
use mirfuzz_service::{Finding, RetestOutcome, Sink, State};

use crate::{Batch, Error, Harness, Source, Unfit, Verdict};

/// A reproducer is flaky if only some of this many runs fail.
const RUNS: usize = 3;
/// An LLVM that was built without the target says nothing about the file.
const LACKS_TARGET: [&str; 3] = [
    "unable to get target",
    "No available targets",
    "invalid target",
];

pub struct Retester<'a> {
    pub harness: &'a Harness,
    /// Whether stored code may be run.
    pub execute: bool,
}

#[non_exhaustive]
pub struct Retested<'a> {
    pub finding: &'a Finding,
    /// The worst of its reproducers', if any could be tested.
    pub outcome: Option<RetestOutcome>,
    pub state: State,
    /// Why each of the others could not.
    pub skipped: Vec<String>,
}

/// An outcome, or the reason that there is none.
pub type Trial = Result<RetestOutcome, String>;

impl Retester<'_> {
    /// Tests each of its reproducers, and records the result.
    pub fn finding<'f>(&self, sink: &Sink, finding: &'f Finding) -> Result<Retested<'f>, Error> {
        let (oracle, pass, title) = (finding.oracle, finding.pass.clone(), finding.title.clone());
        let signature = Signature {
            oracle,
            pass,
            title,
        };
        let (mut outcomes, mut skipped) = (BTreeMap::new(), Vec::new());
        for reproducer in sink.reproducers(&finding.id)? {
            match self.reproducer(&signature, &reproducer.text)? {
                Ok(outcome) => drop(outcomes.insert(reproducer.id, outcome)),
                Err(reason) => skipped.push(reason),
            }
        }
        skipped.dedup();
        let (outcome, llvm) = (outcomes.values().min().copied(), &self.harness.llvm);
        llvm.ensure_unchanged()?;
        let state = sink
            .record_retest(&finding.id, llvm.build(), outcomes)?
            .after;
        Ok(Retested {
            finding,
            outcome,
            state,
            skipped,
        })
    }

    /// Any failure under the oracle counts, whatever its signature: another release may word it
    /// otherwise, and a build with assertions may notice it sooner.
    pub fn reproducer(&self, signature: &Signature, text: &str) -> Result<Trial, Error> {
        if traits(signature.oracle).is_some_and(|traits| traits.runs_code) && !self.execute {
            return Ok(Err("stored code is run only with --execute".to_owned()));
        }
        let file = match self.file(signature, text) {
            Ok(file) => file,
            Err(error @ Error::Llvm(_)) => return Err(error),
            Err(Error::Unfit(Unfit::Forbidden { option, .. })) => {
                return Ok(Err(format!("the llc argument `{option}` is not allowed")));
            }
            Err(error) => return Ok(Err(error.to_string())),
        };
        let help = self.harness.llvm.help()?;
        if let Some(option) = file.args.words().iter().find(|option| !help.has(option)) {
            return Ok(Err(format!("this LLVM lacks the option `{option}`")));
        }
        if let Some(reason) = self.harness.gate(&file)?.into_iter().flatten().next() {
            return Ok(rejected(&reason));
        }
        let mut failures = 0;
        for _ in 0..RUNS {
            match self.verdict(signature, &file) {
                Ok(Verdict::Failed(_)) => failures += 1,
                Ok(Verdict::Passed) => {}
                Ok(Verdict::Invalid(reason)) => return Ok(rejected(&reason)),
                Ok(Verdict::Skipped(reason)) => return Ok(Err(reason)),
                Err(error) if error.is_about_options() => return Ok(Err(error.to_string())),
                Err(error) => return Err(error),
            }
        }
        Ok(Ok(match failures {
            0 => RetestOutcome::Passes,
            RUNS => RetestOutcome::Fails,
            _ => RetestOutcome::Flaky,
        }))
    }

    fn file(&self, signature: &Signature, text: &str) -> Result<Batch, Error> {
        self.harness.require(signature.oracle)?;
        let llvm = &self.harness.llvm;
        let file = Source::new("it".to_owned(), text).as_strangers(self.harness)?;
        Ok(file.with_args(llvm.respelled(&file.args)?))
    }

    /// A build may refuse generated code in an orderly way. That is a failure only where it is the
    /// stored one.
    fn verdict(&self, signature: &Signature, file: &Batch) -> Result<Verdict, Error> {
        let contrast = if is_of_changed_code(signature) {
            Contrast::Code
        } else {
            Contrast::Failures
        };
        let cx = Context {
            contrast,
            ..self.harness.context()
        };
        let lenient = oracle::check(cx, signature.oracle, &file.clone().unpromised())?.into();
        if let Verdict::Passed | Verdict::Failed(_) = lenient {
            return Ok(lenient);
        }
        let strict = Verdict::from(oracle::check(cx, signature.oracle, file)?);
        let is_stored = strict
            .failure()
            .is_some_and(|own| own.signature.title == signature.title);
        Ok(if is_stored { strict } else { lenient })
    }
}

fn rejected(reason: &str) -> Trial {
    if LACKS_TARGET.iter().any(|text| reason.contains(text)) {
        return Err("this LLVM lacks its target".to_owned());
    }
    match reason.contains("is not registered") {
        true => Err(format!("this LLVM lacks a pass: {reason}")),
        false => Ok(RetestOutcome::NoLongerParses),
    }
}

impl Retested<'_> {
    /// True if it was reopened, and false if it was fixed.
    pub fn changed_to_open(&self) -> Option<bool> {
        Some(self.state.is_open()).filter(|open| *open != self.finding.state.is_open())
    }
}
