//! Learning beside fuzzing: what a batch may learn, and what came of it.

use std::time::Duration;

use mirfuzz_finding::Oracle;
use mirfuzz_generator::Setup;
use mirfuzz_oracle::{self as oracle, Allowance, Loss, traits};

use super::plan::{PLAIN_BATCHES, Plan};
use super::recording::Recording;
use super::{Limit, Notice, Observer, Run};
use crate::Error;

/// The most of the workers' time that goes to learning while the clock runs. Variations stop at a
/// lower share, so that a target with no vocabulary yet comes first.
const LEARNING_SHARE: f64 = 0.45;
const VARYING_SHARE: f64 = 0.3;
/// A variation may take seconds to learn, which is not worth it with less time.
const LEAST_TIME: Duration = Duration::from_secs(30);
/// One that is begun this near the end would overrun it.
const CLOSING_TIME: Duration = Duration::from_secs(10);

impl<O: Observer> Run<'_, O> {
    /// The plan's setup with a dialect that is learned. None if there is no time for that now, or
    /// if its target cannot be fuzzed.
    pub(super) fn learned_setup(&self, plan: &Plan) -> Result<Option<Setup>, O::Error> {
        let (cx, own) = (self.harness.context(), plan.setup.dialect);
        if self.state().planner.unusable.contains(&own) {
            return Ok(None);
        }
        let is_short = match self.campaign.limit {
            Limit::Time(time) => time < LEAST_TIME,
            Limit::Cases(_) => plan.number < PLAIN_BATCHES,
        };
        let plain = plan.setup.on(own);
        // Programs are selected afresh, and only their variations have anything to learn.
        if traits(plan.oracle).is_some_and(|traits| traits.runs_code) {
            let may_vary = !is_short && self.allowance() == Allowance::Anything;
            return Ok(Some(if may_vary { plan.setup.clone() } else { plain }));
        }
        let wanted = if is_short && cx.studies.suite().is_empty() {
            &plain
        } else {
            &plan.setup
        };
        let learned = oracle::settle(cx, wanted, self.allowance()).and_then(|setup| {
            let vocabulary = setup
                .as_ref()
                .map(|setup| oracle::vocabulary(cx, setup.dialect, false));
            vocabulary.transpose().map(|_| setup)
        });
        self.tell_news()?;
        match learned {
            Err(error) if error.is_about_dialect() && !self.harness.is_stale() => {
                let unusable = &mut self.state().planner.unusable;
                let is_news = unusable.insert(own);
                if self
                    .harness
                    .dialects(&self.campaign.menu)
                    .iter()
                    .all(|one| unusable.contains(one))
                {
                    return Err(Error::from(error).into());
                }
                if is_news {
                    self.observer
                        .noticed(Notice::Lost(own, &Loss::Unusable(error)));
                }
                Ok(None)
            }
            learned => Ok(learned.map_err(Error::from)?),
        }
    }

    fn allowance(&self) -> Allowance {
        let worked = self.elapsed().mul_f64(self.campaign.jobs.get() as f64);
        let spent = self.harness.studies.spent();
        match self.campaign.limit {
            Limit::Time(_) if spent > worked.mul_f64(LEARNING_SHARE) => Allowance::Nothing,
            Limit::Time(_) if spent >= worked.mul_f64(VARYING_SHARE) => Allowance::Recipe,
            Limit::Time(time) if time >= LEAST_TIME && self.elapsed() + CLOSING_TIME > time => {
                Allowance::Recipe
            }
            _ => Allowance::Anything,
        }
    }

    /// A probe on which LLVM fails is a case like any other.
    pub(super) fn tell_news(&self) -> Result<(), O::Error> {
        for (dialect, mut study) in self.harness.studies.take_news() {
            for loss in &study.losses {
                self.observer.noticed(Notice::Lost(dialect, loss));
            }
            self.observer
                .noticed(Notice::Learned(dialect, study.unselected));
            let is_wanted = |oracle: &Oracle| {
                *oracle == Oracle::Verifier || self.campaign.oracles.contains(oracle)
            };
            study.casualties.retain(|(oracle, _)| is_wanted(oracle));
            let mut recording = Recording::new(self, String::new());
            self.posting(dialect.target.name(), "a probe")
                .files(&study.casualties, &mut recording)?;
        }
        Ok(())
    }
}
