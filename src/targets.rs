//! `mirfuzz targets`: what this build can fuzz, and how well.

use std::num::NonZero;

use anyhow::Result;
use mirfuzz_generator::Target;
use mirfuzz_harness::TargetReport;
use mirfuzz_llvm::Llvm;
use rayon::prelude::*;
use serde_json::json;

use crate::output::{self, Status};
use crate::toolchain;

const EXAMPLES: &str = "\
The figures are for a target's first subtarget, with no intrinsics. Each target takes a few
seconds the first time. --target takes these names, and any other triple of this llc.

Examples:
  mirfuzz targets
  mirfuzz targets aarch64_be-linux-gnu --json";

/// List the targets that this LLVM can be fuzzed on, and how well
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// [default: those of a campaign, and each back end that has none]
    #[arg(value_name = "TARGET", value_parser = toolchain::target())]
    targets: Vec<Target>,
    /// How many are learned at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let harness = toolchain.harness(None)?;
    harness.llvm.describer()?;
    let targets = match &options.targets[..] {
        [] => of_build(&harness.llvm),
        named => named.to_vec(),
    };
    toolchain::work_on(options.jobs)?;
    let reports = targets
        .par_iter()
        .with_max_len(1)
        .map(|&target| TargetReport::of(harness.maker(), target));
    let reports = reports.collect::<Result<Vec<_>, _>>()?;
    let rows = targets.iter().copied().zip(&reports);
    match options.json {
        true => output::print_json(json!({"targets": Vec::from_iter(rows.map(as_json))}))?,
        false => output::print(table(rows))?,
    }
    Ok(Status::Clean)
}

/// A back end's name is a triple too.
fn of_build(llvm: &Llvm) -> Vec<Target> {
    let mut targets = Target::all();
    targets.retain(|target| target.is_among(llvm.architectures()));
    for backend in llvm.architectures() {
        let is_listed = |target: &Target| {
            target.is_built_in() && target.is_among(std::slice::from_ref(backend))
        };
        if !targets.iter().any(is_listed) && Target::nearest(backend, &targets).is_none() {
            targets.extend(backend.parse::<Target>());
        }
    }
    targets
}

fn as_json((target, report): (Target, &TargetReport)) -> serde_json::Value {
    json!({
        "name": target.name(),
        "triple": target.triple(),
        "default": target.is_built_in(),
        "fuzzable": report.valid > 0,
        "idioms": report.idioms,
        "opcodes": report.opcodes,
        "cases": report.cases,
        "valid": report.valid,
        "notes": Vec::from_iter(report.losses.iter().map(ToString::to_string)),
    })
}

fn table<'a>(rows: impl Iterator<Item = (Target, &'a TargetReport)> + Clone) -> String {
    let heading = ["TARGET", "TRIPLE", "DEFAULT", "IDIOMS", "OPCODES", "VALID"].map(String::from);
    let row = |(target, report): (Target, &TargetReport)| {
        let valid = (100 * report.valid).checked_div(report.cases);
        [
            target.to_string(),
            target.triple().to_owned(),
            if target.is_built_in() { "yes" } else { "no" }.to_owned(),
            report.idioms.to_string(),
            report.opcodes.to_string(),
            valid.map_or("-".to_owned(), |percent| format!("{percent}%")),
        ]
    };
    let notes = rows.clone().flat_map(|(target, report)| {
        report
            .losses
            .iter()
            .map(move |loss| format!("{target}: {loss}\n"))
    });
    let notes = String::from_iter(notes);
    let table = output::table(&Vec::from_iter([heading].into_iter().chain(rows.map(row))));
    if notes.is_empty() {
        table
    } else {
        format!("{table}\n{notes}")
    }
}
