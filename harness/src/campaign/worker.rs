//! What one worker does: a batch, or when there is time for one, a reduction.

use std::num::NonZero;
use std::time::{Duration, Instant};

use mirfuzz_finding::{Crash, Oracle, Reproducer, script};
use mirfuzz_llvm::Language;
use mirfuzz_oracle::{self as oracle, Cases, Effect, Judgement, traits};

use super::plan::Plan;
use super::recording::Recording;
use super::{Activity, Limit, Observer, Run};
use crate::ledger::{Entry, Ledger, Posting};
use crate::{Batch, Budget, Error, Tally, Verdict};

/// The most of the workers' time that goes to reducing while the clock runs.
const REDUCING_SHARE: f64 = 0.25;
/// A reduction gives its best so far after this long, on an optimized build.
const REDUCTION_TIME: Duration = Duration::from_secs(40);
/// The same for finding IR with a failure, and reducing that.
const LIFT_TIME: Duration = Duration::from_secs(15);
/// A reproducer of this many instructions is not worth another reduction.
const SMALL_ENOUGH: u32 = 12;
/// A batch with this many failures has one that nearly all of its functions hit.
const PATIENCE: usize = 5;

impl<O: Observer> Run<'_, O> {
    pub(super) fn posting<'a>(&'a self, target: &'a str, origin: &'a str) -> Posting<'a> {
        let cx = self.harness.context();
        Posting {
            cx,
            target,
            origin,
            is_lowered: false,
        }
    }

    pub(super) fn fuzz(&self) -> Result<(), O::Error> {
        let is_late = || matches!(self.campaign.limit, Limit::Time(time) if self.elapsed() >= time);
        while !self.must_stop() && !is_late() {
            if let Some(entry) = self.due_reduction() {
                let began = Instant::now();
                self.reduce(&entry, Some(&entry.crash.target))?;
                self.state().backlog.spent += began.elapsed();
                continue;
            }
            let Some(mut plan) = self.state().planner.next(self.campaign) else {
                break;
            };
            if plan.mutates {
                self.run_mutants(&plan)?;
                continue;
            }
            let functions = match &self.harness.aim {
                Some(aim) => self.state().steering.steer(aim, self.campaign, &mut plan),
                None => plan.functions(),
            };
            if let Some(setup) = self.learned_setup(&plan)? {
                self.run_batch(&Plan { setup, ..plan }, &functions)?;
            } else if let Limit::Cases(_) = self.campaign.limit {
                self.skip(
                    &plan,
                    plan.setup.dialect.target.name(),
                    "nothing can be generated for its subtarget".to_owned(),
                )?;
            }
        }
        Ok(())
    }

    /// A short campaign leaves all reductions for later, lest one take most of its time.
    fn due_reduction(&self) -> Option<Entry> {
        let elapsed = self.elapsed();
        let allowed = elapsed.mul_f64(REDUCING_SHARE * self.campaign.jobs.get() as f64);
        let has_time = matches!(self.campaign.limit, Limit::Time(time) if elapsed + self.reduction_time() < time);
        let backlog = &mut self.state().backlog;
        (has_time && backlog.spent < allowed).then(|| backlog.take())?
    }

    fn run_batch(&self, plan: &Plan, functions: &[Vec<u8>]) -> Result<(), O::Error> {
        let Plan {
            number,
            setup,
            oracle,
            ..
        } = plan;
        let (target, began) = (setup.dialect.target.name(), Instant::now());
        let origin = format!(
            "{} scenario, seed {}, batch {number}",
            setup.scenario, self.campaign.seed
        );
        let (
            Cases {
                batch,
                casualties,
                is_lowered,
            },
            mut judgements,
        ) = match self.judge(plan, functions) {
            // Options that one LLVM takes together, another may not.
            Err(error) if error.is_about_options() => {
                return self.skip(plan, target, error.to_string());
            }
            judged => judged?,
        };
        let mut recording = Recording::new(self, format!("{target}, {oracle}, {origin}"));
        let posting = Posting {
            is_lowered,
            ..self.posting(target, &origin)
        };
        let effects = self.effects(&batch, &judgements)?;
        if !traits(*oracle).is_some_and(|traits| traits.runs_code) {
            let novel = self.novelty.of(self.harness, &batch)?;
            let bytes = |index: usize| functions.get(batch.units[index].number()?).cloned();
            self.state().steering.keep(setup, &effects, &novel, bytes);
        }
        let regressions = self.take_regressions(&batch, &mut judgements);
        let mut tally = posting.batch(*oracle, &batch, judgements, &mut recording)?;
        let contrasted = format!("{origin}, which the other LLVM does not fail in this way");
        tally.crashes += self
            .posting(target, &contrasted)
            .files(&regressions, &mut recording)?;
        let mut lost = Tally::of_skipped(plan.count.saturating_sub(batch.units.len()));
        lost.crashes = posting.files(&casualties, &mut recording)?;
        lost.skipped = lost.skipped.saturating_sub(lost.crashes);
        if lost.skipped > 0 {
            recording.pass_over(&Verdict::Skipped(format!(
                "no case of this oracle could be made for {target}"
            )));
        }
        tally += lost;
        if self.campaign.activity && traits(*oracle).is_some_and(|traits| traits.shows_activity) {
            let sample = Activity::sample(self.harness, &batch, target)?;
            self.state().activity.add(sample);
        }
        let vocabulary = self.harness.studies.at_hand_for(setup.dialect);
        let opcodes = vocabulary
            .iter()
            .flat_map(|vocabulary| vocabulary.opcodes());
        let mut state = self.state();
        state
            .planner
            .damping
            .record(plan, tally.cases, recording.wasted);
        state.planner.shares.record(
            setup.dialect.target,
            began.elapsed(),
            recording.firsts,
            opcodes,
        );
        drop(state);
        self.add(target, *oracle, tally)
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

    /// Failures that would be two findings go to the `verifier` oracle alone, if that is on.
    fn take_regressions(
        &self,
        batch: &Batch,
        judgements: &mut [Judgement],
    ) -> Vec<(Oracle, Batch)> {
        let mut files = Vec::new();
        for (index, judgement) in judgements.iter_mut().enumerate() {
            if let Judgement::Failed(failure) = judgement
                && self.campaign.oracles.contains(&Oracle::Verifier)
                && oracle::repeats_verifier(self.harness.context(), &failure.signature)
            {
                files.push((Oracle::Verifier, batch.alone(index)));
                *judgement = Judgement::Passed;
            }
        }
        files
    }

    fn judge(&self, plan: &Plan, functions: &[Vec<u8>]) -> Result<(Cases, Vec<Judgement>), Error> {
        let mut cx = self.harness.context();
        if let Limit::Time(_) = self.campaign.limit {
            cx.patience = PATIENCE;
        }
        let functions = Vec::from_iter(functions.iter().map(Vec::as_slice));
        let make = match plan.is_in_ir {
            true => oracle::cases_in_ir,
            false => oracle::cases,
        };
        let cases = make(cx, plan.oracle, &plan.setup, &functions)?;
        let judgements = oracle::judge(cx, plan.oracle, &cases.batch)?;
        Ok((cases, judgements))
    }

    fn run_mutants(&self, plan: &Plan) -> Result<(), O::Error> {
        let mut dice = plan.dice.clone();
        let Some(parent) = self.campaign.corpus.draw(self.harness, &mut dice)? else {
            return self.skip(
                plan,
                "corpus",
                "no file of the corpus is valid MIR here, or becomes that".to_owned(),
            );
        };
        let origin = format!("a mutant of {}", parent.name);
        let (posting, oracle) = (self.posting(&parent.target, &origin), plan.oracle);
        let mut recording = Recording::new(self, format!("{}, {oracle}, {origin}", parent.target));
        for _ in 0..plan.count {
            let prepared = self.harness.prepare(oracle, parent.mutant(&mut dice));
            let judged =
                prepared.and_then(|file| Ok((oracle::judge(posting.cx, oracle, &file)?, file)));
            let tally = match judged {
                Ok((judgements, file)) => {
                    self.effects(&file, &judgements)?;
                    posting.batch(oracle, &file, judgements, &mut recording)?
                }
                Err(error) if error.is_about_options() => {
                    recording.pass_over(&Verdict::Skipped(error.to_string()));
                    Tally::of_skipped(1)
                }
                Err(error) => return Err(error.into()),
            };
            self.add(&parent.target, oracle, tally)?;
        }
        Ok(())
    }

    fn skip(&self, plan: &Plan, target: &str, reason: String) -> Result<(), O::Error> {
        self.observer.passed_over(
            &format!("{target}, {}", plan.oracle),
            &Verdict::Skipped(reason),
        );
        self.add(target, plan.oracle, Tally::of_skipped(plan.count))
    }

    fn add(&self, target: &str, oracle: Oracle, tally: Tally) -> Result<(), O::Error> {
        let mut state = self.state();
        *state.totals.targets.entry(target.to_owned()).or_default() += tally;
        *state.totals.oracles.entry(oracle).or_default() += tally;
        self.observer.progressed(&state.totals, state.elapsed())
    }

    fn reduction_time(&self) -> Duration {
        REDUCTION_TIME * self.harness.llvm.slowdown()
    }

    /// Does nothing if there is a small reproducer already, for `target` or else for any.
    pub(super) fn reduce(
        &self,
        Entry { crash, file }: &Entry,
        target: Option<&str>,
    ) -> Result<(), O::Error> {
        let smallest = self.observer.smallest(&crash.failure.signature, target)?;
        if smallest.is_some_and(|instructions| instructions <= SMALL_ENOUGH) {
            return Ok(());
        }
        let budget = Budget {
            jobs: NonZero::<usize>::MIN,
            deadline: Some(Instant::now() + self.reduction_time()),
        };
        let reproducers = self.harness.reduce(file, &crash.failure, budget)?;
        let mut crash = Crash {
            reproducers,
            ..crash.clone()
        };
        self.observer.crashed(crash.clone())?;
        if let Some(lifted) = self.lifted(&crash, file)? {
            crash.reproducers.push(lifted);
            self.observer.crashed(crash)?;
        }
        Ok(())
    }

    /// IR for a crash that has just been reduced from `original`, unless its finding has some.
    fn lifted(&self, crash: &Crash, original: &Batch) -> Result<Option<Reproducer>, Error> {
        let signature = &crash.failure.signature;
        let is_done = original.language == Language::Ir
            && crash
                .reproducers
                .iter()
                .any(|one| !script::is_mir(&one.text));
        if is_done
            || !oracle::can_lift(signature.oracle)
            || self.state().backlog.lifted.contains(signature)
        {
            return Ok(None);
        }
        let reduced = crash.reproducers.first().map(|first| {
            Batch::file(original.args.clone(), Language::Mir, &*first.text).unpromised()
        });
        let mut files = Vec::from_iter(reduced.into_iter().chain([original.clone()]));
        // IR that is known to fail comes before any guess.
        files.sort_by_key(|file| file.language == Language::Mir);
        let deadline = Instant::now() + LIFT_TIME * self.harness.llvm.slowdown();
        let lifted = oracle::lift(self.harness.context(), &files, signature, Some(deadline))?;
        self.state()
            .backlog
            .lifted
            .extend(lifted.as_ref().map(|_| signature.clone()));
        Ok(lifted)
    }
}
