//! Reduces the `llc` command: the passes after the failing one, and the options that do not matter.

use mirfuzz_finding::Oracle;
use mirfuzz_llvm::{Args, Boundary, Language, Passes, Pipeline, Role};
use mirfuzz_oracle::{Batch, places::Places, property};
use mirfuzz_reducer::AllowedChanges;

use super::goal::{Confirmation, Failing, Goal, Stop};

/// The passes of `-run-pass`, however they are spelled.
pub(super) fn listed_passes(args: &Args) -> Vec<&str> {
    match args.passes() {
        Passes::Listed(names) => names,
        _ => Vec::new(),
    }
}

impl Goal<'_> {
    /// The pipeline that `args` take a slice of. `None` if they list their passes, or if this LLVM
    /// does not tell.
    pub(super) fn pipeline(&self, args: &Args) -> Option<Pipeline> {
        args.runs_pipeline()
            .then(|| self.cx.llvm.pipeline(args).ok())?
    }

    /// The file under a command that ends with the failing pass, where there is such a command.
    /// `None` if the file does not fail at all.
    pub(super) fn narrowed(&self, file: &Batch) -> Result<Option<Failing>, Stop> {
        let file = file.with_triple();
        let narrow = match self.pipeline(&file.args) {
            // The stop is what `split` tests, and `emission` needs the end.
            _ if self.signature.oracle == Oracle::Split
                || property(self.signature.oracle)?.reads_final_code() =>
            {
                None
            }
            Some(pipeline) => self.stopped_early(&file, &pipeline)?,
            None => {
                let passes = listed_passes(&file.args);
                let prefixes = (1..passes.len()).map(|end| file.args.running(&passes[..end]));
                self.first(prefixes.map(|args| file.with_args(args)))?
            }
        };
        narrow.map_or_else(|| self.confirm(file), |narrow| Ok(Some(narrow)))
    }

    fn stopped_early(&self, file: &Batch, pipeline: &Pipeline) -> Result<Option<Failing>, Stop> {
        let stopping_after = |index: usize| {
            let args = file.args.without(&["filetype"]);
            file.with_args(args.stopping(Boundary::After(&pipeline.passes[index])))
        };
        let mut slice = pipeline.slice(&file.args);
        slice.end = slice.end.min(Places(pipeline).end());
        let is_named = |&index: &usize| pipeline.passes[index].description == self.signature.pass;
        let mut found = self.first(slice.clone().filter(is_named).map(stopping_after))?;
        if found.is_some() {
            return Ok(found);
        }
        // The failure is in an analysis, or is seen after the pass that causes it.
        while !slice.is_empty() {
            let middle = slice.start + slice.len() / 2;
            match self.confirm(stopping_after(middle))? {
                Some(failing) => (found, slice.end) = (Some(failing), middle),
                None => slice.start = middle + 1,
            }
        }
        Ok(found)
    }

    /// The target's state may go only if the command ends before registers are allocated.
    pub(super) fn allowed_changes(&self, args: &Args) -> AllowedChanges {
        let is_early = self.pipeline(args).is_some_and(|pipeline| {
            let mut passes = pipeline.passes.iter().take(pipeline.slice(args).end);
            !passes.any(|pass| pass.has(Role::Allocator))
        });
        if is_early {
            AllowedChanges::Faithful
        } else {
            AllowedChanges::KeepTargetState
        }
    }

    /// Without each option, listed pass, feature and CPU that the failure can do without. It takes few
    /// tests, so it goes on past the deadline, but for a hang.
    pub(super) fn with_plainest_command(&self, best: Failing) -> Result<Failing, Stop> {
        let goal = if best.failure.is_runaway() {
            *self
        } else {
            Goal {
                deadline: None,
                ..*self
            }
        };
        let plainest = goal
            .with_fewest_options(best.file.clone())
            .and_then(|file| goal.with_own_pressure(file))
            .and_then(|file| goal.on_plainest_subtarget(file));
        let confirmed = plainest.and_then(|file| {
            if file.args == best.file.args {
                Ok(None)
            } else {
                goal.at_leisure().confirm(file)
            }
        });
        match confirmed {
            Err(Stop::Error(error)) if !error.is_interrupt() => Err(error.into()),
            confirmed => Ok(confirmed.ok().flatten().unwrap_or(best)),
        }
    }

    fn with_fewest_options(&self, mut best: Batch) -> Result<Batch, Stop> {
        let args = best.args.clone();
        let optional = args.unsliced().without(Args::SUBTARGET);
        let mut optional = optional.without(&["verify-machineinstrs"]);
        if !args.prints_mir() {
            // It keeps LLVM from obeying inline assembly, which may be a stranger's.
            optional = optional.without(&["no-integrated-as"]);
        }
        for option in optional.words() {
            let others = best.args.words().iter().filter(|word| *word != option);
            best = self.or_better(Args::new(others), best)?;
        }
        for index in (0..listed_passes(&args).len()).rev() {
            let mut passes = listed_passes(&best.args);
            if passes.len() > 1 {
                passes.remove(index);
                best = self.or_better(best.args.running(&passes), best)?;
            }
        }
        Ok(best)
    }

    /// A file of MIR is quickly blamed, and may fail in the same words after another pass.
    pub(super) fn or_better(&self, args: Args, best: Batch) -> Result<Batch, Stop> {
        let is_quick =
            best.language == Language::Mir && !property(self.signature.oracle)?.runs_code();
        let confirmation = if is_quick {
            Confirmation::Immediate
        } else {
            Confirmation::Deferred
        };
        let other = best.with_args(args);
        Ok(if self.holds(other.clone(), confirmation)? {
            other
        } else {
            best
        })
    }
}
