//! Finds the first pass that changes what a function does.
//!
//! The optimising pipeline runs up to some place, and the minimal one finishes the work from there.
//! With none of the first the code is right, and with all of it wrong, so bisection finds the place
//! between. That pass may only expose a fault of the minimal pipeline, which is then found by leaving
//! its passes out.

use std::ops::Range;

use mirfuzz_llvm::{Args, Boundary, Pass, Pipeline, Role};

use super::cases;
use super::driver::{Behaviour, Driver};
use crate::places::Places;
use crate::{Batch, Context, Error, runner};

/// Passes that the pipeline cannot be cut between are blamed on the one of them that has such a role.
const PRINCIPALS: [Role; 2] = [Role::Allocator, Role::TwoAddress];

pub(super) struct Culprit {
    pub(super) pass: Option<String>,
    /// The MIR before and after it, where that can be printed.
    pub(super) code: Option<(String, String)>,
}

/// `case` has one unit, which behaves as `expected` under `minimal` and otherwise under its own options.
pub(super) fn culprit(
    cx: Context<'_>,
    driver: &Driver<'_>,
    case: &Batch,
    (minimal, expected): (&Args, &Behaviour),
) -> Result<Culprit, Error> {
    let (pipeline, plain) = (cx.llvm.pipeline(&case.args)?, cx.llvm.pipeline(minimal)?);
    let (passes, places) = (&pipeline.passes, Places(&pipeline));
    let printed = |place: usize| {
        let stop = case.args.stopping(Boundary::Before(&passes[place]));
        runner::output(cx, &case.with_args(stop.with("-simplify-mir")))
    };
    // The MIR at a place, under the command that finishes it, and the first pass of that.
    let unfinished = |place: usize| -> Result<Option<(Batch, usize)>, Error> {
        let is_done = |pass: &Pass| {
            passes[..place]
                .iter()
                .any(|done| done.argument == pass.argument)
        };
        let mut resume = plain.slice(minimal).start;
        if place >= places.allocated() {
            resume = Places(&plain).allocated();
        }
        // A pass that runs several times says nothing of how far the work has got.
        let runs_once = |pass: &Pass, all: &[Pass]| {
            all.iter()
                .filter(|other| other.argument == pass.argument)
                .count()
                == 1
        };
        let marks = |pass: &Pass| {
            is_done(pass) && runs_once(pass, passes) && runs_once(pass, &plain.passes)
        };
        resume = resume.max(
            plain
                .passes
                .iter()
                .rposition(marks)
                .map_or(0, |last| last + 1),
        );
        let (Ok(text), Some(next)) = (printed(place)?, plain.passes.get(resume)) else {
            return Ok(None);
        };
        // Options such as `-frame-pointer` must stay as they were.
        let rest = case
            .args
            .without(&["O1", "O3", "regalloc", "stress-regalloc"]);
        let rest = rest.with("-O0").starting(Boundary::Before(next));
        Ok(Some((case.continued(rest, vec![(0, text)]), resume)))
    };
    let is_right = |batch: &Batch| -> Result<Option<bool>, Error> {
        let behaviour = driver.behaviours(batch)?.pop().flatten();
        Ok(behaviour.map(|behaviour| behaviour == *expected))
    };
    let is_right_at = |place| unfinished(place)?.map_or(Ok(None), |(batch, _)| is_right(&batch));

    let mut suspects = pipeline.slice(&case.args).start..places.end();
    let mut cuts = places.resumable();
    loop {
        cuts.retain(|&place| suspects.start < place && place < suspects.end);
        if cuts.is_empty() {
            break;
        }
        let place = cuts.remove(cuts.len() / 2);
        match is_right_at(place)? {
            Some(true) => suspects.start = place,
            Some(false) => suspects.end = place,
            None => {}
        }
    }
    let Range { start, end } = suspects;
    if let Some((rest, resume)) = (end < places.end())
        .then(|| unfinished(end))
        .transpose()?
        .flatten()
    {
        for place in (resume..Places(&plain).end()).rev() {
            if let Some(without) = left_out(cx, &rest, &plain, place)?
                && is_right(&without)? == Some(true)
            {
                let pass = Some(plain.passes[place].description.clone());
                return Ok(Culprit { pass, code: None });
            }
        }
    }
    let principal = passes[start..end]
        .iter()
        .find(|pass| PRINCIPALS.iter().any(|&role| pass.has(role)));
    let pass = principal.or(passes[start..end].last());
    let after = if end < passes.len() {
        printed(end)?.ok()
    } else {
        None
    };
    Ok(Culprit {
        pass: pass.map(|pass| pass.description.clone()),
        code: printed(start)?.ok().zip(after),
    })
}

/// The pass whose [curb](super::machines::Machine::curbs) makes `case` behave as `expected`.
pub(super) fn curbed(
    cx: Context<'_>,
    driver: &Driver<'_>,
    case: &Batch,
    expected: &Behaviour,
) -> Result<Option<String>, Error> {
    let pipeline = cx.llvm.pipeline(&case.args)?;
    for &(name, option) in cases::machine(&case.args).map_or(&[][..], |machine| machine.curbs) {
        let curbed = case.with_args(case.args.with(option));
        if let Some(pass) = pipeline.passes.iter().find(|pass| pass.is_named(name))
            && cx.has_option(option)?
            && driver.behaviours(&curbed)?.pop().flatten().as_ref() == Some(expected)
        {
            return Ok(Some(pass.description.clone()));
        }
    }
    Ok(None)
}

/// What finishes `rest` without the pass at `place`, if that can be done. Before frames are laid out,
/// the minimal pipeline has only passes that it needs.
fn left_out(
    cx: Context<'_>,
    rest: &Batch,
    plain: &Pipeline,
    place: usize,
) -> Result<Option<Batch>, Error> {
    let pass = &plain.passes[place];
    let last_needed = plain.find(Role::CopyLowering);
    if last_needed.is_none_or(|last| place <= last) {
        return Ok(None);
    }
    let before = rest.with_args(rest.args.stopping(Boundary::Before(pass)));
    let after = rest.args.starting(Boundary::After(pass));
    let text = runner::output(cx, &before)?.ok();
    Ok(text.map(|text| rest.continued(after, vec![(0, text)])))
}
