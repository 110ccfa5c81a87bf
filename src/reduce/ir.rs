//! Reduction from IR to IR, by `llvm-reduce` under mirfuzz's predicate or the user's script.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use mirfuzz_finding::script::{Compile, Script};
use mirfuzz_finding::{Form, Oracle};
use mirfuzz_harness::{Batch, Harness, IrReduction, Source};
use mirfuzz_llvm::{Args, Language, interrupt};

use super::destination::Destination;
use super::{Options, learn};
use crate::output::Status;
use crate::toolchain;

/// As good as no limit.
const TIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// Exit with 0 if a file of IR has a finding's failure
#[derive(clap::Args)]
pub(crate) struct Interesting {
    oracle: Oracle,
    id: String,
    #[command(flatten)]
    against: toolchain::Against,
    #[arg(long = "option", allow_hyphen_values = true)]
    options: Vec<String>,
    file: PathBuf,
}

pub(crate) fn interesting(options: &Interesting, toolchain: &toolchain::Options) -> Result<Status> {
    let harness = toolchain.comparing(&options.against)?;
    let file = Batch::file(
        Args::new(&options.options),
        Language::Ir,
        Source::read(&options.file)?.text,
    );
    let verdict = harness.check_one(options.oracle, &harness.prepare(options.oracle, file)?)?;
    let is_same = verdict
        .failure()
        .is_some_and(|failure| failure.signature.id() == options.id);
    Ok(if is_same {
        Status::Clean
    } else {
        Status::Found
    })
}

pub(super) fn under_oracle(
    harness: &Harness,
    input: &Source,
    options: &Options,
    destination: &mut Destination,
) -> Result<()> {
    let file = input
        .commands(&harness.llvm, &options.llc_args)?
        .swap_remove(0)
        .file
        .with_triple();
    let (_, failure) = learn(harness, input, &file, options.oracle)?;
    let (signature, oracle) = (&failure.signature, failure.signature.oracle);
    eprintln!("reducing {signature} with llvm-reduce");
    let timeout = format!("--timeout={}ms", harness.time_limit.as_millis());
    let mut arguments = Vec::from(
        [
            "interesting",
            oracle.name(),
            &signature.id(),
            &timeout,
            "--llc",
        ]
        .map(OsString::from),
    );
    arguments.push(harness.llvm.llc().into());
    arguments.extend(options.against.arguments());
    arguments.extend(
        file.args
            .words()
            .iter()
            .map(|option| format!("--option={option}").into()),
    );
    let reduced = run(
        harness,
        &std::env::current_exe()?,
        &arguments,
        input,
        options,
    )?;

    let mut script = Script::new(vec![Compile::new(file.args.words()).into()]);
    script.oracle = Some(oracle);
    script.unconfirmed = Some("`mirfuzz check` on this file shows the failure".to_owned());
    let mut text = script.write(&reduced);
    if !interrupt::requested() {
        let prepared = harness.prepare(oracle, Batch::file(file.args, Language::Ir, &*reduced))?;
        let verdict = harness.check_one(oracle, &prepared)?;
        let again = verdict
            .failure()
            .filter(|again| again.signature == *signature);
        ensure!(
            again.is_some(),
            "{} is flaky: the result failed once, and now does not",
            input.name
        );
        // Some oracles judge the MIR that selection makes, and their RUN lines are for that.
        if let Some(failure) = again.filter(|_| prepared.language == Language::Ir) {
            text = harness.reproducer(&prepared, failure, Form::Reduced)?.text;
        }
    }
    destination.save(Form::Reduced, &text, instructions(&reduced))
}

pub(super) fn under_script(
    harness: &Harness,
    script: &Path,
    input: &Source,
    options: &Options,
    destination: &mut Destination,
) -> Result<()> {
    let arguments = Vec::from_iter(options.test_arg.iter().map(OsString::from));
    let reduced = run(
        harness,
        &std::path::absolute(script)?,
        &arguments,
        input,
        options,
    )?;
    destination.save(Form::Reduced, &reduced, instructions(&reduced))
}

fn run(
    harness: &Harness,
    test: &Path,
    arguments: &[OsString],
    input: &Source,
    options: &Options,
) -> Result<String> {
    let reduction = IrReduction {
        test,
        arguments,
        jobs: options.jobs(),
        time: TIME,
    };
    Ok(reduction.run(&harness.llvm, &input.text)?)
}

/// LLVM indents them by two, and nothing else.
fn instructions(ir: &str) -> usize {
    let indented = ir.lines().filter_map(|line| line.strip_prefix("  "));
    indented
        .filter(|rest| !rest.starts_with([' ', ']', ';']))
        .count()
}
