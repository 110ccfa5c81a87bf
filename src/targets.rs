//! `mirfuzz targets`: what this build can fuzz, and how well.

use std::num::NonZero;

use anyhow::Result;
use mirfuzz_generator::Target;
use mirfuzz_harness::{Aptitude, map_in_parallel};
use mirfuzz_llvm::Llvm;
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
    let aptitudes = map_in_parallel(&targets, toolchain::jobs(options.jobs), |&target| {
        harness.aptitude(target)
    })?;
    let rows = targets.iter().copied().zip(&aptitudes);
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

fn as_json((target, aptitude): (Target, &Aptitude)) -> serde_json::Value {
    json!({
        "name": target.name(),
        "triple": target.triple(),
        "default": target.is_built_in(),
        "fuzzable": aptitude.valid > 0,
        "idioms": aptitude.idioms,
        "opcodes": aptitude.opcodes,
        "cases": aptitude.cases,
        "valid": aptitude.valid,
        "notes": Vec::from_iter(aptitude.losses.iter().map(ToString::to_string)),
    })
}

fn table<'a>(rows: impl Iterator<Item = (Target, &'a Aptitude)> + Clone) -> String {
    let heading = ["TARGET", "TRIPLE", "DEFAULT", "IDIOMS", "OPCODES", "VALID"].map(String::from);
    let row = |(target, aptitude): (Target, &Aptitude)| {
        let valid = (100 * aptitude.valid).checked_div(aptitude.cases);
        [
            target.to_string(),
            target.triple().to_owned(),
            if target.is_built_in() { "yes" } else { "no" }.to_owned(),
            aptitude.idioms.to_string(),
            aptitude.opcodes.to_string(),
            valid.map_or("-".to_owned(), |percent| format!("{percent}%")),
        ]
    };
    let notes = rows.clone().flat_map(|(target, aptitude)| {
        aptitude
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
