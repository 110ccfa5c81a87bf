//! Runs stored reproducers on an LLVM, and records which still fail.

use std::collections::BTreeMap;

use mirfuzz_finding::Signature;
use mirfuzz_service::{Finding, RetestOutcome, Sink, State};
use mirfuzz_triage::Retester;

use crate::Error;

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

/// Tests each of a finding's reproducers, and records the result.
pub fn retest<'f>(
    retester: Retester<'_>,
    sink: &Sink,
    finding: &'f Finding,
) -> Result<Retested<'f>, Error> {
    let (oracle, pass, title) = (finding.oracle, finding.pass.clone(), finding.title.clone());
    let signature = Signature {
        oracle,
        pass,
        title,
    };
    let (mut outcomes, mut skipped) = (BTreeMap::new(), Vec::new());
    for reproducer in sink.reproducers(&finding.id)? {
        match retester.outcome(&signature, &reproducer.text)? {
            Ok(outcome) => drop(outcomes.insert(reproducer.id, outcome)),
            Err(reason) => skipped.push(reason),
        }
    }
    skipped.dedup();
    let (outcome, llvm) = (outcomes.values().min().copied(), retester.cx.llvm);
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

impl Retested<'_> {
    /// True if it was reopened, and false if it was fixed.
    pub fn changed_to_open(&self) -> Option<bool> {
        Some(self.state.is_open()).filter(|open| *open != self.finding.state.is_open())
    }
}
