//! What rounds have gained decides which plans are drawn next.

mod damping;
mod shares;
mod yields;

use std::time::Duration;

use mirfuzz_cases::{Plan, Source};
use mirfuzz_finding::Oracle;
use mirfuzz_generator::Setup;

#[derive(Default)]
pub(crate) struct Feedback {
    damping: damping::Damping,
    shares: shares::Shares,
    /// Empty where there is no coverage.
    pub(crate) yields: yields::Yields,
}

/// What one round has gained.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gain {
    pub(crate) cases: u64,
    /// Those that no earlier round has hit.
    pub(crate) findings: u64,
    /// What the failures that teach nothing have cost, in runs of `llc`.
    pub(crate) wasted: u64,
}

impl Feedback {
    /// `opcodes` are those that the round drew from.
    pub(crate) fn record<'a>(
        &mut self,
        plan: &Plan,
        gain: Gain,
        time: Duration,
        opcodes: impl IntoIterator<Item = &'a str>,
    ) {
        // A mutant owes nothing to the setup.
        if plan.source != Source::Corpus {
            self.damping
                .record(&plan.setup, plan.oracle, gain.cases, gain.wasted);
            self.shares
                .record(plan.setup.dialect.target, time, gain.findings, opcodes);
        }
    }

    /// How likely a plan that was drawn is to be played.
    pub(crate) fn acceptance(&self, setup: &Setup, oracle: Oracle) -> f64 {
        self.shares.acceptance(setup.dialect.target) * self.damping.acceptance(setup, oracle)
    }
}
