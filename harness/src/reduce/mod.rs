//! Reduces a failing file and its command, and holds the failure's signature all the while.
//!
//! The command is first cut off after the failing pass, which makes each test cheaper. Then the file
//! is reduced where it starts, and the options that it does not need are dropped. Last, LLVM itself
//! carries that result forward to the failing pass, where it is reduced once more.

mod command;
mod forward;
mod predicate;

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::time::Instant;

use mirfuzz_finding::{Failure, Form, Reproducer, Signature};
use mirfuzz_llvm::Language;
use mirfuzz_reducer::{Candidate, Liberty, Options, Progress};

use crate::{Batch, Error, Harness, Verdict};
use predicate::SameFailure;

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
    /// There are none if the failure cannot be had from MIR that mirfuzz reads.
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

/// Why a reduction ends early.
#[derive(Debug)]
enum Stop {
    /// The deadline has passed, or the watcher has had enough.
    Asked,
    /// A candidate that failed in a quick test does not in a full one.
    Misled,
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Stop::Error(error)
    }
}

/// The failure to hold on to.
#[derive(Clone, Copy)]
struct Goal<'a> {
    harness: &'a Harness,
    signature: &'a Signature,
}

/// A file that has passed the gate, and failed as the goal says in an `llc` of its own.
#[derive(Clone, Debug)]
struct Failing {
    file: Batch,
    failure: Failure,
}

impl Goal<'_> {
    fn confirm(&self, file: Batch) -> Result<Option<Failing>, Error> {
        let verdict = self.harness.check_one(self.signature.oracle, &file)?;
        Ok(match verdict {
            Verdict::Failed(failure) if failure.signature == *self.signature => Some(Failing {
                file,
                failure: *failure,
            }),
            _ => None,
        })
    }

    /// The first of `files` that fails.
    fn first(&self, files: impl IntoIterator<Item = Batch>) -> Result<Option<Failing>, Error> {
        let mut confirmed = files.into_iter().map(|file| self.confirm(file));
        confirmed.find_map(Result::transpose).transpose()
    }
}

struct Reduction<'a> {
    goal: Goal<'a>,
    budget: Budget,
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
            goal: Goal { harness, signature },
            budget,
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
        self.heed_deadline()?;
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
        liberty: Liberty,
    ) -> Result<Option<Failing>, Stop> {
        let harness = self.goal.harness;
        let args = best.file.args.clone();
        let target = harness.llvm.describe(&args).ok();
        let options = Options {
            target: target.as_deref(),
            liberty,
            jobs: self.budget.jobs,
        };
        // Quick tests are trusted until one misleads. The search then goes back to what is confirmed.
        for careful in [false, true] {
            let Ok(mut module) = best.file.module(0) else {
                return Ok(None);
            };
            self.record(&best, form)?;
            module.comments.clear();
            let start = Candidate::new(module);
            let predicate = SameFailure::new(self.goal, &best, options.target, careful);
            let mut confirmed = start.size().instructions;
            let mut unconfirmed = false;
            let search = mirfuzz_reducer::reduce(start, &predicate, options, |progress| {
                self.tell(Step::Tested(progress))?;
                let size = progress.best.size().instructions;
                unconfirmed |= progress.improved;
                // Confirming at each halving costs little, and an interrupt then loses little.
                if unconfirmed && (size * 2 < confirmed || self.heed_deadline().is_err()) {
                    best = self.confirm(predicate.file(progress.best), form)?;
                    (confirmed, unconfirmed) = (size, false);
                } else if progress.improved && self.watch.is_some() {
                    let file = predicate.file(progress.best);
                    let reproducer = harness.reproducer(&file, &best.failure, form)?;
                    self.tell(Step::Improved(&reproducer))?;
                }
                self.heed_deadline()
            });
            match search.and_then(|least| self.confirm(predicate.file(&least), form)) {
                Err(Stop::Misled) => {}
                finished => return finished.map(Some),
            }
        }
        Ok(Some(best))
    }

    fn confirm(&mut self, file: Batch, form: Form) -> Result<Failing, Stop> {
        let failing = self.goal.confirm(file)?.ok_or(Stop::Misled)?;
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

    fn heed_deadline(&self) -> Result<(), Stop> {
        match self.budget.deadline {
            Some(deadline) if Instant::now() >= deadline => Err(Stop::Asked),
            _ => Ok(()),
        }
    }
}
