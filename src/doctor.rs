//! `mirfuzz doctor`: what is there, and the remedy for what is not.

use anyhow::Result;
use mirfuzz_generator::{Menu, Scenario, Target};
use mirfuzz_harness::{Harness, Notice};

use crate::output::{self, Status};
use crate::toolchain;
use mirfuzz_llvm::Confinement;
use mirfuzz_oracle as oracle;
use rayon::prelude::*;

pub(crate) fn run(toolchain: &toolchain::Options) -> Result<Status> {
    let harness = toolchain.harness(None)?;
    let llvm = &harness.llvm;
    let row = |name: &str, value: &str| output::print(format_args!("{name:<14}{value}\n"));
    row("llc", &llvm.llc().display().to_string())?;
    row("LLVM", &llvm.build().version)?;
    let without = "no (a build with LLVM_ENABLE_ASSERTIONS=ON finds more)";
    row(
        "assertions",
        if llvm.build().assertions {
            "yes"
        } else {
            without
        },
    )?;
    let is_built = |target: &Target| target.is_among(llvm.architectures());
    let (built, missing): (Vec<_>, Vec<_>) = Target::all().into_iter().partition(is_built);
    let names = |targets: Vec<Target>| {
        targets
            .into_iter()
            .map(Target::name)
            .collect::<Vec<_>>()
            .join(" ")
    };
    row("targets", &names(built))?;
    if !missing.is_empty() {
        row(
            "",
            &format!(
                "missing: {} (add them to LLVM_TARGETS_TO_BUILD)",
                names(missing)
            ),
        )?;
    }
    row("cache", &llvm.cache_directory().display().to_string())?;

    if llvm.slowdown() > 1 {
        row(
            "speed",
            &format!(
                "{} times slower than a release, and time limits grow with that",
                llvm.slowdown()
            ),
        )?;
    }

    let plain = "no: each llc is started anew, which costs twice as much for a small file";
    row("fork server", if llvm.can_fork() { "ok" } else { plain })?;

    row(
        "confinement",
        &match Confinement::require() {
            Ok(()) if llvm.is_wrapper() => {
                "ok, but this llc is a wrapper, which runs with your rights".to_owned()
            }
            Ok(()) => "ok".to_owned(),
            Err(cause) => format!("none, so uploads, import and retest are refused: {cause}"),
        },
    )?;
    let tables = llvm.describer();
    match &tables {
        Ok(_) => row("target tables", "ok")?,
        Err(error) => {
            row("target tables", &format!("missing: {error}"))?;
            row("", "until then, fmt, check, reduce and serve work")?;
        }
    }
    for (tool, path) in oracle::execution::tools(llvm) {
        let place = path.map_or("missing".to_owned(), |path| path.display().to_string());
        row("execution", &format!("{tool}: {place}"))?;
    }
    for oracle in mirfuzz_oracle::oracles() {
        if let Err(error) = oracle::require(harness.context(), oracle) {
            row("note", &error.to_string())?;
        }
    }
    toolchain::scenarios_off(llvm).try_for_each(|reason| row("note", &reason))?;
    if tables.is_ok() {
        for loss in losses(&harness)? {
            row("note", &loss)?;
        }
    }
    Ok(if tables.is_ok() {
        Status::Clean
    } else {
        Status::Trouble
    })
}

/// What a campaign would not test on this build. It learns what it needs, as a campaign does.
fn losses(harness: &Harness) -> Result<Vec<String>> {
    let mut dialects =
        Menu::new(&Target::tuned(), &Scenario::all()).map_or(Vec::new(), |menu| menu.dialects());
    // What a build loses, it loses on every subtarget. `mirfuzz targets` tells of the other targets.
    dialects
        .retain(|&one| one == one.plainest() && one.target.is_among(harness.llvm.architectures()));
    let each = dialects.par_iter().map(|&dialect| {
        let losses = harness.studies.study(harness.context(), dialect)?.losses;
        anyhow::Ok(Vec::from_iter(
            losses
                .iter()
                .map(|loss| Notice::Lost(dialect, loss).to_string()),
        ))
    });
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}
