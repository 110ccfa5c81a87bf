//! `mirfuzz retest`: every stored reproducer, on another LLVM.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::{Result, bail};
use mirfuzz_harness::retest::{Retested, retest};
use mirfuzz_llvm::Confinement;
use mirfuzz_service::{Finding, RetestOutcome, State};
use mirfuzz_triage::Retester;
use rayon::prelude::*;
use serde_json::json;

use crate::output::{self, Status, say};
use crate::{store, toolchain};

const EXAMPLES: &str = "\
Examples:
  mirfuzz retest --llc build/bin/llc
  mirfuzz retest --llc llc-19 --server https://fuzz.example.org";

/// Run the stored reproducers on an LLVM, and record which still fail
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// Ids of findings, their prefixes, or the addresses of their pages [default: all that are open or fixed]
    findings: Vec<String>,

    #[command(flatten)]
    store: store::Options,

    /// The other llc, for findings of the version oracle
    #[arg(long, value_name = "LLC")]
    against: Option<PathBuf>,

    /// Also run the code of the execution oracle's reproducers. Trust whoever could upload them
    #[arg(long)]
    execute: bool,

    /// The findings to test at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,

    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    Confinement::require().map_err(mirfuzz_llvm::Error::from)?;
    let harness = toolchain.harness(options.against.as_deref())?;
    let sink = options.store.existing()?;
    store::date_build(&sink, &harness.llvm)?;
    let mut chosen = Vec::new();
    for id in &options.findings {
        let finding = sink.detail(id)?.finding;
        if finding.state == State::Duplicate {
            bail!("{id} is a duplicate, and is retested with its original");
        }
        chosen.push(finding.id);
    }
    let mut findings = sink.findings()?;
    findings.retain(|finding| match chosen[..] {
        [] => finding.state != State::Ignored,
        _ => chosen.contains(&finding.id),
    });

    let retester = Retester {
        cx: harness.context(),
        execute: options.execute,
    };
    toolchain::work_on(options.jobs)?;
    let results = findings.par_iter().with_max_len(1).map(|finding| {
        let result = retest(retester, &sink, finding)?;
        if !options.json {
            output::print(as_text(&result))?;
        }
        Ok(result)
    });
    let mut results = results.collect::<Result<Vec<_>>>()?;
    results.sort_by_key(|result| &result.finding.id);
    if options.json {
        let findings: Vec<_> = results.iter().map(as_json).collect();
        output::print_json(json!({"build": harness.llvm.build(), "findings": findings}))?;
    }
    let changed = |to_open| {
        results
            .iter()
            .filter(|result| result.changed_to_open() == Some(to_open))
            .count()
    };
    let (version, total) = (&harness.llvm.build().version, results.len());
    say!(
        "LLVM {version}: {total} retested, {} fixed, {} reopened",
        changed(false),
        changed(true)
    );
    Ok(Status::Clean)
}

fn as_text(result: &Retested) -> String {
    let Finding {
        id, pass, title, ..
    } = result.finding;
    let outcome = result.outcome.map_or("not tested", RetestOutcome::name);
    let change = match result.changed_to_open() {
        Some(true) => " (reopened)",
        Some(false) => " (now fixed)",
        None if result.order_unknown => {
            " (unchanged: set MIRFUZZ_LLVM_COMMITTED to order the builds)"
        }
        None => "",
    };
    let skipped = result
        .skipped
        .iter()
        .map(|reason| format!("    skipped a reproducer: {reason}"));
    let lines =
        std::iter::once(format!("{id}  {outcome:16}  {pass}: {title}{change}")).chain(skipped);
    lines
        .map(|line| line.replace(char::is_control, " ") + "\n")
        .collect()
}

fn as_json(result: &Retested) -> serde_json::Value {
    let Finding {
        id,
        pass,
        title,
        state,
        ..
    } = result.finding;
    json!({
        "id": id, "pass": pass, "title": title, "outcome": result.outcome,
        "state": result.state, "previous_state": state, "skipped": result.skipped,
    })
}
