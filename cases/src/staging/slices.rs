//! Which part of the pipeline a batch of generated functions runs through.

use mirfuzz_generator::{Slice, Stop};
use mirfuzz_llvm::{Boundary, Role};
use mirfuzz_oracle::Context;
use mirfuzz_oracle::places::Places;

use super::lowered;
use crate::aim::Route;
use crate::needs::Stage;
use crate::{Aim, Cases, Error};

/// The places where a case must stop, for an oracle that is about stopping.
fn cuts(stage: Stage, places: &Places<'_>) -> Option<Vec<usize>> {
    match stage {
        Stage::Resumable => Some(places.resumable()),
        Stage::Allocated => Some((places.allocated()..places.end()).collect()),
        _ => None,
    }
}

/// Around the pass: from the start or from just before it, and to the end or to just after it.
pub(super) fn aimed(
    cx: Context<'_>,
    aim: &Aim,
    stage: Stage,
    slice: Slice,
    mut cases: Cases,
) -> Result<Cases, Error> {
    const NEIGHBOURS: usize = 3;
    let args = cases.batch.args.clone();
    let pipeline = cx.llvm.pipeline(&args)?;
    if let Route::Alone(role) = aim.route {
        let mut cases = match pipeline
            .find(role)
            .and_then(|last| pipeline.passes.get(last + 1))
        {
            Some(next) if role != Role::EndOfSelection => {
                lowered(cx, cases, Boundary::Before(next))?
            }
            _ => cases,
        };
        cases.batch.args = args.running(&[&aim.pass]);
        return Ok(cases);
    }
    let places = Places(&pipeline);
    let Some(&own) = slice.cut.of(&aim.places(&pipeline, &args)) else {
        return Ok(cases);
    };
    let starts = places
        .resumable()
        .into_iter()
        .rev()
        .filter(|&place| place <= own);
    if let Some(&start) = slice
        .start
        .and_then(|fraction| {
            fraction
                .of(&Vec::from_iter(starts.take(NEIGHBOURS)))
                .copied()
        })
        .as_ref()
        && cx.llvm.can_start_before(&args, &pipeline.passes[start])?
    {
        cases = lowered(cx, cases, Boundary::Before(&pipeline.passes[start]))?;
    }
    let stops = match (cuts(stage, &places), slice.stop) {
        (Some(cuts), _) => cuts,
        (None, Stop::End) => Vec::new(),
        (None, _) => (own..=places.end()).collect(),
    };
    let stops = Vec::from_iter(
        stops
            .into_iter()
            .filter(|&stop| stop > own)
            .take(NEIGHBOURS),
    );
    if let Some(&stop) = slice.cut.of(&stops) {
        cases.batch.args = cases
            .batch
            .args
            .stopping(Boundary::After(&pipeline.passes[stop - 1]));
    }
    Ok(cases)
}

pub(super) fn sliced(
    cx: Context<'_>,
    stage: Stage,
    slice: Slice,
    mut cases: Cases,
) -> Result<Cases, Error> {
    if slice.start.is_none() && slice.stop == Stop::End && stage == Stage::Slice {
        return Ok(cases);
    }
    let args = cases.batch.args.clone();
    let pipeline = cx.llvm.pipeline(&args)?;
    let places = Places(&pipeline);
    let mut start = pipeline.slice(&args).start;
    let resumable = places.resumable();
    if let Some(&place) = slice.start.and_then(|fraction| fraction.of(&resumable))
        && cx.llvm.can_start_before(&args, &pipeline.passes[place])?
    {
        cases = lowered(cx, cases, Boundary::Before(&pipeline.passes[place]))?;
        start = place;
    }
    let mut stops = match (cuts(stage, &places), slice.stop) {
        (Some(cuts), _) => cuts,
        (None, Stop::End) => Vec::new(),
        (None, Stop::Allocated) => vec![places.allocated()],
        (None, Stop::AfterOnePass) => vec![start + 1],
        (None, Stop::Anywhere) => (start..=places.end()).collect(),
    };
    stops.retain(|&stop| stop > start);
    if let Some(&stop) = slice.cut.of(&stops) {
        let last = Boundary::After(&pipeline.passes[stop - 1]);
        cases.batch.args = cases.batch.args.stopping(last);
    }
    Ok(cases)
}
