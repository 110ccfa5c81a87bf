//! Lets LLVM carry the input forward, to just before the pass that fails.

use mirfuzz_llvm::{Args, Boundary, Language, Role};
use mirfuzz_mir::Module;
use mirfuzz_oracle::{
    Batch,
    places::{self, Places},
    runner,
    unchecked_rules::{EARLY_READ, FALSE_LIVE_IN, broken},
};

use super::command::listed_passes;
use super::goal::{Failing, Goal, Stop};

impl Goal<'_> {
    /// The MIR of a file of IR: as instruction selection leaves it, or else as late as can be.
    pub(super) fn lowered(&self, file: &Batch) -> Result<Option<Failing>, Stop> {
        let selected = places::selected(self.hasty(), file.clone())?;
        let is_sound =
            |mir: &Batch| mir.language == Language::Mir && !self.reads_undefined(mir, &mir.text());
        let lowered = match self.first(Some(selected).filter(is_sound))? {
            None => self.moved_forward(file)?,
            found => found,
        };
        // Before selection, a file of MIR only wraps the IR.
        let is_empty = |mir: &Batch| mir.module(0).is_ok_and(|mir| mir.instruction_count() == 0);
        Ok(lowered.filter(|lowered| !is_empty(&lowered.file)))
    }

    /// The input of the last pass of the command, under that pass alone. A pass that needs what an
    /// earlier one keeps in memory, as the rewriter needs the allocator, gets that one too.
    pub(super) fn moved_forward(&self, file: &Batch) -> Result<Option<Failing>, Stop> {
        let args = &file.args;
        let Some(pipeline) = self.pipeline(args) else {
            return match listed_passes(args).split_last() {
                Some((&last, before @ [_, ..])) => {
                    self.resumed(file, args.running(before), [args.running(&[last])])
                }
                _ => Ok(None),
            };
        };
        let slice = pipeline.slice(args);
        let Some(last) = slice.clone().last().filter(|_| args.prints_mir()) else {
            return Ok(None);
        };
        let before = |place: usize| Boundary::Before(&pipeline.passes[place]);
        let up_to = |place| args.stopping(before(place));
        let from = |place| args.starting(before(place));
        let alone = args.running(&[&pipeline.passes[last].argument]);
        if last == slice.start {
            return self.confirm(file.with_args(alone));
        }
        // A target may set up a pass in its pipeline otherwise than `-run-pass` does.
        if let Some(found) = self.resumed(file, up_to(last), [alone, from(last)])? {
            return Ok(Some(found));
        }
        let mut places = Places(&pipeline).resumable().into_iter();
        let allocator = |&place: &usize| pipeline.passes[place].has(Role::Allocator);
        let nearest = places.rfind(|&place| place < last);
        let nearest = nearest.max((0..last).rfind(allocator));
        match nearest.filter(|&place| place > slice.start) {
            Some(place) => self.resumed(file, up_to(place), [from(place)]),
            None => Ok(None),
        }
    }

    /// A reader would put a failure down to that, and not see the pass that has brought it about. False
    /// where it cannot be told, as for IR.
    fn reads_undefined(&self, file: &Batch, text: &str) -> bool {
        let error = |module| broken(self.cx, file, &module, &[EARLY_READ, FALSE_LIVE_IN]).ok()?;
        Module::parse(text).ok().and_then(error).is_some()
    }

    /// What `first` prints, under the first of `rests` with which it fails.
    fn resumed(
        &self,
        file: &Batch,
        first: Args,
        rests: impl IntoIterator<Item = Args>,
    ) -> Result<Option<Failing>, Stop> {
        let printing = file.with_args(first.with("-simplify-mir"));
        let Ok(mir) = runner::output(self.hasty(), &printing)? else {
            return Ok(None);
        };
        if self.reads_undefined(&printing, &mir) && !self.reads_undefined(file, &file.text()) {
            return Ok(None);
        }
        let files = rests.into_iter();
        self.first(files.map(|args| file.with_mir(args, mir.clone())))
    }
}
