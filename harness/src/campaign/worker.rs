//! What one worker does: a round, or when there is time for one, a reduction.

use std::time::Instant;

use mirfuzz_cases::{Effect, Maker, Needs, Plan, Source};
use mirfuzz_finding::Oracle;
use mirfuzz_oracle::{Batch, Judgement};

use super::planner::Draw;
use super::{Activity, Limit, Observer, Run};
use crate::round::{Ledger, MOST_FAILURES, Round};
use crate::{Error, Tally};

impl<O: Observer> Run<'_, O> {
    pub(super) fn fuzz(&self) -> Result<(), O::Error> {
        let is_late = || matches!(self.campaign.limit, Limit::Time(time) if self.elapsed() >= time);
        while !self.must_stop() && !is_late() {
            if let Some(entry) = self.due_reduction() {
                let began = Instant::now();
                self.reduce(&entry, Some(&entry.crash.target))?;
                self.state().backlog.spent += began.elapsed();
                continue;
            }
            let Some(mut draw) = self
                .state()
                .planner
                .next(self.campaign, &self.history.lock().feedback)
            else {
                break;
            };
            let functions = match &self.harness.aim {
                Some(aim) if draw.source != Source::Corpus => {
                    self.state().steering.steer(aim, self.campaign, &mut draw)
                }
                _ => draw.functions(),
            };
            if let Some(setup) = self.learned_setup(&draw)? {
                self.play(Draw { setup, ..draw }, functions)?;
            } else if let Limit::Cases(_) = self.campaign.limit {
                let (target, mut ledger) = (draw.setup.dialect.target.name(), self);
                ledger.pass_over(
                    target,
                    &Judgement::Skipped("nothing can be generated for its subtarget".to_owned()),
                );
                ledger.tally(target, draw.oracle, Tally::of_skipped(draw.count))?;
            }
        }
        Ok(())
    }

    fn play(&self, draw: Draw, functions: Vec<Vec<u8>>) -> Result<(), O::Error> {
        let Draw {
            number,
            setup,
            oracle,
            source,
            ..
        } = draw;
        let origin = format!(
            "{} scenario, seed {}, batch {number}",
            setup.scenario, self.campaign.seed
        );
        let is_exact = matches!(self.campaign.limit, Limit::Cases(_));
        let most_failures = if is_exact { usize::MAX } else { MOST_FAILURES };
        let plan = Plan {
            oracle,
            source,
            setup,
            functions,
            most_failures,
        };

        let (maker, mut ledger) = (
            Maker {
                corpus: Some(&self.campaign.corpus),
                ..self.harness.maker()
            },
            self,
        );
        let mut round = Round::new(maker, self.history, &mut ledger);
        (round.is_exact, round.has_verifier) =
            (is_exact, self.campaign.oracles.contains(&Oracle::Verifier));
        for (cases, judgements) in round.play(&plan, maker.cx, &origin)? {
            let (batch, needs) = (&cases.batch, Needs::of(oracle));
            let effects = self.effects(batch, &judgements)?;
            if source == Source::Corpus {
                continue;
            }
            if !needs.takes_programs {
                let novel = self.novelty.of(self.harness, batch)?;
                let bytes =
                    |index: usize| plan.functions.get(batch.units[index].number()?).cloned();
                self.state()
                    .steering
                    .keep(&plan.setup, &effects, &novel, bytes);
            }
            if self.campaign.activity && needs.shows_activity {
                let sample = Activity::sample(self.harness, batch, &cases.target)?;
                self.state().activity.add(sample);
            }
        }
        Ok(())
    }

    /// What the pass that is aimed at does to each unit that was judged. It is counted.
    fn effects(&self, batch: &Batch, judgements: &[Judgement]) -> Result<Vec<Effect>, Error> {
        let Some(aim) = self
            .harness
            .aim
            .as_ref()
            .filter(|_| !batch.units.is_empty())
        else {
            return Ok(Vec::new());
        };
        let mut effects = aim.effects(self.harness.context(), batch)?;
        for (effect, judgement) in effects.iter_mut().zip(judgements) {
            if let Judgement::Unjudged | Judgement::Invalid(_) = judgement {
                *effect = Effect::Unreached;
            }
        }
        let steering = &mut self.state().steering;
        steering.count(&effects);
        self.observer.reached(&aim.pass, steering.reach);
        Ok(effects)
    }
}
