//! `mirfuzz retest`: every stored reproducer, on another LLVM.
//!
//! A reproducer may be anyone's upload, so its `RUN:` lines are never run. The options of the first
//! are checked against the allow-list, and the oracle does the rest.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use anyhow::{Result, bail};
use mirfuzz_finding::Oracle;
use mirfuzz_harness::{Batch, Harness, Verdict};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_service::{AllowedArguments, Finding, Outcome, Sink, State, StoredReproducer};
use serde_json::json;

use crate::output::{self, Status};
use crate::{store, toolchain};

/// A reproducer is flaky if only some of this many runs fail.
const RUNS: usize = 3;

const EXAMPLES: &str = "\
Examples:
  mirfuzz retest --llc build/bin/llc
  mirfuzz retest --llc llc-19 --server https://fuzz.example.org";

/// Run the stored reproducers on an LLVM, and record which still fail
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// The ids of the findings [default: all that are open or fixed]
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
    let harness = toolchain.harness(options.against.as_deref())?;
    let sink = options.store.existing()?;
    store::date_build(&sink, &harness.llvm)?;
    let mut findings = sink.findings()?;
    if let Some(id) = options
        .findings
        .iter()
        .find(|id| findings.iter().all(|finding| finding.id != **id))
    {
        bail!("there is no finding {id}, or it is a duplicate");
    }
    findings.retain(|finding| match options.findings[..] {
        [] => finding.state != State::Ignored,
        _ => options.findings.contains(&finding.id),
    });

    let jobs = options
        .jobs
        .or(thread::available_parallelism().ok())
        .map_or(1, NonZero::get);
    let results =
        Retester::new(&harness, &sink, options.execute)?.all(&findings, jobs, |result| {
            if !options.json {
                output::print(result.as_text())?;
            }
            Ok(())
        })?;
    if options.json {
        let findings: Vec<_> = results.iter().map(Retested::as_json).collect();
        output::print(format_args!(
            "{:#}\n",
            json!({"build": harness.llvm.build(), "findings": findings})
        ))?;
    }
    let changed = |to_open| {
        results
            .iter()
            .filter(|result| result.changed_to_open() == Some(to_open))
            .count()
    };
    let (version, total) = (&harness.llvm.build().version, results.len());
    eprintln!(
        "LLVM {version}: {total} retested, {} fixed, {} reopened",
        changed(false),
        changed(true)
    );
    Ok(Status::Clean)
}

pub(crate) struct Retester<'a> {
    harness: &'a Harness,
    sink: &'a Sink,
    allowed: AllowedArguments,
    execute: bool,
}

pub(crate) struct Retested<'a> {
    pub(crate) finding: &'a Finding,
    /// The worst of its reproducers', if any could be tested.
    pub(crate) outcome: Option<Outcome>,
    pub(crate) state: State,
    /// Why each of the others could not.
    pub(crate) skipped: Vec<String>,
}

/// An outcome, or the reason that there is none.
type Trial = std::result::Result<Outcome, String>;

impl<'a> Retester<'a> {
    pub(crate) fn new(harness: &'a Harness, sink: &'a Sink, execute: bool) -> Result<Self> {
        let allowed = AllowedArguments::of(harness.llvm.llc())?;
        Ok(Retester {
            harness,
            sink,
            allowed,
            execute,
        })
    }

    /// Each result is recorded, and given to `report`, as soon as it is known.
    pub(crate) fn all<'f>(
        &self,
        findings: &'f [Finding],
        jobs: usize,
        report: impl Fn(&Retested) -> Result<()> + Sync,
    ) -> Result<Vec<Retested<'f>>> {
        let next = AtomicUsize::new(0);
        let work = || -> Result<Vec<Retested>> {
            let taken = std::iter::from_fn(|| findings.get(next.fetch_add(1, Ordering::Relaxed)));
            taken
                .map(|finding| {
                    self.finding(finding)
                        .and_then(|result| report(&result).map(|()| result))
                })
                .collect()
        };
        let mut results = Vec::new();
        thread::scope(|scope| -> Result<()> {
            let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
            for worker in workers {
                results.extend(
                    worker
                        .join()
                        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                );
            }
            Ok(())
        })?;
        results.sort_by_key(|result| &result.finding.id);
        Ok(results)
    }

    fn finding<'f>(&self, finding: &'f Finding) -> Result<Retested<'f>> {
        let (mut outcomes, mut skipped) = (BTreeMap::new(), Vec::new());
        for reproducer in self.sink.reproducers(&finding.id)? {
            match self.reproducer(finding.oracle, &reproducer)? {
                Ok(outcome) => drop(outcomes.insert(reproducer.id, outcome)),
                Err(reason) => skipped.push(reason),
            }
        }
        skipped.dedup();
        let outcome = outcomes.values().min().copied();
        let state = self
            .sink
            .record_retest(&finding.id, self.harness.llvm.build(), outcomes)?
            .after;
        Ok(Retested {
            finding,
            outcome,
            state,
            skipped,
        })
    }

    /// Any failure under the oracle counts, whatever its signature: another release may word it
    /// otherwise, and a build with assertions may notice it sooner.
    fn reproducer(&self, oracle: Oracle, reproducer: &StoredReproducer) -> Result<Trial> {
        let batch = match self.batch(oracle, &reproducer.text) {
            Ok(batch) => batch,
            Err(reason) => return Ok(Err(reason.to_string())),
        };
        if let Some(reason) = self.harness.gate(&batch)?.into_iter().flatten().next() {
            return Ok(rejected(reason));
        }
        let mut failures = 0;
        for _ in 0..RUNS {
            match self.harness.check_one(oracle, &batch)? {
                Verdict::Failed(_) => failures += 1,
                Verdict::Passed => {}
                Verdict::Invalid(reason) => return Ok(rejected(reason)),
                Verdict::Skipped(reason) => return Ok(Err(reason)),
            }
        }
        Ok(Ok(match failures {
            0 => Outcome::Passes,
            RUNS => Outcome::Fails,
            _ => Outcome::Flaky,
        }))
    }

    fn batch(&self, oracle: Oracle, text: &str) -> Result<Batch> {
        if oracle == Oracle::Execution && !self.execute {
            bail!("stored code is run only with --execute");
        }
        self.harness.require(oracle)?;
        let Some(args) = Args::from_run_line(text) else {
            bail!("it has no RUN: line with llc in it");
        };
        self.allowed.check(&args)?;
        let is_mir = text.lines().any(|line| line.starts_with("---"));
        let language = if is_mir { Language::Mir } else { Language::Ir };
        Ok(Batch::file(
            args,
            language,
            text.trim_start_matches('\u{feff}').replace("\r\n", "\n"),
        ))
    }
}

/// An LLVM that was built without the target says nothing about the file.
fn rejected(reason: String) -> Trial {
    let lacks_target = [
        "unable to get target",
        "No available targets",
        "invalid target",
    ];
    match lacks_target.iter().any(|text| reason.contains(text)) {
        true => Err("this LLVM lacks its target".to_owned()),
        false => Ok(Outcome::NoLongerParses),
    }
}

impl Retested<'_> {
    /// True if it was reopened, and false if it was fixed.
    pub(crate) fn changed_to_open(&self) -> Option<bool> {
        Some(self.state.is_open()).filter(|open| *open != self.finding.state.is_open())
    }

    fn as_text(&self) -> String {
        let Finding {
            id, pass, title, ..
        } = self.finding;
        let outcome = self.outcome.map_or("not tested", Outcome::name);
        let change = match self.changed_to_open() {
            Some(true) => " (reopened)",
            Some(false) => " (now fixed)",
            None => "",
        };
        let skipped = self
            .skipped
            .iter()
            .map(|reason| format!("    skipped a reproducer: {reason}"));
        let lines =
            std::iter::once(format!("{id}  {outcome:16}  {pass}: {title}{change}")).chain(skipped);
        lines
            .map(|line| line.replace(char::is_control, " ") + "\n")
            .collect()
    }

    fn as_json(&self) -> serde_json::Value {
        let Finding {
            id,
            pass,
            title,
            state,
            ..
        } = self.finding;
        json!({
            "id": id, "pass": pass, "title": title, "outcome": self.outcome,
            "state": self.state, "previous_state": state, "skipped": self.skipped,
        })
    }
}
