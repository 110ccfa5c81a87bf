//! `mirfuzz locate`: the function and the pass that break a program.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use mirfuzz_cases::InputFile;
use mirfuzz_llvm::{Args, Language};
use mirfuzz_oracle::{Batch, gate};
use serde_json::json;

use crate::output::{self, Status, say};
use crate::output_file::OutputFile;
use crate::toolchain;

const EXAMPLES: &str = "\
Examples:
  mirfuzz locate program.ll --run ./works.sh -- -O2
  mirfuzz locate program.ll --run ./works.sh --against llc-21 -o function.ll -- -O2";

/// Find the function and the pass that miscompile a program
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// The program, as IR or bitcode
    file: PathBuf,
    /// A script that gets object files as its arguments, and exits with 0 if the program works
    #[arg(long, value_name = "SCRIPT")]
    run: PathBuf,
    /// An llc that compiles the program right [default: the same one, at -O0]
    #[arg(long, value_name = "LLC")]
    against: Option<PathBuf>,
    /// Where the function goes, with its MIR [default: standard output]
    #[arg(long, short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Print the function's name and the pass as JSON
    #[arg(long)]
    json: bool,
    /// llc's options [default: those of the file's first RUN: line, if it has one]
    #[arg(last = true, value_name = "LLC_ARGS")]
    llc_args: Vec<String>,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let harness = toolchain.harness(options.against.as_deref())?;
    let inputs = [&options.file, &options.run];
    let destination = options
        .output
        .as_deref()
        .map(|path| OutputFile::new(path, &inputs))
        .transpose()?;
    let input = InputFile::read_for(&harness.llvm, &options.file, &options.llc_args)?;
    ensure!(
        input.language == Language::Ir,
        "{} is MIR, and a program is located in its IR",
        input.name
    );
    ensure!(
        options.run.is_file(),
        "the script {} is no file",
        options.run.display()
    );
    let program = match Args::from_run_line(&input.text) {
        None if options.llc_args.is_empty() => {
            Batch::file(Args::default(), Language::Ir, &*input.text)
        }
        _ => {
            input
                .commands(&harness.llvm, &options.llc_args)?
                .swap_remove(0)
                .file
        }
    };
    if let Some(reason) = gate(harness.context(), &program)?
        .into_iter()
        .flatten()
        .next()
    {
        return Err(input.invalid(&reason).into());
    }
    let location = mirfuzz_triage::locate(
        harness.context(),
        &program,
        &std::path::absolute(&options.run)?,
    )?;
    say!(
        "@{} is miscompiled by {}, as {} runs of the script show",
        location.function,
        location.pass,
        location.runs
    );
    if location.needs_others {
        say!("note: the program breaks only if other functions are compiled with the same command");
    }
    match destination {
        Some(destination) => destination.write(&location.file)?,
        None if !options.json => output::print(&location.file)?,
        None => {}
    }
    if options.json {
        output::print_json(json!({"function": location.function, "pass": location.pass}))?;
    }
    Ok(Status::Clean)
}
