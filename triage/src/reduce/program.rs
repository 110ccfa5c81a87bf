//! Reduces a case of the `execution` oracle by taking steps out of its program, and then details.
//!
//! An edit of the MIR could leave a loop unbounded or a register undefined. What is left of a
//! program is as well defined as the whole.

use std::num::NonZero;
use std::ops::Range;
use std::time::Instant;

use mirfuzz_finding::{Failure, Form, Reproducer};
use mirfuzz_generator::Listing;
use mirfuzz_oracle::execution::{cases, selectors, with_driver};
use mirfuzz_oracle::{Batch, Context, judge};

use super::{Budget, Failing, Goal, Reduction, Stop};
use crate::Error;

/// Candidates in one batch. Most of the cost of a test is the same for one as for these.
const CANDIDATES: usize = 24;

/// Something that a program has a row of.
struct Parts {
    count: fn(&Listing) -> usize,
    remove: fn(&mut Listing, Range<usize>),
}

/// Details are numbered through the steps, so they go last.
const PARTS: [Parts; 2] = [
    Parts {
        count: |listing| listing.program.steps.len() * usize::from(listing.omitted.is_empty()),
        remove: |listing, steps| drop(listing.program.steps.drain(steps)),
    },
    Parts {
        count: |listing| listing.details() - listing.omitted.len().min(listing.details()),
        remove: |listing, places| {
            let kept = (0..).filter(|detail| !listing.omitted.contains(detail));
            let gone = Vec::from_iter(kept.skip(places.start).take(places.len()));
            listing.omitted.extend(gone);
        },
    },
];

pub(super) fn reduce(reduction: &mut Reduction<'_>, file: &Batch) -> Result<(), Stop> {
    let goal = reduction.goal;
    let Some(mut best) = goal.confirm(file.clone())? else {
        return Ok(());
    };
    reduction.record(&best, Form::Reduced)?;
    for parts in &PARTS {
        // Blame takes most of a test's time, so it is first left to the end.
        for is_strict in [false, true] {
            let smaller = shrunk(goal, parts, &best, is_strict)?;
            if let Some(smaller) = goal.at_leisure().confirm(smaller)? {
                best = smaller;
                reduction.record(&best, Form::Reduced)?;
                break;
            }
        }
    }
    reduction.record(&goal.with_fewest_options(best)?, Form::Reduced)
}

/// As small as it gets before the deadline.
fn shrunk(goal: Goal<'_>, parts: &Parts, start: &Failing, is_strict: bool) -> Result<Batch, Stop> {
    let mut file = start.file.clone();
    let mut length = usize::MAX;
    while let Some(listing) = cases::listing(&file.args, &file.text())
        && length > 0
    {
        let count = (parts.count)(&listing);
        length = length.min(count.div_ceil(2));
        let without = |first: usize| {
            let mut smaller = listing.clone();
            (parts.remove)(&mut smaller, first..count.min(first + length));
            smaller
        };
        let candidates = Vec::from_iter((0..count).step_by(length.max(1)).rev().map(without));
        match first_failing(goal, &file, &candidates, is_strict) {
            Ok(Some(smaller)) => file = smaller,
            Ok(None) => length /= 2,
            Err(Stop::Asked) => break,
            Err(stop) => return Err(stop),
        }
    }
    Ok(file)
}

fn first_failing(
    goal: Goal<'_>,
    like: &Batch,
    candidates: &[Listing],
    is_strict: bool,
) -> Result<Option<Batch>, Stop> {
    for candidates in candidates.chunks(CANDIDATES) {
        goal.heed_deadline()?;
        let batch = cases::like(goal.cx, like, candidates.iter().cloned().enumerate())?;
        let judgements = judge(goal.cx, goal.signature.oracle, &batch)?;
        let hits = (0..judgements.len()).filter(|&index| judgements[index].may_be(goal.signature));
        let mut files = hits.map(|index| with_driver(&batch, index));
        let found = match is_strict {
            true => goal.first(files)?.map(|failing| failing.file),
            false => files.next(),
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// A program is IR to begin with.
pub(crate) fn in_ir(cx: Context<'_>, file: &Batch, round: u64) -> Result<Option<Batch>, Error> {
    let listing = cases::listing(&file.args, &file.text()).filter(|_| round == 0);
    let is_ours = listing.is_some() && cases::runnable(cx, file)?.is_ok();
    let listings = listing.into_iter().enumerate();
    Ok(is_ours
        .then(|| selectors::cases(cx, &file.args.unsliced(), listings))
        .transpose()?)
}

pub(crate) fn in_ir_reduced(
    cx: Context<'_>,
    file: &Batch,
    failure: &Failure,
    deadline: Option<Instant>,
) -> Result<Reproducer, Error> {
    let jobs = NonZero::<usize>::MIN;
    let reduced = super::reduce(cx, file, failure, Budget { jobs, deadline }, None)?.pop();
    reduced.map_or_else(|| crate::reproducer(cx, file, failure, Form::Reduced), Ok)
}
