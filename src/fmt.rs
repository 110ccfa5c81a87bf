//! `mirfuzz fmt`: a MIR file, printed again.

use std::path::PathBuf;

use anyhow::Result;
use mirfuzz_cases::InputFile;
use mirfuzz_mir::{Function, reprint};

use crate::output::{self, Status, say};

const EXAMPLES: &str = "\
Examples:
  mirfuzz fmt test.mir
  llc -stop-after=greedy -o - test.ll | mirfuzz fmt - --simplify > test.mir";

/// Print a .mir file in one layout, with its comments. Needs no LLVM
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// The file, or - for standard input
    file: PathBuf,

    /// Leave out what LLVM fills in by itself, such as keys at their default
    #[arg(long)]
    simplify: bool,
}

pub(crate) fn run(options: &Options) -> Result<Status> {
    let input = InputFile::read_exactly(&options.file)?;
    let edit = if options.simplify {
        Function::simplify
    } else {
        |_: &mut _| {}
    };
    match reprint(&input.text, edit) {
        Ok(text) => output::print(text)?,
        Err(error) => {
            say!("{}", error.render(&input.name, &input.text));
            return Ok(Status::Found);
        }
    }
    Ok(Status::Clean)
}
