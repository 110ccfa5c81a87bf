//! Splits a command into the stretches of passes that are checked as one.

use std::ops::Range;

use mirfuzz_llvm::{Args, Boundary, Pass, Passes, Role};
use mirfuzz_mir::target::Quirks;
use mirfuzz_value_flow::Changes;

use crate::{Context, Error};

/// The passes from the coalescer to the end of allocation update their analyses in place, and many
/// of their faults need that. So they run in one `llc`, with whatever stands between them.
const ALLOCATION_ROLES: [Role; 3] = [Role::Coalescer, Role::Allocator, Role::FinishesAllocation];
const RENAMING: &str = "rename-independent-subregs";
/// With this option, and after copies are lowered, `machine-cp` takes other instructions for copies.
const TARGET_COPIES: &str = "mcp-use-is-copy-instr";

/// Passes that are checked as one.
pub struct Stretch {
    pub changes: Changes,
    /// The command that takes the input to their start, unless it is there.
    pub(super) lowering: Option<Args>,
    /// Each pass, with the command that runs from the start to the end of that pass.
    pub steps: Vec<(Pass, Args)>,
    /// Its places in the pipeline. None among listed passes.
    places: Option<Range<usize>>,
    quirks: &'static Quirks,
}

fn allocates(pass: &Pass, quirks: &Quirks) -> bool {
    ALLOCATION_ROLES.iter().any(|&role| pass.has(role))
        || pass.is_named(RENAMING)
        || quirks
            .allocation_passes
            .iter()
            .any(|name| pass.is_named(name))
}

/// What the pass is meant to do, if the checker covers it.
fn changes_of(pass: &Pass, quirks: &Quirks) -> Option<Changes> {
    allocates(pass, quirks)
        .then_some(Changes::Allocation)
        .or_else(|| Changes::of_pass(&pass.argument))
}

/// The stretches within `slice`, by their first pass.
fn ranges(
    passes: &[Pass],
    slice: Range<usize>,
    args: &Args,
    quirks: &Quirks,
) -> Vec<(Changes, Range<usize>)> {
    let mut ranges: Vec<(Changes, Range<usize>)> = Vec::new();
    let mut allocation: Option<usize> = None;
    let mut has_plain_copies = !args.has(TARGET_COPIES);
    for (index, pass) in passes.iter().enumerate() {
        has_plain_copies &= !pass.has(Role::CopyLowering);
        if quirks
            .rewriting_passes
            .iter()
            .any(|name| pass.is_named(name))
        {
            allocation = None;
        }
        match (
            changes_of(pass, quirks).filter(|_| slice.contains(&index)),
            allocation,
        ) {
            (None, _) => {}
            (Some(_), Some(open)) if allocates(pass, quirks) => ranges[open].1.end = index + 1,
            (Some(Changes::Allocation), _) if !allocates(pass, quirks) && !has_plain_copies => {}
            (Some(changes), _) => {
                allocation = allocation.or(allocates(pass, quirks).then_some(ranges.len()));
                ranges.push((changes, index..index + 1));
            }
        }
    }
    ranges
}

impl Stretch {
    pub fn all(cx: Context<'_>, args: &Args) -> Result<Vec<Stretch>, Error> {
        let args = args.without(&["filetype"]).with("-simplify-mir");
        let quirks = cx.llvm.describe(&args)?.quirks;
        match args.passes() {
            Passes::Pipeline { .. } => Stretch::of_pipeline(cx, &args, quirks),
            Passes::Listed(names) => Ok(Stretch::listed(cx, &args, &names, quirks)),
            _ => Ok(Vec::new()),
        }
    }

    fn of_pipeline(
        cx: Context<'_>,
        args: &Args,
        quirks: &'static Quirks,
    ) -> Result<Vec<Stretch>, Error> {
        let pipeline = cx.llvm.pipeline(args)?;
        let (passes, slice, args) = (&pipeline.passes, pipeline.slice(args), args.to_end());
        // Around the scheduler, targets insert passes that `llc` runs even if it is to stop just before.
        let inserting = pipeline
            .find(Role::Coalescer)
            .zip(pipeline.find(Role::Allocator));
        let end_of = |index: usize| -> Result<_, Error> {
            let may_insert =
                inserting.is_some_and(|(first, last)| (first..last - 1).contains(&index));
            Ok(
                match may_insert && !cx.llvm.can_start_before(&args, &passes[index + 1])? {
                    true => Boundary::Before(&passes[index + 1]),
                    false => Boundary::After(&passes[index]),
                },
            )
        };
        let stretch = |(changes, range): (Changes, Range<usize>)| {
            let first = Boundary::Before(&passes[range.start]);
            let start = match quirks.unstoppable_rewriting {
                Some((name, option))
                    if changes == Changes::Allocation
                        && passes.iter().any(|pass| pass.is_named(name)) =>
                {
                    args.starting(first).with(option)
                }
                _ => args.starting(first),
            };
            let step = |index: usize| Ok((passes[index].clone(), start.stopping(end_of(index)?)));
            Ok(Stretch {
                changes,
                quirks,
                places: Some(range.clone()),
                lowering: (range.start > slice.start).then(|| args.stopping(first)),
                steps: range.map(step).collect::<Result<_, Error>>()?,
            })
        };
        ranges(passes, slice.clone(), &args, quirks)
            .into_iter()
            .map(stretch)
            .collect()
    }

    /// The passes of `-run-pass`.
    fn listed(
        cx: Context<'_>,
        args: &Args,
        names: &[&str],
        quirks: &'static Quirks,
    ) -> Vec<Stretch> {
        let mut passes = Vec::from_iter(names.iter().copied().map(Pass::named));
        if passes.iter().any(|pass| changes_of(pass, quirks).is_some()) {
            for known in cx.llvm.pipeline(args).unwrap_or_default().passes {
                let listed = passes
                    .iter_mut()
                    .filter(|pass| pass.is_named(&known.argument));
                listed.for_each(|pass| pass.description.clone_from(&known.description));
            }
        }
        let stretch = |(changes, range): (Changes, Range<usize>)| {
            let step = |index: usize| {
                (
                    passes[index].clone(),
                    args.running(&names[range.start..=index]),
                )
            };
            Stretch {
                changes,
                quirks,
                places: None,
                lowering: (range.start > 0).then(|| args.running(&names[..range.start])),
                steps: range.clone().map(step).collect(),
            }
        };
        ranges(&passes, 0..passes.len(), args, quirks)
            .into_iter()
            .map(stretch)
            .collect()
    }

    /// The command that runs all of it.
    pub fn whole(&self) -> &Args {
        &self.steps[self.steps.len() - 1].1
    }

    pub(super) fn is_before(&self, other: &Stretch) -> bool {
        let places = self.places.as_ref().zip(other.places.as_ref());
        places.is_some_and(|(own, other)| own.end <= other.start)
    }

    /// `llc` cannot start at a pass that a target has inserted, so those are stopped before.
    pub(super) fn can_be_resumed(&self) -> bool {
        matches!(self.whole().stop(), Some(Boundary::After(_)))
    }

    /// The command that takes what `earlier` has printed to the start of this one, unless it is there.
    pub(super) fn lowering_after(&self, earlier: &Stretch) -> Option<Args> {
        (earlier.places.as_ref()?.end < self.places.as_ref()?.start).then_some(())?;
        Some(self.lowering.as_ref()?.starting(earlier.whole().stop()?))
    }

    pub fn first(&self) -> &Pass {
        &self.steps[0].0
    }

    /// Whether a fault that first shows after `pass` is one of that pass.
    pub(super) fn covers(&self, pass: &Pass) -> bool {
        self.steps.len() == 1 || allocates(pass, self.quirks)
    }

    /// The names of the passes that it covers.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        let covered = self.steps.iter().filter(|(pass, _)| self.covers(pass));
        covered.map(|(pass, _)| &*pass.argument)
    }

    pub fn allocates(&self) -> bool {
        allocates(self.first(), self.quirks)
    }
}
