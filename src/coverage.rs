//! `mirfuzz coverage`: the blocks of LLVM that a folder of tests reaches.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use mirfuzz_cases::InputFile;
use mirfuzz_harness::Harness;
use serde_json::json;

use crate::output::{self, Status, say};
use crate::{files, toolchain};

const EXAMPLES: &str = "\
Each file runs under its first RUN: line, and is credited with the blocks that no earlier file
reached.

Examples:
  mirfuzz coverage llvm/test/CodeGen/AArch64";

/// Count the blocks of LLVM that a folder of .mir files reaches
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let paths = mir_files(&options.folder)?;
    let mut harness = toolchain.harness(None)?;
    harness.llvm = harness.llvm.with_coverage()?;
    let Harness { llvm, .. } = &harness;
    let coverage = llvm.coverage().context("there is no coverage")?;
    let start_up = coverage.reached();

    let (mut files, mut skipped) = (Vec::new(), 0);
    for path in paths {
        let batch =
            match InputFile::read_for(llvm, &path, &[]).and_then(|file| file.commands(llvm, &[])) {
                Ok(mut commands) => commands.swap_remove(0).file,
                Err(error) => {
                    say!("skipped: {error:#}");
                    skipped += 1;
                    continue;
                }
            };
        let before = coverage.reached();
        let text = batch.text();
        let finished = llvm.run(&batch.args, batch.language, &text, harness.time_limit)?;
        let (name, new) = (path.to_string_lossy(), coverage.reached() - before);
        files.push(json!({"file": name, "new": new, "succeeded": finished.succeeded()}));
        if !options.json {
            let remark = if finished.succeeded() {
                ""
            } else {
                " (llc fails)"
            };
            output::print(format_args!("{new:8}  {name}{remark}\n"))?;
        }
    }
    ensure!(!files.is_empty(), "no file could be run");

    let (reached, blocks) = (coverage.reached(), coverage.blocks());
    if options.json {
        let report = json!({
            "blocks": blocks, "reached": reached, "start_up": start_up,
            "files": files, "skipped": skipped,
        });
        output::print_json(report)?;
    } else {
        output::print(format!(
            "{reached:8}  of LLVM's {blocks} blocks, with {start_up} for starting llc\n"
        ))?;
    }
    Ok(Status::Clean)
}

fn mir_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = files::under(&[folder], |path| {
        path.extension().is_some_and(|suffix| suffix == "mir")
    })?;
    ensure!(!paths.is_empty(), "{} has no .mir file", folder.display());
    Ok(paths)
}
