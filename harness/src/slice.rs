//! Where a pipeline can be stopped, and resumed from the MIR that it printed.

use mirfuzz_llvm::{Args, Language, Pass, Pipeline};

use crate::{Batch, Error, Harness};

pub(crate) const STOPS: &[&str] = &["stop-before", "stop-after"];
pub(crate) const STARTS: &[&str] = &["start-before", "start-after"];
pub(crate) const END_OF_SELECTION: &str = "finalize-isel";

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
        // LLVM 12 and older do not tell the names of their passes, but all have this one.
        let last = last.map_or("livedebugvalues".to_owned(), Pass::to_string);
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
