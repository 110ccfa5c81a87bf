//! What one worker does: a batch, or when there is time for one, a reduction.

use std::num::NonZero;
use std::time::{Duration, Instant};

use mirfuzz_finding::{Crash, Form, Oracle, digest};

use super::backlog::Entry;
use super::plan::Plan;
use super::{Activity, Limit, Observer, Run, Tally};
use crate::runner::{RUNAWAY_COST, UNJUDGED};
use crate::{Batch, Budget, Error, Harness, Verdict};

/// The most of the workers' time that goes to reducing while the clock runs.
const REDUCING_SHARE: f64 = 0.25;
/// A reduction gives its best so far after this long.
const REDUCTION_TIME: Duration = Duration::from_secs(40);
/// A reproducer of this many instructions is not worth another reduction.
const SMALL_ENOUGH: u32 = 12;
/// After this many crashes, a finding has nothing more to teach.
const WELL_KNOWN: u64 = 3;
/// A batch with this many failures has one that nearly all of its functions hit.
const PATIENCE: usize = 5;

impl<O: Observer> Run<'_, O> {
    pub(super) fn fuzz(&self) -> Result<(), O::Error> {
        let is_late =
            || matches!(self.campaign.limit, Limit::Time(time) if self.started.elapsed() >= time);
        while !self.must_stop() && !is_late() {
            if let Some(entry) = self.due_reduction() {
                let began = Instant::now();
                self.reduce(&entry, Some(&entry.crash.target))?;
                self.state().backlog.spent += began.elapsed();
                continue;
            }
            let Some(plan) = self.state().planner.next(self.campaign) else {
                break;
            };
            match plan.mutates {
                true => self.run_mutants(&plan)?,
                false => self.run_batch(&plan)?,
            }
        }
        Ok(())
    }

    /// A short campaign leaves all reductions for later, lest one take most of its time.
    fn due_reduction(&self) -> Option<Entry> {
        let allowed = self
            .started
            .elapsed()
            .mul_f64(REDUCING_SHARE * self.campaign.jobs.get() as f64);
        let has_time = matches!(self.campaign.limit, Limit::Time(time) if self.started.elapsed() + REDUCTION_TIME < time);
        let backlog = &mut self.state().backlog;
        (has_time && backlog.spent < allowed).then(|| backlog.take())?
    }

    fn run_batch(&self, plan: &Plan) -> Result<(), O::Error> {
        let Plan {
            number,
            setup,
            oracle,
            ..
        } = plan;
        let target = setup.dialect.target.name();
        let origin = format!(
            "{} scenario, seed {}, batch {number}",
            setup.scenario, self.campaign.seed
        );
        let (batch, verdicts) = match self.judge(plan) {
            // Options that one LLVM takes together, another may not.
            Err(error) if error.is_about_options() && !setup.options.is_empty() => {
                let verdict = Verdict::Skipped(error.to_string());
                self.observer.passed_over(&origin, &verdict);
                return self.add(target, Tally::of_skipped(plan.count));
            }
            judged => judged?,
        };
        let (mut tally, known) = self.count(*oracle, &batch, verdicts, target, &origin)?;
        let lost_in_lowering = plan.count - batch.units.len();
        tally += Tally::of_skipped(lost_in_lowering);
        // What LLVM printed and cannot read is a matter for the `roundtrip` oracle.
        if batch.args.has("start-before") {
            tally.skipped += std::mem::take(&mut tally.rejected);
        }
        if self.campaign.activity && matches!(oracle, Oracle::Verifier | Oracle::Debug) {
            let sample = Activity::sample(self.harness, &batch, target)?;
            self.state().activity.add(sample);
        }
        self.state()
            .planner
            .damping
            .record(plan, tally.cases, known);
        self.add(target, tally)
    }

    fn judge(&self, plan: &Plan) -> Result<(Batch, Vec<Verdict>), Error> {
        let functions = plan.functions();
        let mut batch = self.harness.cases(plan.oracle, &plan.setup, &functions)?;
        if let Limit::Time(_) = self.campaign.limit {
            batch.patience = PATIENCE;
        }
        let verdicts = self.harness.check(plan.oracle, &batch)?;
        Ok((batch, verdicts))
    }

    fn run_mutants(&self, plan: &Plan) -> Result<(), O::Error> {
        let mut dice = plan.dice.clone();
        let Some(parent) = self.campaign.corpus.draw(self.harness, &mut dice)? else {
            return self.add("corpus", Tally::of_skipped(plan.count));
        };
        let origin = format!("a mutant of {}", parent.name);
        for _ in 0..plan.count {
            let prepared = self.harness.prepare(plan.oracle, parent.mutant(&mut dice));
            let judged =
                prepared.and_then(|file| Ok((self.harness.check(plan.oracle, &file)?, file)));
            let tally = match judged {
                Ok((verdicts, file)) => {
                    self.count(plan.oracle, &file, verdicts, &parent.target, &origin)?
                        .0
                }
                Err(error) if error.is_about_options() => Tally::of_skipped(1),
                Err(error) => return Err(error.into()),
            };
            self.add(&parent.target, tally)?;
        }
        Ok(())
    }

    fn add(&self, target: &str, tally: Tally) -> Result<(), O::Error> {
        let mut state = self.state();
        *state.totals.entry(target.to_owned()).or_default() += tally;
        self.observer
            .progressed(&state.totals, self.started.elapsed())
    }

    /// Confirms and records the failures. Also returns how many are of well-known findings.
    fn count(
        &self,
        oracle: Oracle,
        batch: &Batch,
        verdicts: Vec<Verdict>,
        target: &str,
        origin: &str,
    ) -> Result<(Tally, u64), O::Error> {
        let (mut tally, mut known) = (Tally::default(), 0);
        for (index, verdict) in verdicts.into_iter().enumerate() {
            match &verdict {
                Verdict::Skipped(reason) if reason == UNJUDGED => continue,
                Verdict::Passed => {}
                Verdict::Invalid(_) => tally.rejected += 1,
                Verdict::Skipped(_) => tally.skipped += 1,
                Verdict::Failed(_) => match self.harness.crash(oracle, batch, index, target)? {
                    Some((mut crash, file)) => {
                        crash.origin = origin.to_owned();
                        tally.crashes += 1;
                        let is_runaway = crash.failure.is_runaway();
                        let hits = self.record(Entry { crash, file })?;
                        known += match is_runaway {
                            true => RUNAWAY_COST as u64,
                            false => u64::from(hits > WELL_KNOWN),
                        };
                    }
                    None => tally.skipped += 1,
                },
            }
            tally.cases += 1;
            if let Verdict::Invalid(_) | Verdict::Skipped(_) = verdict {
                self.observer
                    .passed_over(&format!("{target}, {oracle}, {origin}"), &verdict);
            }
        }
        Ok((tally, known))
    }

    /// Returns how many crashes its finding has had in this campaign.
    fn record(&self, mut entry: Entry) -> Result<u64, O::Error> {
        let hits = self.state().backlog.count(&entry.crash.failure.signature);
        if hits == 1 {
            self.harness
                .explain(&entry.file, &mut entry.crash.failure)?;
            entry.crash.reproducers[0].failure = Some(entry.crash.failure.clone());
        }
        self.observer.crashed(entry.crash.clone())?;
        if self.campaign.reduce {
            self.state().backlog.add(entry);
        }
        Ok(hits)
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
            deadline: Some(Instant::now() + REDUCTION_TIME),
        };
        let reproducers = self.harness.reduce(file, &crash.failure, budget)?;
        self.observer.crashed(Crash {
            reproducers,
            ..crash.clone()
        })
    }
}

impl Harness {
    /// The crash of a unit that failed in a batch, and its file, if it fails alone too.
    pub fn crash(
        &self,
        oracle: Oracle,
        batch: &Batch,
        index: usize,
        target: &str,
    ) -> Result<Option<(Crash, Batch)>, Error> {
        let Some((file, failure)) = self.confirm(oracle, batch, index)? else {
            return Ok(None);
        };
        let original = self.reproducer(&file, &failure, Form::Original)?;
        let build = self.llvm.build().clone();
        let crash = Crash {
            key: digest([&build.id, &original.text]),
            target: target.to_owned(),
            build,
            failure,
            origin: String::new(),
            run: None,
            reproducers: vec![original],
        };
        Ok(Some((crash, file)))
    }
}
