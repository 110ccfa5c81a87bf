//! What rounds have gained decides which plans are drawn next.

mod damping;
mod ingredients;
mod parents;
mod scent;
mod shares;
mod spoilers;

use std::ops::RangeInclusive;
use std::time::Duration;

use mirfuzz_cases::{Plan, Source};
use mirfuzz_finding::Oracle;
use mirfuzz_generator::Setup;

pub(crate) use ingredients::Ingredients;

/// The part of the time that operations in IR may have, beside machine functions.
const OPERATIONS_SHARE: RangeInclusive<f64> = 0.5..=0.6;

#[derive(Default)]
pub(crate) struct Feedback {
    damping: damping::Damping,
    /// Among the batches of machine functions, and among those of operations.
    shares: shares::Shares,
    shares_of_operations: shares::Shares,
    pub(crate) spoilers: spoilers::Spoilers,
    pub(crate) parents: parents::Parents,
    /// None without a patch.
    pub(crate) scent: Option<scent::Scent>,
}

/// What one round has gained.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gain {
    pub(crate) cases: u64,
    /// The rewards for those that no earlier round has hit.
    pub(crate) findings: f64,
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
        let target = plan.setup.dialect.target;
        self.parents.record(plan, time);
        match plan.source {
            source if source.is_users() || source.is_kept() => {}
            Source::Operations => self
                .shares_of_operations
                .record(target, time, gain.findings, []),
            _ => {
                self.damping
                    .record(&plan.setup, plan.oracle, gain.cases, gain.wasted);
                self.shares.record(target, time, gain.findings, opcodes);
            }
        }
    }

    pub(crate) fn has_had_operations(&self) -> bool {
        self.shares_of_operations.seconds() > 0.0
    }

    /// Whether they have had less of the time than their recent findings earn them.
    pub(crate) fn has_room_for_operations(&self) -> bool {
        let (own, others) = (&self.shares_of_operations, &self.shares);
        let earned = (own.rate() / (own.rate() + others.rate()))
            .clamp(*OPERATIONS_SHARE.start(), *OPERATIONS_SHARE.end());
        let scented = self.scent.as_ref().and_then(|it| it.share_of_operations());
        own.seconds() <= scented.unwrap_or(earned) * (own.seconds() + others.seconds())
    }

    /// How likely a plan that was drawn is to be played.
    pub(crate) fn acceptance(&self, source: Source, setup: &Setup, oracle: Oracle) -> f64 {
        let target = setup.dialect.target;
        let of_target = match (&self.scent, source) {
            _ if source.is_users() => return 1.0,
            (Some(scent), _) => scent.acceptance(target, source.is_typed()),
            (None, Source::Operations) => self.shares_of_operations.acceptance(target),
            (None, _) => self.shares.acceptance(target),
        };
        match source {
            Source::Operations => of_target,
            _ => of_target * self.damping.acceptance(setup, oracle),
        }
    }
}
