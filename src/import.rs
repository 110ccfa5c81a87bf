//! `mirfuzz import`: failing files and cargo-fuzz's artifacts, into the store.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use mirfuzz_finding::words::counted;
use mirfuzz_harness::guided::FuzzTarget;
use mirfuzz_harness::import::{Found, Importer, is_artifact, is_source};
use mirfuzz_llvm::Confinement;
use serde_json::json;

use crate::output::{self, Status, say};
use crate::{store, toolchain};

const EXAMPLES: &str = "\
Examples:
  mirfuzz import fuzz/artifacts
  mirfuzz import crash.mir --server https://fuzz.example.org
  mirfuzz import crash-0beec7b5 --fuzz-target passes";

/// Replay cargo-fuzz artifacts and reproducers, and reduce and keep what fails
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// .mir and .ll files with RUN: lines, crash-, timeout- and oom- files, and folders of those
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// The target that the artifacts are of [default: the name of their folder]
    #[arg(long, value_name = "NAME", value_parser = fuzz_target())]
    fuzz_target: Option<FuzzTarget>,

    /// The other llc, for the version oracle
    #[arg(long, value_name = "LLC")]
    against: Option<PathBuf>,

    #[command(flatten)]
    reducing: Reducing,

    /// How many llc run at once in a reduction [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    store: store::Options,
}

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Reducing {
    /// Keep failing cases as they were found
    #[arg(long)]
    no_reduce: bool,

    /// The time that the reduction of one finding may take
    #[arg(long, default_value = "2m", value_name = "TIME", value_parser = toolchain::duration)]
    reduce_time: Duration,
}

impl Reducing {
    pub(crate) fn time(&self) -> Option<Duration> {
        Some(self.reduce_time).filter(|_| !self.no_reduce)
    }
}

pub(crate) fn fuzz_target() -> impl TypedValueParser<Value = FuzzTarget> {
    PossibleValuesParser::new(FuzzTarget::ALL.map(FuzzTarget::name))
        .try_map(|name| FuzzTarget::named(&name).ok_or("no such fuzz target"))
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    Confinement::require().map_err(mirfuzz_llvm::Error::from)?;
    let paths = crate::files::under(&options.paths, |path| is_source(path) || is_artifact(path))?;
    let harness = toolchain.harness(options.against.as_deref())?;
    let sink = options.store.sink()?;
    store::date_build(&sink, &harness.llvm)?;
    let mut importer = Importer::new(&harness, &sink, None);
    let (mut passing, mut refused) = (0, 0);
    for path in &paths {
        let imported = if is_artifact(path) {
            let target = options.fuzz_target.map_or_else(|| target_of(path), Ok);
            target.and_then(|target| Ok(importer.artifact(path, target)?))
        } else {
            importer.file(path).map_err(Into::into)
        };
        match imported {
            Ok(true) => {}
            Ok(false) => {
                say!("{} does not fail on this LLVM", path.display());
                passing += 1;
            }
            Err(error) if output::ends_everything(&error) => return Err(error),
            Err(error) if output::report(&error) == Status::Interrupted => return Err(error),
            Err(_) => refused += 1,
        }
    }
    if let Some(time) = options.reducing.time() {
        let begin = |signature: &_| say!("Reducing {signature}");
        importer.reduce(time, toolchain::jobs(options.jobs), begin)?;
    }
    let waiting = importer.flush()?;
    if waiting > 0 {
        say!("warning: the server is down; {waiting} uploads wait for the next run");
    }

    let (files, added) = (paths.len(), importer.added());
    if options.json {
        let findings: Vec<_> = importer.findings().map(as_json).collect();
        let report = json!({
            "files": files, "added": added, "passing": passing, "refused": refused,
            "findings": findings,
        });
        output::print_json(report)?;
    } else {
        output::print(String::from_iter(importer.findings().map(as_text)))?;
        output::print(format!(
            "{}: {} added, {passing} do not fail, {refused} refused\n",
            counted(files, "file"),
            counted(added, "crash")
        ))?;
    }
    Ok(if refused == 0 {
        Status::Clean
    } else {
        Status::Trouble
    })
}

fn as_text(found: &Found) -> String {
    let news = if found.is_new { "new" } else { "seen" };
    format!("{}  {news:4}  {}", found.id, found.signature).replace(char::is_control, " ") + "\n"
}

fn as_json(found: &Found) -> serde_json::Value {
    let signature = &found.signature;
    json!({
        "id": found.id, "oracle": signature.oracle, "pass": signature.pass, "title": signature.title,
        "targets": found.targets, "count": found.count, "new": found.is_new,
    })
}

/// A file that is named is taken, whatever its name.
fn target_of(artifact: &Path) -> Result<FuzzTarget> {
    let path = std::path::absolute(artifact)?;
    let mut folders = path.iter().rev();
    let target = folders.find_map(|name| FuzzTarget::named(name.to_str()?));
    target.with_context(|| {
        let name = artifact.display();
        format!("{name} is in no fuzz target's folder: name the target with --fuzz-target")
    })
}
