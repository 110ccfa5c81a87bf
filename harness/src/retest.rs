//! Runs stored reproducers on an LLVM, and records which still fail.
//!
//! A reproducer may be anyone's upload, so its `RUN:` lines are never run. The options of the first
//! are checked against the allow-list, and the oracle does the rest.

use std::collections::BTreeMap;

use mirfuzz_finding::Signature;
use mirfuzz_service::{Finding, RetestOutcome, Sink, State};

use crate::{Error, Harness};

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
    /// The state stays only because this build's place among the others is unknown.
    pub order_unknown: bool,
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
        let recorded = sink.record_retest(&finding.id, llvm.build(), outcomes)?;
        Ok(Retested {
            finding,
            outcome,
            state: recorded.after,
            order_unknown: recorded.order_unknown,
            skipped,
        })
    }

    /// Any failure under the oracle counts, whatever its signature: another release may word it
    /// otherwise, and a build with assertions may notice it sooner.
    pub fn reproducer(&self, signature: &Signature, text: &str) -> Result<Trial, Error> {
        Ok(self.standing(signature, text)?.outcome())
    }
}

impl Retested<'_> {
    /// True if it was reopened, and false if it was fixed.
    pub fn changed_to_open(&self) -> Option<bool> {
        Some(self.state.is_open()).filter(|open| *open != self.finding.state.is_open())
    }
}
