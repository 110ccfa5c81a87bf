//! Reduces a failing file and its command, and holds the failure's signature all the while.
//!
//! The command is first cut off after the failing pass, which makes each test cheaper. Then the file
//! is reduced where it starts, and the options that it does not need are dropped. Last, LLVM itself
//! carries that result forward to the failing pass, where it is reduced once more.

mod command;
mod forward;
mod goal;
pub(crate) mod ir;
pub(crate) mod llvm_reduce;
mod predicate;
mod pressure;
mod subtarget;
mod twin;

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::time::Instant;

use mirfuzz_finding::{Failure, Form, Reproducer};
use mirfuzz_llvm::Language;
use mirfuzz_mir::Module;
use mirfuzz_oracle::{Batch, Context, property};
use mirfuzz_reducer::{AllowedChanges, Candidate, Options, Progress};

use crate::{Error, consequence, reproducer};
use goal::{Confirmation, Failing, Goal, Stop};
use predicate::SameFailure;
use twin::Twin;

/// The best candidate is confirmed whenever it has shrunk by this factor. That costs little, and an
/// interrupt, after which no `llc` can run, then loses little.
const CONFIRMED_WITHIN: usize = 8;

/// The full tests that it takes at least to go from IR to reduced MIR.
const STEPS_TO_MIR: u32 = 3;

/// What a reduction may use.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// How many `llc` may run at once. The result does not depend on it.
    pub jobs: NonZeroUsize,
    pub deadline: Option<Instant>,
}

/// What a reduction tells its watcher.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    Tested(Progress<'a>),
    /// The best file of its form so far.
    Improved(&'a Reproducer),
}

/// Sees each step, and may end the reduction.
pub type Watch<'a> = &'a mut dyn FnMut(Step<'_>) -> ControlFlow<()>;

/// Reduces `file`, a prepared batch of one unit that fails with `failure`.
///
/// Returns IR if `file` is IR, then the `Reduced` form of MIR, and then the `SinglePass` form if the
/// failure survives that. Each has failed alone in a fresh `llc`. At the deadline or an interrupt they
/// are the best so far. There is no MIR if that comes before the first run, or if the failure cannot
/// be had from MIR that mirfuzz reads. `watch` sees only the MIR.
pub fn reduce<'a>(
    cx: Context<'a>,
    file: &Batch,
    failure: &'a Failure,
    budget: Budget,
    watch: Option<Watch<'a>>,
) -> Result<Vec<Reproducer>, Error> {
    let goal = Goal::new(cx, failure, budget.deadline);
    let mut reduction = Reduction {
        goal,
        jobs: budget.jobs,
        watch,
        results: Vec::new(),
    };
    let (mut start, mut as_ir) = (
        Failing {
            file: file.clone(),
            failure: failure.clone(),
        },
        None,
    );
    let own = property(failure.signature.oracle)?;
    if file.language == Language::Ir && own.shows_in_ir() {
        // The rest of the time is for its MIR.
        let halfway = budget
            .deadline
            .map(|deadline| deadline - deadline.saturating_duration_since(Instant::now()) / 2);
        let whole = Failing {
            file: file.with_triple(),
            ..start.clone()
        };
        match Goal::new(cx, failure, halfway).smallest_ir(whole) {
            Ok(best) => start = best,
            Err(Stop::Error(error)) => return Err(error),
            Err(_) => {}
        }
        as_ir = Some(ir::finished(cx, start.clone())?);
        // Only IR has a reference, which also keeps each candidate defined.
        if own.runs_code() || !goal.has_time_for(STEPS_TO_MIR) {
            return Ok(Vec::from_iter(as_ir));
        }
    }
    match reduction.both_forms(&start.file) {
        Err(Stop::Error(error)) if !error.is_interrupt() => Err(error),
        _ => Ok(as_ir.into_iter().chain(reduction.finish()?).collect()),
    }
}

struct Reduction<'a> {
    goal: Goal<'a>,
    jobs: NonZeroUsize,
    watch: Option<Watch<'a>>,
    /// The best of each form, in the order of the forms, with its draft.
    results: Vec<(Failing, Reproducer)>,
}

impl Reduction<'_> {
    /// Tries the `RUN:` lines of each result, unless no `llc` can run any more.
    fn finish(mut self) -> Result<Vec<Reproducer>, Error> {
        let mut finished = Vec::new();
        for (Failing { file, failure }, draft) in std::mem::take(&mut self.results) {
            let cx = self.goal.cx;
            let tried = match consequence::noted(cx, &file, failure)
                .and_then(|failure| reproducer(cx, &file, &failure, draft.form))
            {
                Err(error) if error.is_interrupt() => {
                    finished.push(draft);
                    continue;
                }
                tried => tried?,
            };
            // There is nothing left for the watcher to stop.
            let _ = self.tell(Step::Improved(&tried));
            finished.push(tried);
        }
        Ok(finished)
    }

    fn both_forms(&mut self, file: &Batch) -> Result<(), Stop> {
        let goal = self.goal;
        let Some(mut start) = goal.narrowed(file)? else {
            return Ok(());
        };
        let allowed = goal.allowed_changes(&start.file.args);
        if start.file.language == Language::Ir {
            let Some(lowered) = goal.lowered(&start.file)? else {
                return Ok(());
            };
            start = lowered;
        }
        let run = consequence::when_run(goal.cx, goal.signature.oracle, &start.file)?;
        self.goal.shows_when_run = run.is_some();
        let goal = self.goal;
        let Some(reduced) = self.shrink(start, Form::Reduced, allowed)? else {
            return Ok(());
        };
        let reduced = goal.with_plainest_command(reduced)?;
        self.record(&reduced, Form::Reduced)?;
        if let Some(moved) = goal.moved_forward(&reduced.file)? {
            self.shrink(moved, Form::SinglePass, allowed)?;
        }
        Ok(())
    }

    /// `None` if mirfuzz cannot read the file.
    fn shrink(
        &mut self,
        mut best: Failing,
        form: Form,
        allowed: AllowedChanges,
    ) -> Result<Option<Failing>, Stop> {
        // Quick tests are trusted until one misleads. The search then goes back to what is confirmed.
        for confirmation in [Confirmation::Deferred, Confirmation::Immediate] {
            let Ok(module) = best.file.module(0) else {
                return Ok(None);
            };
            self.record(&best, form)?;
            match self.search(module, &mut best, form, allowed, confirmation) {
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
        allowed: AllowedChanges,
        confirmation: Confirmation,
    ) -> Result<(), Stop> {
        let cx = self.goal.cx;
        let target = cx.llvm.describe(&best.file.args).ok();
        let options = Options {
            target: target.as_deref(),
            allowed,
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
                        let draft = reproducer::draft(cx, file, &best.failure, form)?;
                        self.tell(Step::Improved(&draft))?;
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
        let failing = self.goal.at_leisure().confirm(file)?.ok_or(Stop::Misled)?;
        self.record(&failing, form)?;
        Ok(failing)
    }

    fn record(&mut self, failing: &Failing, form: Form) -> Result<(), Stop> {
        let draft = reproducer::draft(self.goal.cx, &failing.file, &failing.failure, form)?;
        let told = self.tell(Step::Improved(&draft));
        self.results.retain(|(_, earlier)| earlier.form != form);
        self.results.push((failing.clone(), draft));
        told
    }

    fn tell(&mut self, step: Step<'_>) -> Result<(), Stop> {
        match self.watch.as_mut().map(|watch| watch(step)) {
            Some(ControlFlow::Break(())) => Err(Stop::Asked),
            _ => Ok(()),
        }
    }
}
