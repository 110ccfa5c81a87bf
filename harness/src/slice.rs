//! Where a pipeline can be stopped, and resumed from the MIR that it printed.

use mirfuzz_llvm::{Args, Language, Pass, Pipeline};

use crate::{Batch, Error, Harness};

pub(crate) const STOPS: &[&str] = &["stop-before", "stop-after"];
pub(crate) const STARTS: &[&str] = &["start-before", "start-after"];
pub(crate) const END_OF_SELECTION: &str = "finalize-isel";
/// Near the end of the pipeline of every release and target.
const LATE_PASS: &str = "livedebugvalues";

/// The places in a pipeline, each as the index of the pass that follows it.
pub(crate) struct Places<'a>(pub(crate) &'a Pipeline);

impl Places<'_> {
    fn find(&self, is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
        self.0
            .passes
            .iter()
            .position(|pass| is_wanted(&pass.argument))
    }

    /// After the last pass that works on machine functions alone. The outliner adds functions, and
    /// the assembly printer ends MIR.
    pub(crate) fn end(&self) -> usize {
        let ends = |pass: &str| {
            pass.is_empty() || pass.ends_with("asm-printer") || pass == "machine-outliner"
        };
        self.find(ends).unwrap_or(self.0.passes.len())
    }

    /// After register allocation, and the passes that read its live intervals of stack slots.
    pub(crate) fn allocated(&self) -> usize {
        let is_part = |pass: &Pass| {
            let name = &*pass.argument;
            name.starts_with("regalloc")
                || ["virtregrewriter", "stack-slot-coloring"].contains(&name)
        };
        self.0
            .passes
            .iter()
            .rposition(is_part)
            .map_or(0, |last| last + 1)
    }

    /// Where the printed MIR holds all that later passes need. It does not while analyses that
    /// were updated in place are alive: live variables until the coalescer, and the register map
    /// from the first allocator on.
    pub(crate) fn resumable(&self) -> Vec<usize> {
        let first = self
            .find(|pass| pass == END_OF_SELECTION)
            .map_or(0, |index| index + 1);
        let or_end = |index: Option<usize>| index.unwrap_or(self.end());
        let leaves_ssa =
            or_end(self.find(|pass| pass == "detect-dead-lanes" || pass == "phi-node-elimination"));
        let allocator =
            or_end(self.find(|pass| ["greedy", "regallocbasic", "regallocfast"].contains(&pass)));
        let coalescer = self
            .find(|pass| pass == "register-coalescer")
            .unwrap_or(allocator);
        let places = (first..=leaves_ssa)
            .chain(coalescer..=allocator)
            .chain(self.allocated()..self.end());
        places.filter(|&place| place < self.end()).collect()
    }
}

impl Harness {
    /// A pass that a target inserts after another is only seen once that other one runs. Asked to
    /// start there, `llc` runs no pass at all, and says so only if it is also asked to stop.
    pub(crate) fn can_start_before(&self, args: &Args, pass: &Pass) -> Result<bool, Error> {
        let resumed = args.unsliced().with(format!("-start-before={pass}"));
        let resumed = resumed.with(format!("-stop-after={LATE_PASS}"));
        let finished = self.llvm.run(&resumed, Language::Ir, "", self.time_limit)?;
        Ok(finished.succeeded())
    }

    /// `args`, made to stop before assembly is written if they did not stop already.
    pub(crate) fn printing_mir(&self, args: &Args) -> Result<Args, Error> {
        if args.prints_mir() {
            return Ok(args.clone());
        }
        let pipeline = self.llvm.pipeline(args)?;
        let last = Places(&pipeline)
            .end()
            .checked_sub(1)
            .map(|index| &pipeline.passes[index]);
        // LLVM 12 and older do not tell the names of their passes.
        let last = last.map_or(LATE_PASS.to_owned(), Pass::to_string);
        Ok(args
            .without(&["filetype"])
            .with(format!("-stop-after={last}")))
    }

    /// A file of IR as the MIR that instruction selection makes of it. Anything else, and IR that
    /// does not get that far, is left as it is.
    pub(crate) fn selected(&self, batch: Batch) -> Result<Batch, Error> {
        if batch.language == Language::Mir {
            return Ok(batch);
        }
        let select = batch
            .args
            .unsliced()
            .with(format!("-stop-after={END_OF_SELECTION}"));
        Ok(match self.output(&batch.with_args(select))? {
            Ok(mir) => {
                let resume = batch.args.with(format!("-start-after={END_OF_SELECTION}"));
                Batch::file(resume, Language::Mir, mir)
            }
            Err(_) => batch,
        })
    }
}

#[cfg(test)]
mod tests {
    use mirfuzz_llvm::Llvm;

    use super::*;

    #[test]
    fn no_slice_starts_at_a_pass_that_a_target_inserts() {
        let llc = std::env::var_os("MIRFUZZ_LLC").map(std::path::PathBuf::from);
        let harness = Harness::new(Llvm::locate(llc.as_deref()).unwrap());
        let args = Args::new(["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1030"]);
        let pipeline = harness.llvm.pipeline(&args).unwrap();
        let can_start = |name| {
            let pass = &pipeline.passes[pipeline.position(name).unwrap()];
            harness.can_start_before(&args, pass).unwrap()
        };
        assert!(can_start("register-coalescer") && !can_start("si-wqm"));
    }
}
