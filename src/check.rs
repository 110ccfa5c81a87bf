//! `mirfuzz check`: the oracles on one file.

use std::path::PathBuf;

use anyhow::Result;
use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_harness::{Harness, Verdict, declared_oracle, oracles};
use serde_json::json;

use crate::input::Input;
use crate::output::{self, Status};
use crate::toolchain;

const EXAMPLES: &str = "\
Examples:
  mirfuzz check test.mir
  mirfuzz check test.mir --oracle debug -- -mtriple=aarch64 -run-pass=machine-cp
  mirfuzz check test.mir --oracle version --against llc-19";

/// Run the oracles on a .mir or .ll file
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// The file, or - for standard input
    file: PathBuf,

    /// [default: the one that a reproducer names, or else all]
    #[arg(long = "oracle", value_name = "ORACLE", value_delimiter = ',', value_parser = toolchain::oracle())]
    oracles: Vec<Oracle>,

    /// The other llc, for the version oracle
    #[arg(long, value_name = "LLC")]
    against: Option<PathBuf>,

    /// Print the results as JSON
    #[arg(long)]
    json: bool,

    /// llc's options [default: those of the file's first RUN: line]
    #[arg(last = true, value_name = "LLC_ARGS")]
    llc_args: Vec<String>,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let input = Input::read(&options.file)?;
    let batch = input.batch(&options.llc_args)?;
    let harness = toolchain.harness(options.against.as_deref())?;
    let oracles = chosen(options, &input, &harness)?;
    if let Some(reason) = harness.gate(&batch)?.into_iter().flatten().next() {
        return Err(input.invalid(&reason));
    }

    let mut verdicts = Vec::new();
    for oracle in oracles {
        let prepared = harness.prepare(oracle, batch.clone())?;
        let mut verdict = harness.check_one(oracle, &prepared)?;
        match &mut verdict {
            Verdict::Invalid(reason) if verdicts.is_empty() => return Err(input.invalid(reason)),
            Verdict::Failed(failure) => harness.explain(&prepared, failure)?,
            _ => {}
        }
        verdicts.push((oracle, verdict));
    }
    if options.json {
        output::print(format_args!("{:#}\n", as_json(&verdicts)))?;
    } else {
        output::print(verdicts.iter().map(as_text).collect::<String>())?;
    }
    let found = verdicts
        .iter()
        .any(|(_, verdict)| verdict.failure().is_some());
    Ok(if found { Status::Found } else { Status::Clean })
}

fn chosen(options: &Options, input: &Input, harness: &Harness) -> Result<Vec<Oracle>> {
    let mut asked = options.oracles.clone();
    if asked.is_empty() {
        asked.extend(declared_oracle(&input.text).filter(|_| options.against.is_none()));
    }
    if asked.is_empty() {
        return Ok(oracles()
            .filter(|&oracle| harness.require(oracle).is_ok())
            .collect());
    }
    asked
        .iter()
        .try_for_each(|&oracle| harness.require(oracle))?;
    Ok(asked)
}

fn as_text((oracle, verdict): &(Oracle, Verdict)) -> String {
    match verdict {
        Verdict::Passed => format!("{oracle}: passed\n"),
        Verdict::Invalid(reason) | Verdict::Skipped(reason) => {
            format!("{oracle}: skipped: {reason}\n")
        }
        Verdict::Failed(failure) => {
            let signature = &failure.signature;
            let heading = format!(
                "{oracle}: FAILED: {}: {}\n",
                signature.pass, signature.title
            );
            heading
                + &excerpt(failure)
                    .map(|line| format!("    {line}\n"))
                    .collect::<String>()
        }
    }
}

/// The lines of a log that say what is wrong, without the dump of the function before them.
fn excerpt(failure: &Failure) -> impl Iterator<Item = &str> {
    const MAX_LINES: usize = 16;
    let log = &failure.log;
    let start = log.find("*** Bad machine code").unwrap_or(0);
    let is_verifier = start > 0;
    let lines = log[start..].lines().take_while(move |line| {
        !(is_verifier && (line.is_empty() || line.starts_with("LLVM ERROR")))
    });
    let is_boilerplate = |line: &str| {
        line.is_empty() || line.starts_with("PLEASE submit") || line.starts_with("Stack dump")
    };
    lines
        .filter(move |line| !is_boilerplate(line))
        .take(MAX_LINES)
}

fn as_json(verdicts: &[(Oracle, Verdict)]) -> serde_json::Value {
    let results = verdicts.iter().map(|(oracle, verdict)| match verdict {
        Verdict::Passed => json!({"oracle": oracle, "result": "passed"}),
        Verdict::Failed(_) => json!({"oracle": oracle, "result": "failed"}),
        Verdict::Invalid(reason) | Verdict::Skipped(reason) => {
            json!({"oracle": oracle, "result": "skipped", "reason": reason})
        }
    });
    let findings = verdicts
        .iter()
        .filter_map(|(_, verdict)| verdict.failure())
        .map(|failure| {
            let signature = &failure.signature;
            json!({
                "id": signature.id(),
                "oracle": signature.oracle,
                "pass": signature.pass,
                "title": signature.title,
                "instruction": failure.instruction,
                "log": failure.log,
            })
        });
    json!({"results": results.collect::<Vec<_>>(), "findings": findings.collect::<Vec<_>>()})
}
