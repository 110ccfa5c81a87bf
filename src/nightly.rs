//! `mirfuzz nightly`: the cargo-fuzz targets for a time, and all that follows from what they find.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use mirfuzz_generator::Target;
use mirfuzz_harness::Shard;
use mirfuzz_harness::guided::FuzzTarget;
use mirfuzz_harness::nightly::{Nightly, Report};
use mirfuzz_llvm::interrupt;

use crate::output::{self, Status, say};
use crate::output_file::OutputFile;
use crate::{focus, import, learn, store, toolchain};

const EXAMPLES: &str = "\
Examples:
  mirfuzz nightly --llc build/bin/llc --time 6h
  mirfuzz nightly --shard 3/8 --server https://fuzz.example.org --summary summary.md

Exit status: 0 nothing new, 1 a finding is new or is back, 2 the run is broken.";

/// Run the cargo-fuzz targets, then reduce, upload, retest, prune the corpus and summarize
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// How long to fuzz. Building and learning come before, and reducing and pruning after
    #[arg(long, default_value = "1h", value_parser = toolchain::duration)]
    time: Duration,
    /// [default: all that this LLVM has]
    #[arg(long = "target", value_name = "TARGET", value_parser = toolchain::target())]
    targets: Vec<Target>,
    /// [default: all]
    #[arg(long = "fuzz-target", value_name = "NAME", value_parser = import::fuzz_target())]
    fuzz_targets: Vec<FuzzTarget>,
    /// How many fuzzers run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Be one of several machines. Each makes its own inputs, and only the first retests
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The other llc, for the version oracle
    #[arg(long, value_name = "LLC")]
    against: Option<PathBuf>,
    /// The folder that holds corpus/ and artifacts/
    #[arg(long, default_value = "fuzz", value_name = "DIR")]
    state: PathBuf,
    /// The folder of the built fuzz targets [default: build those in ./fuzz with cargo-fuzz]
    #[arg(long, env = "MIRFUZZ_BINARIES", value_name = "DIR")]
    binaries: Option<PathBuf>,
    /// Write the Markdown summary here [default: standard output]
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    #[command(flatten)]
    tests: learn::Options,
    #[command(flatten)]
    reducing: import::Reducing,
    #[command(flatten)]
    store: store::Options,
    #[command(flatten)]
    focus: focus::Options,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let summary = options
        .summary
        .as_deref()
        .map(|path| OutputFile::new(path, &[&options.store.file.db]))
        .transpose()?;
    let write = |text: String| match &summary {
        Some(file) => file.write(&text),
        None => Ok(output::print(text)?),
    };
    // A summary that cannot be written shows now, and not in the morning.
    write(String::new())?;
    let mut report = Report::default();
    let result = night(options, toolchain, &mut report);
    if let Err(error) = &result {
        report.problems.push(format!("{error:#}"));
    }
    if result.is_ok() && report.judged_nothing() {
        report.problems.push("no case was judged".to_owned());
    }
    for problem in &report.problems {
        say!("error: {problem}");
    }
    write(report.to_string())?;
    Ok(if interrupt::requested() {
        Status::Interrupted
    } else if !report.problems.is_empty() {
        Status::Trouble
    } else if report.news() > 0 {
        Status::Found
    } else {
        Status::Clean
    })
}

fn night(options: &Options, toolchain: &toolchain::Options, report: &mut Report) -> Result<()> {
    let mut harness = toolchain.harness(options.against.as_deref())?;
    let menu = toolchain::menu(
        &harness.llvm,
        &options.focus.targets(&options.targets)?,
        &[],
    )?;
    options.focus.apply(&mut harness, &menu, false)?;
    options.tests.apply(&mut harness, &menu)?;
    toolchain::work_on(options.jobs)?;
    let nightly = Nightly {
        time: options.time,
        menu,
        targets: &options.targets,
        learn: options.tests.learn.as_deref(),
        fuzz_targets: &options.fuzz_targets,
        jobs: toolchain::jobs(options.jobs),
        shard: options.shard.unwrap_or_default(),
        state: &options.state,
        binaries: options.binaries.as_deref(),
        reduction_time: options.reducing.time(),
        say: &|line| say!("{line}"),
    };
    let sink = options.store.sink()?;
    store::date_build(&sink, &harness.llvm)?;
    Ok(nightly.run(&harness, &sink, report)?)
}
