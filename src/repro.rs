//! `mirfuzz repro`: a finding's reproducer, as a file.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use mirfuzz_finding::script::handed_out;
use mirfuzz_service::Language;
use serde_json::json;

use crate::output::{self, Status, say};
use crate::output_file::OutputFile;
use crate::store;

const EXAMPLES: &str = "\
Examples:
  mirfuzz repro 6b3b | mirfuzz check -
  mirfuzz repro 6b3b --target thumb2 -o bug.mir";

/// Print a finding's reproducer
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    #[command(flatten)]
    finding: store::Finding,

    #[command(flatten)]
    reproducer: store::Reproducer,

    /// Write it here. A name that ends in .mir or .ll chooses the language
    #[arg(short, long, value_name = "FILE", conflicts_with = "json")]
    output: Option<PathBuf>,

    /// Print it as JSON, with how it fails
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: &Options) -> Result<Status> {
    let file = options.output.as_deref().filter(|path| *path != "-");
    let mut choice = options.reproducer.choice();
    // `llc` reads a file by its extension.
    let extension = file.and_then(|path| path.extension());
    let named = [Language::Mir, Language::Ir]
        .into_iter()
        .find(|language| extension == Some(language.extension().as_ref()));
    if let (Some(named), Some(chosen)) = (named, choice.language) {
        ensure!(
            named == chosen,
            "a file of {} needs the extension .{}",
            chosen.label(),
            chosen.extension()
        );
    }
    choice.language = choice.language.or(named);

    let finding = &options.finding;
    let mut reproducer = finding
        .store
        .for_triage()?
        .reproducer(&finding.id, &choice)?;
    reproducer.text = handed_out(&reproducer.text);
    if reproducer.flaky {
        say!("warning: this file is flaky: a retest has seen it fail only at times");
    }
    match file {
        Some(path) => OutputFile::new(path, &[&finding.store.file.db])?.write(&reproducer.text)?,
        None if options.json => output::print_json(json!(reproducer))?,
        None => output::print(reproducer.text)?,
    }
    Ok(Status::Clean)
}
