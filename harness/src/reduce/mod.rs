//! Reduces a failing file and its command, and holds the failure's signature all the while.
//!
//! The command is first cut off after the failing pass, which makes each test cheaper. Then the file
//! is reduced where it starts, and the options that it does not need are dropped. Last, LLVM itself
//! carries that result forward to the failing pass, where it is reduced once more.

mod command;
mod forward;
mod goal;
mod predicate;
mod program;
mod twin;

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::time::Instant;

use mirfuzz_finding::{Failure, Form, Oracle, Reproducer, Signature};
use mirfuzz_llvm::Language;
use mirfuzz_mir::Module;
use mirfuzz_reducer::{AllowedChanges, Candidate, Options, Progress};

use crate::{Batch, Error, Harness};
use goal::{Failing, Goal, Stop};
use predicate::{Confirmation, SameFailure};
use twin::Twin;

/// The best candidate is confirmed whenever it has shrunk by this factor. That costs little, and an
/// interrupt, after which no `llc` can run, then loses little.
const CONFIRMED_WITHIN: usize = 8;

/// What a reduction may use.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// How many `llc` may run at once. The result does not depend on it.
    pub jobs: NonZeroUsize,
    pub deadline: Option<Instant>,
}

/// What a reduction tells its watcher.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Step<'a> {
    Tested(Progress<'a>),
    /// The best file of its form so far.
    Improved(&'a Reproducer),
}

type Watch<'a> = &'a mut dyn FnMut(Step<'_>) -> ControlFlow<()>;

impl Harness {
    /// Reduces `file`, a prepared batch of one unit that fails with `failure`.
    ///
    /// Returns the `Reduced` form, and then the `SinglePass` form if the failure survives that. Each
    /// has failed alone in a fresh `llc`. At the deadline or an interrupt they are the best so far.
    /// There are none if that comes before the first run, or if the failure cannot be had from MIR
    /// that mirfuzz reads.
    pub fn reduce(
        &self,
        file: &Batch,
        failure: &Failure,
        budget: Budget,
    ) -> Result<Vec<Reproducer>, Error> {
        Reduction::new(self, &failure.signature, budget, None).run(file)
    }

    /// As [`Harness::reduce`]. `watch` sees each step, and may end the reduction.
    pub fn reduce_watched(
        &self,
        file: &Batch,
        failure: &Failure,
        budget: Budget,
        mut watch: impl FnMut(Step<'_>) -> ControlFlow<()>,
    ) -> Result<Vec<Reproducer>, Error> {
        Reduction::new(self, &failure.signature, budget, Some(&mut watch)).run(file)
    }
}

struct Reduction<'a> {
    goal: Goal<'a>,
    jobs: NonZeroUsize,
    watch: Option<Watch<'a>>,
    /// The best of each form, in the order of the forms.
    results: Vec<Reproducer>,
}

impl<'a> Reduction<'a> {
    fn new(
        harness: &'a Harness,
        signature: &'a Signature,
        budget: Budget,
        watch: Option<Watch<'a>>,
    ) -> Self {
        Reduction {
            goal: Goal {
                harness,
                signature,
                deadline: budget.deadline,
            },
            jobs: budget.jobs,
            watch,
            results: Vec::new(),
        }
    }

    fn run(mut self, file: &Batch) -> Result<Vec<Reproducer>, Error> {
        match self.both_forms(file) {
            Err(Stop::Error(error)) if !error.is_interrupt() => Err(error),
            _ => Ok(self.results),
        }
    }

    fn both_forms(&mut self, file: &Batch) -> Result<(), Stop> {
        let goal = self.goal;
        if goal.signature.oracle == Oracle::Execution {
            return self.program(file);
        }
        let Some(mut start) = goal.narrowed(file)? else {
            return Ok(());
        };
        let liberty = goal.liberty(&start.file.args);
        if start.file.language == Language::Ir {
            let Some(lowered) = goal.lowered(&start.file)? else {
                return Ok(());
            };
            start = lowered;
        }
        let Some(reduced) = self.shrink(start, Form::Reduced, liberty)? else {
            return Ok(());
        };
        let reduced = goal.with_fewest_options(reduced)?;
        self.record(&reduced, Form::Reduced)?;
        if let Some(moved) = goal.moved_forward(&reduced.file)? {
            self.shrink(moved, Form::SinglePass, liberty)?;
        }
        Ok(())
    }

    /// `None` if mirfuzz cannot read the file.
    fn shrink(
        &mut self,
        mut best: Failing,
        form: Form,
        liberty: AllowedChanges,
    ) -> Result<Option<Failing>, Stop> {
        // Quick tests are trusted until one misleads. The search then goes back to what is confirmed.
        for confirmation in [Confirmation::Deferred, Confirmation::Immediate] {
            let Ok(module) = best.file.module(0) else {
                return Ok(None);
            };
            self.record(&best, form)?;
            match self.search(module, &mut best, form, liberty, confirmation) {
                Ok(()) => break,
                Err(Stop::Misled) => {}
                Err(stop) => return Err(stop),
            }
        }
        Ok(Some(best))
    }

    /// Searches from `module`, which is that of `best`, and leaves in `best` what is confirmed.
    fn search(
        &mut self,
        mut module: Module,
        best: &mut Failing,
        form: Form,
        liberty: AllowedChanges,
        confirmation: Confirmation,
    ) -> Result<(), Stop> {
        let harness = self.goal.harness;
        let target = harness.llvm.describe(&best.file.args).ok();
        let options = Options {
            target: target.as_deref(),
            liberty,
            jobs: self.jobs,
        };
        module.comments.clear();
        let twin = Twin::take(&mut module);
        let predicate = SameFailure::new(self.goal, best, twin, target.is_some(), confirmation)?;
        let mut confirmed_size = module.instruction_count();
        let mut unconfirmed = None;
        let start = Candidate::new(module);
        let ended = mirfuzz_reducer::reduce(start, &predicate, options, |progress| {
            if progress.improved {
                let size = progress.best.size().instructions;
                let file = predicate.file(progress.best);
                if size * CONFIRMED_WITHIN < confirmed_size {
                    *best = self.confirm(file, form)?;
                    (confirmed_size, unconfirmed) = (size, None);
                } else {
                    let file = unconfirmed.insert(file);
                    if self.watch.is_some() {
                        let reproducer = harness.reproducer(file, &best.failure, form)?;
                        self.tell(Step::Improved(&reproducer))?;
                    }
                }
            }
            self.tell(Step::Tested(progress))
        });
        if let (Ok(_) | Err(Stop::Asked), Some(file)) = (&ended, unconfirmed) {
            *best = self.confirm(file, form)?;
        }
        ended.map(drop)
    }

    /// Runs even past the deadline, so that the last steps are not lost.
    fn confirm(&mut self, file: Batch, form: Form) -> Result<Failing, Stop> {
        let deadline = None;
        let goal = Goal {
            deadline,
            ..self.goal
        };
        let failing = goal.confirm(file)?.ok_or(Stop::Misled)?;
        self.record(&failing, form)?;
        Ok(failing)
    }

    fn record(&mut self, failing: &Failing, form: Form) -> Result<(), Stop> {
        let harness = self.goal.harness;
        let reproducer = harness.reproducer(&failing.file, &failing.failure, form)?;
        let told = self.tell(Step::Improved(&reproducer));
        self.results.retain(|earlier| earlier.form != form);
        self.results.push(reproducer);
        told
    }

    fn tell(&mut self, step: Step<'_>) -> Result<(), Stop> {
        match self.watch.as_mut().map(|watch| watch(step)) {
            Some(ControlFlow::Break(())) => Err(Stop::Asked),
            _ => Ok(()),
        }
    }
}
