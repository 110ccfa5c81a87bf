//! Stopping, printing, parsing and resuming gives the same code as running straight through.
//!
//! The command's own `-stop-before` or `-stop-after` is the cut, and both runs go on to the end of
//! the pipeline. Only cuts after register allocation count. Before it, passes walk the use lists of
//! virtual registers, whose order MIR does not record and is not meant to.

use mirfuzz_finding::{Oracle, Report, Signature};
use mirfuzz_llvm::Args;

use super::{Definition, disagreement, recast, survivors};
use crate::runner::UNJUDGED;
use crate::slice::{Places, STARTS, STOPS};
use crate::{Batch, Error, Harness, Verdict, code};

pub(super) const DEFINITION: Definition = Definition {
    cuts: Some(|places| (places.allocated()..places.end()).collect()),
    prepare,
    run_lines,
    ..Definition::new(Oracle::Split, judge)
};

/// The commands that go with one cut.
struct Cut {
    straight: Args,
    resumed: Args,
}

impl Cut {
    fn of(harness: &Harness, args: &Args) -> Result<Option<Cut>, Error> {
        if args.has("run-pass") || args.has("passes") {
            return Ok(None);
        }
        let pipeline = harness.llvm.pipeline(args)?;
        let (place, places) = (pipeline.slice(args).end, Places(&pipeline));
        if !(places.allocated()..places.end()).contains(&place) {
            return Ok(None);
        }
        let straight = harness.printing_mir(&args.without(STOPS))?;
        let resume = format!("-start-before={}", pipeline.passes[place]);
        let resumed = straight.without(STARTS).with(resume);
        Ok(Some(Cut { straight, resumed }))
    }
}

/// A command with no stop that counts is cut right after register allocation, or where it starts
/// if that is later.
fn prepare(harness: &Harness, mut batch: Batch) -> Result<Batch, Error> {
    let args = &batch.args;
    if !args.has("run-pass") && !args.has("passes") && Cut::of(harness, args)?.is_none() {
        let pipeline = harness.llvm.pipeline(args)?;
        let place = Places(&pipeline)
            .allocated()
            .max(pipeline.slice(args).start + 1);
        if let Some(pass) = pipeline.passes.get(place) {
            batch.args = args.without(STOPS).with(format!("-stop-before={pass}"));
        }
    }
    Ok(batch)
}

fn judge(harness: &Harness, batch: &Batch) -> Result<Vec<Verdict>, Error> {
    let Some(cut) = Cut::of(harness, &batch.args)? else {
        let reason = "the command has no stop after register allocation to resume from";
        return Ok(vec![Verdict::Skipped(reason.to_owned()); batch.units.len()]);
    };
    let straight = batch.with_args(cut.straight);
    let (mut verdicts, expected) = survivors(harness.outputs(&straight)?);
    let sound = batch.subset(expected.iter().map(|(index, _)| *index));
    let (_, halfway) = survivors(harness.outputs(&sound)?);
    let places: Vec<usize> = halfway.iter().map(|(place, _)| *place).collect();
    let resumed = sound.continued(cut.resumed, halfway);

    let mut differences = 0;
    for (unit, (place, run)) in places
        .into_iter()
        .zip(harness.outputs(&resumed)?)
        .enumerate()
    {
        let (index, expected) = &expected[place];
        verdicts[*index] = match run.map(|actual| (code::of_mir(expected), code::of_mir(&actual))) {
            Ok((expected, actual)) if expected == actual => Verdict::Passed,
            Ok(_) if differences == batch.patience => Verdict::Skipped(UNJUDGED.to_owned()),
            Ok((expected, actual)) => {
                differences += 1;
                let pass =
                    harness.blamed_pass(batch, &straight.alone(*index), &resumed.alone(unit))?;
                let signature = Signature::new(
                    Oracle::Split,
                    &pass,
                    "the code differs after resuming from MIR",
                );
                disagreement(
                    signature,
                    code::comparison(("straight through", &expected), ("resumed", &actual)),
                )
            }
            Err(Report::Failed(failure)) => recast(failure, Oracle::Split, "only when resumed"),
            // That is a failure of the `roundtrip` oracle.
            Err(Report::Invalid(reason) | Report::Refused(reason)) => Verdict::Skipped(reason),
        };
    }
    Ok(verdicts)
}

fn run_lines(harness: &Harness, batch: &Batch) -> Result<Vec<String>, Error> {
    let mut lines = vec![format!("llc {} -o %t.cut.mir %s", batch.args)];
    if let Some(Cut { straight, resumed }) = Cut::of(harness, &batch.args)? {
        lines.extend([
            format!("llc {resumed} -o %t.resumed.mir %t.cut.mir"),
            format!("llc {straight} -o %t.straight.mir %s"),
            "diff -I ModuleID %t.straight.mir %t.resumed.mir".to_owned(),
        ]);
    }
    Ok(lines)
}
