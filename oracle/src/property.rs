//! What an oracle is. Only [`Property::judge`] has no default.

use mirfuzz_finding::script::Compile;
use mirfuzz_finding::{Failure, Signature};
use mirfuzz_llvm::Llvm;

use crate::demonstration::Demonstration;
use crate::{Batch, Context, Error, Judgement, Suspicion};

/// The property that one oracle checks. By default it is always on, takes its input as it comes, and
/// shows in one run of `llc`.
pub trait Property: Sync {
    /// Fails with the reason if it cannot be checked here.
    fn require(&self, _cx: Context<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// Makes a batch what it needs, such as a function with debug instructions, or a command that
    /// stops and prints. Checks and reproducers start from the result.
    fn prepare(&self, _cx: Context<'_>, batch: Batch) -> Result<Batch, Error> {
        Ok(batch)
    }

    /// One judgement for each unit, before the validity gate has had its say.
    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error>;

    /// The passes that a `Passed` on this file speaks of, if it does not check all that run.
    fn checked_passes(&self, _cx: Context<'_>, _file: &Batch) -> Result<Vec<String>, Error> {
        Ok(Vec::new())
    }

    /// Finds the pass at fault in a batch of one unit. That may also show the suspicion to be unfounded.
    fn blame(
        &self,
        _cx: Context<'_>,
        _file: &Batch,
        suspicion: Suspicion,
    ) -> Result<Judgement, Error> {
        Ok(suspicion.blaming(None).into())
    }

    /// The file in which a unit that failed in a batch is confirmed.
    fn witness(&self, _cx: Context<'_>, batch: &Batch, index: usize) -> Result<Batch, Error> {
        Ok(batch.alone(index))
    }

    /// The LLVM whose one run of the command reports a failure, if one does.
    fn reporter<'a>(&self, _cx: Context<'a>, _signature: &Signature) -> Option<&'a Llvm> {
        None
    }

    /// Ways to show a failure, the best first. The first `llc` of each has options under which the
    /// file fails this oracle.
    fn demonstrate(
        &self,
        cx: Context<'_>,
        file: &Batch,
        failure: &Failure,
    ) -> Result<Vec<Demonstration>, Error> {
        Ok(vec![Demonstration::of_report(
            cx,
            Compile::new(file.args.words()),
            failure,
        )])
    }

    /// Adds what is too slow to gather for every crash, such as a symbolized stack trace.
    fn explain(
        &self,
        _cx: Context<'_>,
        _file: &Batch,
        _failure: &mut Failure,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Whether a failure changes no code, and so is of interest only to those who ask for it.
    fn is_note(&self, _failure: &Failure) -> bool {
        false
    }

    /// Whether it is about printing MIR and resuming from that, so that no control run excuses a failure.
    fn is_about_resuming(&self) -> bool {
        false
    }

    /// Whether it has LLVM print and read MIR, and nothing in it is about a module as a whole.
    fn takes_parts(&self) -> bool {
        false
    }

    /// Whether it compares or runs what `llc` writes at its end, function by function.
    fn reads_final_code(&self) -> bool {
        false
    }

    /// Whether it runs the code of a case.
    fn runs_code(&self) -> bool {
        false
    }

    /// Whether IR can have its failures, with no place to start at.
    fn shows_in_ir(&self) -> bool {
        false
    }
}
