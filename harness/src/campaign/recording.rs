//! A campaign as the ledger of one batch.

use mirfuzz_finding::Signature;
use mirfuzz_oracle::RUNAWAY_COST;

use super::{Limit, Observer, Run};
use crate::Verdict;
use crate::ledger::{Entry, Ledger};

/// After this many crashes, a finding makes its ingredients rarer.
const FAMILIAR: u64 = 3;
/// After this many on a target, a campaign against the clock confirms only shorter ones.
const WELL_KNOWN: u64 = 3;

pub(super) struct Recording<'a, O> {
    run: &'a Run<'a, O>,
    /// What a case that is passed over is called.
    label: String,
    /// What the failures that teach nothing have cost, in runs of `llc`.
    pub(super) wasted: u64,
    /// The findings that no earlier batch has hit.
    pub(super) firsts: u64,
}

impl<'a, O> Recording<'a, O> {
    pub(super) fn new(run: &'a Run<'a, O>, label: String) -> Self {
        Recording {
            run,
            label,
            wasted: 0,
            firsts: 0,
        }
    }
}

impl<O: Observer> Ledger for Recording<'_, O> {
    type Error = O::Error;

    fn is_well_known(&mut self, signature: &Signature, target: &str, length: usize) -> bool {
        let is_known = matches!(self.run.campaign.limit, Limit::Time(_))
            && self
                .run
                .state()
                .kept
                .has(signature, target, length, WELL_KNOWN);
        self.wasted += u64::from(is_known);
        is_known
    }

    fn wants_explained(&mut self, signature: &Signature) -> bool {
        let hits = self.run.state().backlog.count(signature);
        self.wasted += u64::from(hits > FAMILIAR);
        self.firsts += u64::from(hits == 1);
        hits == 1
    }

    fn keep(&mut self, entry: Entry, length: usize) -> Result<(), O::Error> {
        self.run.observer.crashed(entry.crash.clone())?;
        let mut state = self.run.state();
        if entry.crash.failure.is_runaway() {
            self.wasted += RUNAWAY_COST as u64;
        } else {
            state.kept.add(&entry.crash, length);
        }
        if self.run.campaign.reduce {
            state.backlog.add(entry);
        }
        Ok(())
    }

    fn pass_over(&mut self, verdict: &Verdict) {
        self.run.observer.passed_over(&self.label, verdict);
    }
}
