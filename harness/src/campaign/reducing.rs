//! Reducing and lifting what a campaign finds, beside its fuzzing and after it.

use std::num::NonZero;
use std::time::{Duration, Instant};

use mirfuzz_finding::{Crash, Reproducer, script};
use mirfuzz_llvm::Language;
use mirfuzz_oracle::{Batch, property};
use mirfuzz_triage::{self as triage, Budget, Confirmed};

use super::{Limit, Observer, Run};
use crate::Error;

/// The most of the workers' time that goes to reducing while the clock runs.
const REDUCING_SHARE: f64 = 0.25;

/// A reduction gives its best so far after this long, on an optimized build.
const REDUCTION_TIME: Duration = Duration::from_secs(40);

/// The same for finding IR with a failure, and reducing that.
const LIFT_TIME: Duration = Duration::from_secs(15);

/// A reproducer of this many instructions is not worth another reduction.
const SMALL_ENOUGH: u32 = 12;

impl<O: Observer> Run<'_, O> {
    /// A short campaign leaves all reductions for later, lest one take most of its time.
    pub(super) fn due_reduction(&self) -> Option<Confirmed> {
        let elapsed = self.elapsed();
        let allowed = elapsed.mul_f64(REDUCING_SHARE * rayon::current_num_threads() as f64);
        let has_time = matches!(self.campaign.limit, Limit::Time(time) if elapsed + self.reduction_time() < time);
        let backlog = &mut self.state().backlog;
        (has_time && backlog.spent < allowed).then(|| backlog.take())?
    }

    fn reduction_time(&self) -> Duration {
        REDUCTION_TIME * self.harness.llvm.slowdown()
    }

    /// Does nothing if there is a small reproducer already, for `target` or else for any.
    pub(super) fn reduce(
        &self,
        Confirmed { crash, file }: &Confirmed,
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
        let reproducers =
            triage::reduce(self.harness.context(), file, &crash.failure, budget, None)
                .map_err(Error::from)?;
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
        let deadline = Instant::now() + LIFT_TIME * self.harness.llvm.slowdown();
        let lifted = triage::lift(self.harness.maker(), &files, signature, Some(deadline))?;
        self.state()
            .backlog
            .lifted
            .extend(lifted.as_ref().map(|_| signature.clone()));
        Ok(lifted)
    }
}
