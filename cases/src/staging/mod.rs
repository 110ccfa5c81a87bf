//! Which passes a batch runs through. LLVM itself lowers it to the first of them.

mod ported_pass;
mod slices;
mod stretches;

use mirfuzz_llvm::{Boundary, Pass};
use mirfuzz_oracle::misprints::respelled;
use mirfuzz_oracle::{Context, runner};

use crate::needs::Stage;
use crate::{Cases, Error, Maker, Needs, Plan, Source};

pub(crate) fn stage(maker: Maker<'_>, plan: &Plan, mut cases: Cases) -> Result<Cases, Error> {
    let (cx, slice, args) = (maker.cx, plan.setup.slice, &cases.batch.args);
    match (plan.source, Needs::of(plan.oracle).stage, maker.aim) {
        // A user's file keeps its command, which must run the pass that is aimed at.
        (Source::Corpus | Source::Mutants, _, Some(aim))
            if !cases.batch.units.is_empty() && aim.narrowed(cx, args)?.is_none() =>
        {
            Ok(cases.emptied())
        }
        (source, stage, _) if source != Source::Generated || stage == Stage::Whole => Ok(cases),
        (_, Stage::Emitted, _) => {
            // Some of what an optimising selection makes, only optimising passes expand.
            cases.batch.args = cx.overriding(args.without(&["O0"]))?;
            Ok(cases)
        }
        (_, Stage::Stretch, _) => stretches::stage(maker, slice, cases),
        (_, Stage::PortedPass, _) => ported_pass::stage(maker, slice, cases),
        (_, stage, Some(aim)) => slices::aimed(cx, aim, stage, slice, cases),
        (_, stage, None) => slices::sliced(cx, stage, slice, cases),
    }
}

/// What LLVM makes of the functions up to `boundary`, under a command that starts there.
fn lowered(cx: Context<'_>, mut cases: Cases, boundary: Boundary<&Pass>) -> Result<Cases, Error> {
    let args = &cases.batch.args;
    let lowering = cases
        .batch
        .with_args(args.stopping(boundary).verifying().with("-simplify-mir"));
    let (runs, target) = (runner::outputs(cx, &lowering)?, cx.llvm.describe(args)?);
    cases.early_failures.extend(runner::failing_files(&runs));
    // LLVM prints each label that has no name alike, and so reads them back as one.
    let is_faithful = |(_, text): &(usize, String)| !text.contains("<mcsymbol >");
    let outputs = runner::survivors(runs).1.into_iter().filter(is_faithful);
    let outputs = outputs.map(|(index, text)| (index, respelled(text, &target)));
    let mut batch = lowering.continued(args.starting(boundary), outputs.collect());
    batch.lowering = Some(lowering.into());
    Ok(Cases {
        batch,
        is_lowered: true,
        ..cases
    })
}
