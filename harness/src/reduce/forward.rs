//! Lets LLVM carry the input forward, to just before the pass that fails.

use mirfuzz_llvm::{Args, Language};

use super::command::{listed_passes, running};
use super::goal::{Failing, Goal, Stop};
use crate::Batch;
use crate::slice::{Places, STARTS, STOPS};

impl Goal<'_> {
    /// The MIR of a file of IR: as instruction selection leaves it, or else as late as can be.
    pub(super) fn lowered(&self, file: &Batch) -> Result<Option<Failing>, Stop> {
        let selected = self.harness.selected(file.clone())?;
        match self.first(Some(selected).filter(|mir| mir.language == Language::Mir))? {
            None => self.moved_forward(file),
            found => Ok(found),
        }
    }

    /// The input of the last pass of the command, under that pass alone. A pass that needs what an
    /// earlier one keeps in memory, as the rewriter needs the allocator, gets that one too.
    pub(super) fn moved_forward(&self, file: &Batch) -> Result<Option<Failing>, Stop> {
        let args = &file.args;
        let Some(pipeline) = self.pipeline(args) else {
            return match listed_passes(args).split_last() {
                Some((&last, before @ [_, ..])) => {
                    self.resumed(file, running(args, before), [running(args, &[last])])
                }
                _ => Ok(None),
            };
        };
        let slice = pipeline.slice(args);
        let Some(last) = slice.clone().last().filter(|_| args.prints_mir()) else {
            return Ok(None);
        };
        let up_to = |place: usize| {
            let stop = format!("-stop-before={}", pipeline.passes[place]);
            args.without(STOPS).with(stop)
        };
        let from = |place: usize| {
            let start = format!("-start-before={}", pipeline.passes[place]);
            args.without(STARTS).with(start)
        };
        let alone = running(args, &[&pipeline.passes[last].argument]);
        if last == slice.start {
            return self.confirm(file.with_args(alone));
        }
        // A target may set up a pass in its pipeline otherwise than `-run-pass` does.
        if let Some(found) = self.resumed(file, up_to(last), [alone, from(last)])? {
            return Ok(Some(found));
        }
        let mut places = Places(&pipeline).resumable().into_iter();
        let allocator = |&place: &usize| pipeline.passes[place].argument == "greedy";
        let nearest = places.rfind(|&place| place < last);
        let nearest = nearest.max((0..last).rfind(allocator));
        match nearest.filter(|&place| place > slice.start) {
            Some(place) => self.resumed(file, up_to(place), [from(place)]),
            None => Ok(None),
        }
    }

    /// What `first` prints, under the first of `rests` with which it fails.
    fn resumed(
        &self,
        file: &Batch,
        first: Args,
        rests: impl IntoIterator<Item = Args>,
    ) -> Result<Option<Failing>, Stop> {
        let printing = file.with_args(first.with("-simplify-mir"));
        let Ok(mir) = self.harness.output(&printing)? else {
            return Ok(None);
        };
        let files = rests.into_iter();
        self.first(files.map(|args| Batch::file(args, Language::Mir, mir.as_str())))
    }
}
