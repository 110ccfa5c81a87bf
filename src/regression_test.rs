//! `mirfuzz regression-test`: a failure as a test to commit with its fix.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use mirfuzz_cases::InputFile;
use mirfuzz_finding::script;
use mirfuzz_harness::Harness;
use mirfuzz_llvm::Llvm;
use mirfuzz_oracle as oracle;
use mirfuzz_triage::{Budget, RegressionTest};

use crate::output::{self, Status, say};
use crate::output_file::OutputFile;
use crate::subject::Subject;
use crate::{reduce, toolchain};

const EXAMPLES: &str = "\
Examples:
  mirfuzz regression-test 3f2a --llc before/bin/llc --fixed build/bin/llc -o coalescer-undef.mir
  mirfuzz regression-test crash.mir -o test.mir

--llc is the build that fails. Exit status: 0 the test fails before the fix and passes after it, 1 it
does not.";

/// Write a failure as a test in LLVM's style, and try it before and after the fix
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    #[command(flatten)]
    subject: Subject,

    /// The llc with the fix, whose code the CHECK lines expect
    #[arg(long, value_name = "LLC")]
    fixed: Option<PathBuf>,

    /// The test's file, which also names its function. A name in .ll gives a test in IR
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// llc's options [default: those of the file's first RUN: line]
    #[arg(last = true, value_name = "LLC_ARGS")]
    llc_args: Vec<String>,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let output = OutputFile::new(&options.output, &[&options.subject.subject])?;
    let mut harness = toolchain.harness(None)?;
    let fixed = options
        .fixed
        .as_deref()
        .map(|llc| Llvm::locate(Some(llc)).map(Harness::new))
        .transpose()?;
    let (source, file) = options.subject.read(&harness, &options.llc_args)?;
    // To the build that fails, a finding of the version oracle is one of the verifier's.
    let oracle = source
        .oracle()
        .filter(|&oracle| oracle::require(harness.context(), oracle).is_ok());
    let source = InputFile::new(source.name, &source.text.replace("ORACLE: version", ""));
    let (file, failure) = reduce::failure_of(&harness, &source, &[file], oracle)?;
    say!("reducing {}", failure.signature);
    // A smaller case must not meet another bug that the fix leaves.
    if let Some(fixed) = &fixed {
        let verdict = oracle::check(fixed.context(), failure.signature.oracle, &file)?;
        if let Some(again) = verdict.failure() {
            bail!(
                "{} is not fixed: it fails with {}",
                fixed.llvm.llc().display(),
                again.signature
            );
        }
        if verdict == mirfuzz_oracle::Judgement::Passed {
            harness.against = Some(Llvm::locate(Some(fixed.llvm.llc()))?);
            harness.contrast = mirfuzz_oracle::Contrast::Regressions;
        }
    }
    let budget = Budget {
        jobs: toolchain::jobs(None),
        deadline: None,
    };
    let mut reduced = mirfuzz_triage::reduce(harness.context(), &file, &failure, budget, None)?;
    let wants_ir = options
        .output
        .extension()
        .is_some_and(|extension| extension == "ll");
    reduced.retain(|one| script::is_mir(&one.text) != wants_ir);
    let smallest = reduced.pop().with_context(|| match wants_ir {
        true => format!(
            "{} does not fail from IR: try `mirfuzz lift`, or name the test .mir",
            source.name
        ),
        false => format!("{} does not fail from MIR: name the test .ll", source.name),
    })?;
    let smallest = InputFile::new(source.name, &smallest.text)
        .commands(&harness.llvm, &[])?
        .swap_remove(0)
        .file;

    let stem = options
        .output
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let name = if name.starts_with(char::is_alphabetic) {
        name
    } else {
        format!("test_{name}")
    };
    let mut test = RegressionTest::new(&smallest, &name);
    let after = match &fixed {
        Some(fixed) => Some(match test.expect_code_of(fixed.context())? {
            Ok(()) => test.run(fixed.context(), &harness.llvm)?,
            failed => failed,
        }),
        None => None,
    };
    output.write(&test.to_string())?;
    let before = test.run(harness.context(), &harness.llvm)?;

    let said = |result: &Result<(), String>| match result {
        Ok(()) => "passes".to_owned(),
        Err(complaint) => format!("fails: {complaint}"),
    };
    let unknown = "not run: give the build as --fixed LLC, which also writes the CHECK lines";
    output::print(format_args!(
        "{}\nbefore the fix: {}\nafter the fix: {}\n",
        options.output.display(),
        said(&before),
        after.as_ref().map_or(unknown.to_owned(), said),
    ))?;
    let is_good = before.is_err() && after.is_none_or(|after| after.is_ok());
    Ok(if is_good {
        Status::Clean
    } else {
        Status::Found
    })
}
