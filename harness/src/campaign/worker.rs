//! What one worker does: a round, or when there is time for one, a reduction.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use mirfuzz_cases::{Effect, Maker, Needs, Plan, Source};
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Catalogue, Dice, Target, Turn};
use mirfuzz_llvm::interrupt;
use mirfuzz_oracle::{Batch, Judgement};

use super::planner::{Draw, PLAIN_BATCHES};
use super::{Limit, Observer, Run};
use crate::round::{Ledger, MOST_FAILURES, MOST_FAILURES_IN_IR, Round};
use crate::{Error, Tally};

/// How often a batch of generated machine functions is perturbed.
const PERTURBED: f64 = 0.4;
/// What is under way at the end of the time may take this much more.
const OVERRUN: f64 = 0.06;

impl<O: Observer> Run<'_, O> {
    pub(super) fn fuzz(&self) -> Result<(), O::Error> {
        while !self.must_stop() && self.time_left() != Some(Duration::ZERO) {
            let last_moment = self.last_moment();
            match interrupt::at(last_moment, || self.step()) {
                Err(_) if last_moment.is_some_and(|last| Instant::now() >= last) => break,
                Ok(ControlFlow::Continue(())) => {}
                ended => return ended.map(drop),
            }
        }
        Ok(())
    }

    /// When all that is under way is cut off. A campaign that has judged nothing yet may overrun.
    fn last_moment(&self) -> Option<Instant> {
        let (state, Limit::Time(time)) = (self.state(), self.campaign.limit) else {
            return None;
        };
        let has_judged = state
            .totals
            .oracles
            .values()
            .any(|tally| tally.judged() > 0);
        state
            .started
            .filter(|_| has_judged)?
            .checked_add(time + time.mul_f64(OVERRUN))
    }

    fn step(&self) -> Result<ControlFlow<()>, O::Error> {
        if let Some(job) = self.due_job() {
            self.work_off(job)?;
            return Ok(ControlFlow::Continue(()));
        }
        if let Some(plan) = self.due_mutants() {
            let origin = format!("a kept function, seed {}", self.campaign.seed);
            self.play(&plan, &origin)?;
            return Ok(ControlFlow::Continue(()));
        }
        let Some(mut draw) = self
            .state()
            .planner
            .next(self.campaign, &self.history.lock().feedback)
        else {
            return Ok(ControlFlow::Break(()));
        };
        let functions = match &self.harness.aim {
            Some(aim) if !draw.source.is_users() && !draw.source.is_typed() => {
                self.state().steering.steer(aim, self.campaign, &mut draw)
            }
            _ => draw.functions(),
        };
        if let Some(setup) = self.learned_setup(&draw)? {
            let (plan, origin) = self.planned(Draw { setup, ..draw }, functions)?;
            self.play(&plan, &origin)?;
        } else if let Limit::Cases(_) = self.campaign.limit {
            let (target, mut ledger) = (draw.setup.dialect.target.name(), self);
            ledger.pass_over(
                target,
                &Judgement::Skipped("nothing can be generated for its subtarget".to_owned()),
            );
            ledger.tally(target, draw.oracle, Tally::of_skipped(draw.count))?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn is_exact(&self) -> bool {
        matches!(self.campaign.limit, Limit::Cases(_))
    }

    fn due_mutants(&self) -> Option<Plan> {
        let (campaign, state) = (self.campaign, &mut *self.state());
        let mut dice = Dice::new(&[campaign.seed, campaign.shard.spread(state.kept_batches), 0]);
        let plan = (self.history.lock().feedback.parents).due(&campaign.oracles, &mut dice)?;
        state.kept_batches += 1;
        Some(plan)
    }

    /// With the origin of its cases.
    fn planned(&self, draw: Draw, functions: Vec<Vec<u8>>) -> Result<(Plan, String), Error> {
        let Draw {
            number,
            setup,
            oracle,
            source,
            mut turn,
            ..
        } = draw;
        let (is_exact, seed) = (self.is_exact(), self.campaign.seed);
        if source == Source::Operations && !is_exact {
            turn = self.next_turn(setup.dialect.target, oracle)?;
        }
        let scenario = if source == Source::Operations {
            Catalogue::SCENARIO
        } else {
            setup.scenario.name()
        };
        let origin = format!("{scenario} scenario, seed {seed}, batch {number}");
        let most_failures = match source {
            _ if is_exact => usize::MAX,
            _ if source.is_typed() => MOST_FAILURES_IN_IR,
            _ => MOST_FAILURES,
        };
        let plan = Plan {
            oracle,
            source,
            setup,
            turn,
            is_perturbed: number >= PLAIN_BATCHES
                && Dice::new(&[number, seed, seed]).chance(PERTURBED),
            functions,
            most_failures,
            parents: None,
        };
        Ok((plan, origin))
    }

    fn play(&self, plan: &Plan, origin: &str) -> Result<(), O::Error> {
        let (maker, mut ledger) = (
            Maker {
                corpus: Some(&self.campaign.corpus),
                ..self.harness.maker()
            },
            self,
        );
        let mut round = Round::new(maker, self.history, &mut ledger);
        round.is_exact = self.is_exact();
        round.is_guided = self.campaign.guided && !round.is_exact;
        round.has_verifier = self.campaign.oracles.contains(&Oracle::Verifier);
        (round.samples_all, round.pursuit) = (self.campaign.activity, self.pursuit.as_ref());
        let played = round.play(plan, maker.cx, origin)?;
        self.tell_news()?;
        for one in played {
            let batch = &one.cases.batch;
            let effects = self.effects(batch, &one.judgements)?;
            let is_of_bytes = matches!(plan.source, Source::Generated | Source::Lifted);
            if is_of_bytes && !Needs::of(plan.oracle).takes_programs {
                let bytes =
                    |index: usize| plan.functions.get(batch.units[index].number()?).cloned();
                self.state().steering.keep(&plan.setup, &effects, bytes);
            }
        }
        Ok(())
    }

    /// Goes on where earlier campaigns on this build have stopped.
    fn next_turn(&self, target: Target, oracle: Oracle) -> Result<Turn, mirfuzz_cases::Error> {
        let llvm = &self.harness.llvm;
        let number =
            self.campaign
                .shard
                .spread(llvm.count_up(&["turns", target.name(), oracle.name()])?);
        Ok(Turn {
            series: Dice::of_bytes(llvm.build().id.as_bytes()).below(usize::MAX) as u64,
            number,
        })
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
