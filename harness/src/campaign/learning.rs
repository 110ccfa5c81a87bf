//! Learning beside fuzzing: what a batch may learn, and what came of it.

use std::time::Duration;

use mirfuzz_cases::{Allowance, Loss, Needs, Source};
use mirfuzz_finding::Oracle;
use mirfuzz_generator::Setup;

use super::planner::{Draw, PLAIN_BATCHES};
use super::{Limit, Notice, Observer, Run};
use crate::Error;
use crate::round::{Label, Round};

/// One that is begun this near the end would overrun it.
const CLOSING_TIME: Duration = Duration::from_secs(10);

impl<O: Observer> Run<'_, O> {
    /// The draw's setup with a dialect that is learned. None if there is no time for that now, or
    /// if its target cannot be fuzzed.
    pub(super) fn learned_setup(&self, draw: &Draw) -> Result<Option<Setup>, O::Error> {
        let (cx, studies, own) = (
            self.harness.context(),
            &self.harness.studies,
            draw.setup.dialect,
        );
        if draw.source.is_users() {
            return Ok(Some(draw.setup.clone()));
        }
        if self.state().planner.unusable.contains(&own) {
            return Ok(None);
        }
        let is_short = match self.campaign.limit {
            Limit::Time(_) => self.campaign.is_brief(),
            Limit::Cases(_) => draw.number < PLAIN_BATCHES,
        };
        let plain = draw.setup.on(own);
        if draw.source == Source::Operations {
            let is_brief = matches!(self.campaign.limit, Limit::Time(_))
                && (is_short || self.allowance() == Allowance::Nothing);
            return Ok(Some(if is_brief { plain } else { draw.setup.clone() }));
        }
        // Programs are selected afresh, and only their variations have anything to learn.
        if Needs::of(draw.oracle).takes_programs {
            let may_vary = !is_short && self.allowance() == Allowance::Anything;
            return Ok(Some(if may_vary { draw.setup.clone() } else { plain }));
        }
        let wanted = if is_short && studies.suite().is_empty() {
            &plain
        } else {
            &draw.setup
        };
        let learned = studies
            .settle(cx, wanted, self.allowance())
            .and_then(|setup| {
                let vocabulary = setup
                    .as_ref()
                    .map(|setup| studies.vocabulary(cx, setup.dialect, false));
                vocabulary.transpose().map(|_| setup)
            });
        self.tell_news()?;
        match learned {
            Err(error) if error.is_about_dialect() && !cx.is_stale() => {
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
        let Limit::Time(time) = self.campaign.limit else {
            return Allowance::Anything;
        };
        let worked = self.elapsed().mul_f64(rayon::current_num_threads() as f64);
        match self.harness.studies.allowance(worked) {
            Allowance::Anything
                if !self.campaign.is_brief() && self.elapsed() + CLOSING_TIME > time =>
            {
                Allowance::Recipe
            }
            allowance => allowance,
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
            study.early_failures.retain(|(oracle, _)| is_wanted(oracle));
            let (label, mut ledger) = (
                Label {
                    target: dialect.target.name(),
                    origin: "a probe",
                },
                self,
            );
            Round::new(self.harness.maker(), self.history, &mut ledger)
                .files(&study.early_failures, label)?;
        }
        Ok(())
    }
}
