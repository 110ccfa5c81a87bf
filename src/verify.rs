//! `mirfuzz verify`: the native verifier on one file.

use std::path::PathBuf;

use anyhow::Result;
use mirfuzz_cases::InputFile;
use mirfuzz_llvm::Args;
use mirfuzz_mir::{Diagnostic, Module, Outline, Position};
use mirfuzz_verifier::Verifier;

use crate::output::{Status, say};
use crate::toolchain;

const MOST_ERRORS_SHOWN: usize = 100;

const NOTHING_TO_VERIFY: &str = "the file holds no machine function and no IR module";

const EXAMPLES: &str = "\
Examples:
  mirfuzz verify test.mir
  mirfuzz verify test.mir --strict -- -mtriple=amdgcn -mcpu=gfx900";

/// Check a .mir file with mirfuzz's own machine verifier
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// The file, or - for standard input
    file: PathBuf,

    /// Also check what LLVM's verifier misses, such as lanes that are read while undefined
    #[arg(long)]
    strict: bool,

    /// -mtriple, -mcpu, -mattr and the like [default: those of the file's first RUN: line]
    #[arg(last = true, value_name = "TARGET_FLAGS")]
    flags: Vec<String>,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let InputFile { name, text, .. } = &InputFile::read(&options.file)?;
    let module = match Module::parse(text) {
        Ok(module) => module,
        Err(error) => {
            say!("{}", error.render(name, text));
            return Ok(Status::Found);
        }
    };
    if module.functions.is_empty() && module.ir.is_none() {
        let error = Diagnostic::new(Position { line: 1, column: 1 }, NOTHING_TO_VERIFY);
        say!("{}", error.render(name, text));
        return Ok(Status::Found);
    }
    let flags = match &options.flags[..] {
        [] => Args::from_run_line(text).unwrap_or_default(),
        words => Args::new(words),
    };
    toolchain::stop_children_on_signal();
    let (llvm, ir) = (toolchain.llvm()?, Outline::of(&module));
    let verifier = Verifier::default().with_ir(&ir).strict(options.strict);
    let errors = verifier.module(&module, |function| {
        llvm.describe_function(&flags, &ir, &function.name)
    })?;
    for error in errors.iter().take(MOST_ERRORS_SHOWN) {
        say!("{}", error.diagnostic(text).render(name, text));
        if let Some(note) = &error.note {
            say!("note: {note}");
        }
    }
    if errors.len() > MOST_ERRORS_SHOWN {
        say!("{name}: {} more errors", errors.len() - MOST_ERRORS_SHOWN);
    }
    Ok(if errors.is_empty() {
        Status::Clean
    } else {
        Status::Found
    })
}
