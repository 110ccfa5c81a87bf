//! Reducing and lifting what a campaign finds, beside its fuzzing and after it.

use std::num::NonZero;
use std::time::{Duration, Instant};

use mirfuzz_finding::{Crash, Failure, Reproducer, script};
use mirfuzz_llvm::Language;
use mirfuzz_llvm::spending::Task;
use mirfuzz_oracle::{Batch, property};
use mirfuzz_triage::{self as triage, Budget, Confirmed};

use super::backlog::Job;
use super::{Observer, Run};
use crate::Error;
use crate::gravity::Gravity;

/// The most of the workers' time that goes to the first reduction of each finding while the clock runs.
const REDUCING_SHARE: f64 = 0.15;
/// Lifts, and reductions for further targets, wait until all jobs have had less than this.
const POLISHING_SHARE: f64 = 0.07;
/// The most of the time, at its end, that goes to first reductions alone.
const CLOSING_SHARE: f64 = 0.15;
/// The most of a campaign's time that one job may take.
const LONGEST_JOB: f64 = 0.25;

/// A reduction gives its best so far after this long, on an optimized build.
const REDUCTION_TIME: Duration = Duration::from_secs(30);
const MINOR_REDUCTION_TIME: Duration = Duration::from_secs(10);

/// The same for finding IR with a failure, and reducing that.
const LIFT_TIME: Duration = Duration::from_secs(8);

/// A reproducer of this many instructions is not worth another reduction.
const SMALL_ENOUGH: u32 = 12;

impl<O: Observer> Run<'_, O> {
    /// Towards the end, the findings that have never been reduced come before any more fuzzing.
    pub(super) fn due_job(&self) -> Option<Job> {
        let (elapsed, left, threads) = (
            self.elapsed(),
            self.time_left()?,
            rayon::current_num_threads() as f64,
        );
        let backlog = &mut self.state().backlog;
        let needed = backlog
            .time_for_new_findings()
            .div_f64(threads)
            .min((elapsed + left).mul_f64(CLOSING_SHARE));
        let share = backlog.committed().div_duration_f64(elapsed) / threads;
        let first = (left <= needed || share < REDUCING_SHARE).then(|| backlog.take_first());
        first
            .flatten()
            .or_else(|| (share < POLISHING_SHARE).then(|| backlog.take_later())?)
    }

    pub(super) fn work_off(&self, job: Job) -> Result<(), O::Error> {
        let began = Instant::now();
        let done = Task::Reducing.of(|| match job {
            Job::Lift(crash, original) => self.lift(crash, &original),
            Job::Reduce(entry) => {
                let reduced = self.reduce(&entry, Some(&entry.crash.target))?;
                // IR for a difference between two runs is dear, and changes little for its reader.
                if let Some(crash) =
                    reduced.filter(|one| Gravity::of(&one.failure) > Gravity::Minor)
                {
                    self.state().backlog.add_unlifted(crash, entry.file);
                }
                Ok(())
            }
        });
        self.state().backlog.account(began.elapsed());
        done
    }

    /// For a campaign that has all the time that it needs.
    pub(super) fn reduce_and_lift(&self, entry: &Confirmed) -> Result<(), O::Error> {
        Task::Reducing.of(|| match self.reduce(entry, None)? {
            Some(crash) => self.lift(crash, &entry.file),
            None => Ok(()),
        })
    }

    /// After `time` on an optimized build. No one step may have much of a campaign's time, or outlast it.
    fn deadline(&self, time: Duration) -> Option<Instant> {
        let time = time * self.harness.llvm.slowdown();
        let bound = self
            .time_left()
            .map(|left| left.min((self.elapsed() + left).mul_f64(LONGEST_JOB)));
        Some(Instant::now() + bound.map_or(time, |bound| time.min(bound)))
    }

    /// None if there is a small reproducer already, for `target` or else for any.
    fn reduce(
        &self,
        Confirmed { crash, file }: &Confirmed,
        target: Option<&str>,
    ) -> Result<Option<Crash>, O::Error> {
        let smallest = self.observer.smallest(&crash.failure.signature, target)?;
        // Each test of a hang takes seconds, and what a back end lacks comes as its plainest use.
        let is_not_worth_it = crash.failure.is_runaway()
            || crash.failure.log.contains(Failure::IS_LACKING) && !file.args.has("mattr");
        let original = crash
            .reproducers
            .first()
            .map(|original| original.instructions)
            .filter(|_| is_not_worth_it);
        if smallest
            .into_iter()
            .chain(original)
            .any(|instructions| instructions <= SMALL_ENOUGH)
        {
            return Ok(None);
        }
        let budget = Budget {
            jobs: NonZero::<usize>::MIN,
            deadline: self.deadline(match Gravity::of(&crash.failure) {
                Gravity::Minor => MINOR_REDUCTION_TIME,
                _ => REDUCTION_TIME,
            }),
        };
        let reproducers =
            triage::reduce(self.harness.context(), file, &crash.failure, budget, None)
                .map_err(Error::from)?;
        let crash = Crash {
            reproducers,
            ..crash.clone()
        };
        self.observer.crashed(crash.clone())?;
        Ok(Some(crash))
    }

    fn lift(&self, mut crash: Crash, original: &Batch) -> Result<(), O::Error> {
        if let Some(lifted) = self.lifted(&crash, original)? {
            crash.reproducers.push(lifted);
            self.observer.crashed(crash)?;
        }
        Ok(())
    }

    /// IR for a crash that was reduced from `original`, unless its finding has some.
    fn lifted(&self, crash: &Crash, original: &Batch) -> Result<Option<Reproducer>, Error> {
        let signature = &crash.failure.signature;
        let has_ir = crash
            .reproducers
            .iter()
            .any(|one| !script::is_mir(&one.text));
        if has_ir
            || !property(signature.oracle)?.shows_in_ir()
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
        let deadline = self.deadline(LIFT_TIME);
        let lifted = triage::lift(self.harness.maker(), &files, signature, deadline)?;
        self.state()
            .backlog
            .lifted
            .extend(lifted.as_ref().map(|_| signature.clone()));
        Ok(lifted)
    }
}
