//! Which part of the pipeline a batch of generated functions runs through.

use mirfuzz_generator::{Setup, Stop};
use mirfuzz_llvm::{Boundary, Pass, Role};
use mirfuzz_mir::Module;
use mirfuzz_mir::target::Description;

use crate::aim::Route;
use crate::cases::casualties;
use crate::misprints::readable;
use crate::places::Places;
use crate::{Aim, Batch, Cases, Context, Error, runner};

/// What LLVM makes of the functions up to `boundary`, under a command that starts there.
pub(crate) fn lowered(
    cx: Context<'_>,
    batch: &Batch,
    boundary: Boundary<&Pass>,
) -> Result<Cases, Error> {
    let lowering = batch.with_args(
        batch
            .args
            .stopping(boundary)
            .verifying()
            .with("-simplify-mir"),
    );
    let runs = runner::outputs(cx, &lowering)?;
    let casualties = casualties(&lowering, &runs);
    let target = cx.llvm.describe(&batch.args)?;
    // LLVM prints each label that has no name alike, and so reads them back as one.
    let is_faithful = |(_, text): &(usize, String)| !text.contains("<mcsymbol >");
    let outputs = runner::survivors(runs)
        .1
        .into_iter()
        .filter(is_faithful)
        .map(|(index, text)| (index, respelled(text, &target)));
    let mut batch = lowering.continued(batch.args.starting(boundary), outputs.collect());
    batch.lowering = Some(lowering.into());
    Ok(Cases {
        batch,
        casualties,
        is_lowered: true,
    })
}

/// What LLVM has printed, spelled so that it reads back as it was.
pub(crate) fn respelled(printed: String, target: &Description) -> String {
    let Ok(mut module) = Module::parse(&printed) else {
        return printed;
    };
    // LLVM prints them last first, and makes them in the order in which it reads them.
    for function in &mut module.functions {
        function.fixed_stack.reverse();
    }
    readable(module, target)
}

/// Around the pass: from the start or from just before it, and to the end or to just after it.
pub(crate) fn aimed(
    cx: Context<'_>,
    aim: &Aim,
    cuts: Option<fn(&Places<'_>) -> Vec<usize>>,
    setup: &Setup,
    batch: Batch,
) -> Result<Cases, Error> {
    const NEIGHBOURS: usize = 3;
    let (slice, args) = (setup.slice, batch.args.clone());
    let pipeline = cx.llvm.pipeline(&args)?;
    if let Route::Alone(role) = aim.route {
        let mut cases = match pipeline
            .find(role)
            .and_then(|last| pipeline.passes.get(last + 1))
        {
            Some(next) if role != Role::EndOfSelection => {
                lowered(cx, &batch, Boundary::Before(next))?
            }
            _ => batch.into(),
        };
        cases.batch.args = args.running(&[&aim.pass]);
        return Ok(cases);
    }
    let (places, mut cases) = (Places(&pipeline), Cases::from(batch));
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
        cases = lowered(cx, &cases.batch, Boundary::Before(&pipeline.passes[start]))?;
    }
    let stops = match (cuts, slice.stop) {
        (Some(cuts), _) => cuts(&places),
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

pub(crate) fn sliced(
    cx: Context<'_>,
    cuts: Option<fn(&Places<'_>) -> Vec<usize>>,
    setup: &Setup,
    batch: Batch,
) -> Result<Cases, Error> {
    let (slice, mut cases) = (setup.slice, Cases::from(batch));
    if slice.start.is_none() && slice.stop == Stop::End && cuts.is_none() {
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
        cases = lowered(cx, &cases.batch, Boundary::Before(&pipeline.passes[place]))?;
        start = place;
    }
    let mut stops = match (cuts, slice.stop) {
        (Some(cuts), _) => cuts(&places),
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
