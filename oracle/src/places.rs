//! Where a pipeline can be stopped, and resumed from the MIR that it printed.

use std::ops::Range;

use mirfuzz_llvm::{Args, Boundary, Language, Pass, Pipeline, Role};

use crate::judgement::Halt;
use crate::{Batch, Context, Error, Judgement, runner};

const NOT_SELECTED: &str = "its IR does not become MIR that LLVM can read back";

/// The places in a pipeline, each as the index of the pass that follows it.
pub struct Places<'a>(pub &'a Pipeline);

impl Places<'_> {
    /// After the last pass that works on machine functions alone.
    pub fn end(&self) -> usize {
        self.0
            .find(Role::EndsFunctions)
            .unwrap_or(self.0.passes.len())
    }

    /// After register allocation, and the passes that read its live intervals of stack slots. A back
    /// end that keeps virtual registers ends it with the coalescer.
    pub fn allocated(&self) -> usize {
        let parts = [Role::Coalescer, Role::Allocator, Role::FinishesAllocation];
        let is_part = |pass: &Pass| parts.iter().any(|&role| pass.has(role));
        let last = self.0.passes.iter().rposition(is_part);
        last.map_or(0, |last| last + 1)
    }

    /// Where the printed MIR holds all that later passes need. It does not while analyses that
    /// were updated in place are alive: live variables until the coalescer, and the register map
    /// from the first allocator on.
    pub fn resumable(&self) -> Vec<usize> {
        let first = self
            .0
            .find(Role::EndOfSelection)
            .map_or(0, |index| index + 1);
        let or_end = |role| self.0.find(role).unwrap_or(self.end());
        let allocator = or_end(Role::Allocator);
        let coalescer = self.0.find(Role::Coalescer).unwrap_or(allocator);
        let (leaves_ssa, allocated) = (or_end(Role::LeavesSsa), self.allocated());
        let is_resumable = |&place: &usize| {
            place <= leaves_ssa || (coalescer..=allocator).contains(&place) || place >= allocated
        };
        (first..self.end()).filter(is_resumable).collect()
    }
}

/// `args`, made to stop before assembly is written if they did not stop already.
pub fn printing_mir(cx: Context<'_>, args: &Args) -> Result<Args, Error> {
    if args.prints_mir() {
        return Ok(args.clone());
    }
    let pipeline = cx.llvm.pipeline(args)?;
    let end = Places(&pipeline).end();
    // It starts after the last pass whose result can be printed.
    if end > 0 && pipeline.slice(args).start >= end {
        return Ok(args.loading());
    }
    let last = pipeline.passes[..end].last();
    // LLVM 12 and older do not tell the names of their passes.
    let last = last.map_or(Role::DebugValues.names()[0].to_owned(), Pass::to_string);
    Ok(args.without(&["filetype"]).stopping(Boundary::After(last)))
}

/// The place where instruction selection ends under `args`.
pub fn end_of_selection(cx: Context<'_>, args: &Args) -> Result<Boundary<Pass>, Error> {
    Ok(Boundary::After(cx.llvm.pass(args, Role::EndOfSelection)?))
}

/// A file of IR as the MIR that instruction selection makes of it. Anything else is left as it is,
/// and so is IR that does not get that far, or whose MIR LLVM cannot read back.
pub fn selected(cx: Context<'_>, batch: Batch) -> Result<Batch, Error> {
    if batch.language == Language::Mir {
        return Ok(batch);
    }
    Ok(selection(cx, &batch)?.unwrap_or(batch))
}

/// The judgements on a batch that is still IR after [`selected`], for an oracle that needs MIR.
pub fn unselected(cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
    let judgement = match selection(cx, batch)? {
        Err(Halt::Failed(failure, file)) if batch.is_file() => Judgement::Blocked(failure, file),
        Err(Halt::Invalid(reason)) if batch.is_module() => {
            Judgement::Skipped(format!("{NOT_SELECTED}: {reason}"))
        }
        _ => Judgement::Skipped(NOT_SELECTED.to_owned()),
    };
    Ok(vec![judgement; batch.units.len()])
}

fn selection(cx: Context<'_>, batch: &Batch) -> Result<Result<Batch, Halt>, Error> {
    let place = end_of_selection(cx, &batch.args)?;
    let selection = batch
        .args
        .unsliced()
        .without(&["filetype"])
        .stopping(place.clone());
    let file = match runner::output(cx, &batch.with_args(selection).with_named_locals())? {
        Ok(mir) => batch.with_mir(batch.args.starting(place), mir),
        Err(halt) => return Ok(Err(halt)),
    };
    let loading = file.with_args(file.args.loading());
    Ok(runner::output(cx, &loading)?.map(|_| file))
}

/// Bisects `suspects`, before which the code is right and after which it is wrong, at some of `cuts`.
/// `is_right` is None for a place that tells nothing, which is passed over.
pub(crate) fn narrowed(
    mut suspects: Range<usize>,
    mut cuts: Vec<usize>,
    is_right: impl Fn(usize) -> Result<Option<bool>, Error>,
) -> Result<Range<usize>, Error> {
    loop {
        cuts.retain(|&place| suspects.start < place && place < suspects.end);
        if cuts.is_empty() {
            return Ok(suspects);
        }
        let place = cuts.remove(cuts.len() / 2);
        match is_right(place)? {
            Some(true) => suspects.start = place,
            Some(false) => suspects.end = place,
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn where_nothing_is_allocated_the_coalescer_ends_allocation() {
        let pass = Pass::named;
        let names = [
            "finalize-isel",
            "phi-node-elimination",
            "twoaddressinstruction",
            "register-coalescer",
            "wasm-reg-coloring",
        ];
        let pipeline = Pipeline {
            passes: names.map(pass).into(),
            ..Pipeline::default()
        };
        assert_eq!(Places(&pipeline).allocated(), 4);
        assert_eq!(Places(&pipeline).resumable(), [1, 3, 4]);
    }

    #[test]
    fn bisection_passes_over_places_that_tell_nothing() {
        let found = |untold: Range<usize>| {
            let is_right = |place| Ok((!untold.contains(&place)).then_some(place <= 13));
            narrowed(0..20, Vec::from_iter(0..20), is_right).unwrap()
        };
        assert_eq!(found(0..0), 13..14);
        assert_eq!(found(2..13), 13..14);
        assert_eq!(found(12..16), 11..16);
        assert_eq!(found(0..20), 0..20);
    }
}
