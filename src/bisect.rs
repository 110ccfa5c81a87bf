//! `mirfuzz bisect`: which builds have a failure.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use mirfuzz_cases::InputFile;
use mirfuzz_finding::Oracle;
use mirfuzz_harness::Harness;
use mirfuzz_llvm::Llvm;
use mirfuzz_service::{Retested, Sink, StoredReproducer};
use mirfuzz_triage::Retester;
use mirfuzz_triage::bisect::{self, Answer, Probe};
use serde_json::json;

use crate::output::{self, Status, say};
use crate::stored_text::table;
use crate::subject::Subject;
use crate::{store, toolchain};

const EXAMPLES: &str = "\
Examples:
  mirfuzz bisect 6b3b --builds llc-19,llc-22,build/bin/llc
  git bisect run sh -c 'ninja -C build llc || exit 125; mirfuzz bisect bug.mir --step --llc build/bin/llc'";

/// Tell which builds have a failure. For a finding, the results are stored
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    #[command(flatten)]
    subject: Subject,

    /// Each llc to try, in this order
    #[arg(
        long,
        value_name = "LLC",
        value_delimiter = ',',
        required_unless_present = "step"
    )]
    builds: Vec<PathBuf>,

    /// For `git bisect run`: exit with 0 if --llc passes, 1 if it fails, and 125 if it cannot tell
    #[arg(long, conflicts_with_all = ["builds", "json"])]
    step: bool,

    /// For a file [default: the one that it names, or else verifier]
    #[arg(long, value_parser = toolchain::oracle())]
    oracle: Option<Oracle>,

    /// Also run the code of the execution oracle's stored reproducers
    #[arg(long)]
    execute: bool,

    /// Print the results as JSON
    #[arg(long)]
    json: bool,

    /// For a file: llc's options [default: those of its first RUN: line]
    #[arg(last = true, value_name = "LLC_ARGS")]
    llc_args: Vec<String>,
}

enum Loaded {
    File(InputFile),
    Finding {
        sink: Sink,
        id: String,
        reproducers: Vec<StoredReproducer>,
    },
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    if !options.step {
        return compare(options, toolchain);
    }
    // To git, the status of an error would say that the commit is bad.
    Ok(
        step(options, toolchain).unwrap_or_else(|error| match output::report(&error) {
            Status::Trouble => Status::Untestable,
            status => status,
        }),
    )
}

fn step(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let harness = toolchain.harness(None)?;
    let subject = options.load(&harness)?;
    let probe = options.probe(&subject, &harness)?;
    if let Loaded::Finding { sink, id, .. } = &subject {
        store::date_build(sink, &harness.llvm)?;
        record(sink, id, &harness.llvm, &probe)?;
    }
    output::print(table([row(harness.llvm.llc(), &harness, &probe)]))?;
    Ok(match probe.answer {
        Answer::Passes => Status::Clean,
        Answer::Fails | Answer::Flaky => Status::Found,
        _ => Status::Untestable,
    })
}

fn compare(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let harnesses = toolchain.each_of(&options.builds)?;
    let subject = options.load(&harnesses[0])?;
    let probes = harnesses
        .iter()
        .map(|harness| options.probe(&subject, harness));
    let probes = probes.collect::<Result<Vec<_>>>()?;
    if let Loaded::Finding { sink, id, .. } = &subject {
        // Failures come first, or a build in between would fix the finding for a moment.
        let mut results = Vec::from_iter(harnesses.iter().zip(&probes));
        results.sort_by_key(|(_, probe)| probe.answer);
        for (Harness { llvm, .. }, probe) in results {
            if let Some(committed) = llvm.committed() {
                sink.date_build(llvm.build(), committed)?;
            }
            record(sink, id, llvm, probe)?;
        }
    }
    let results = options.builds.iter().zip(&harnesses).zip(&probes);
    if options.json {
        let builds = Vec::from_iter(results.map(|((llc, harness), probe)| {
            json!({
                "llc": llc.to_string_lossy(), "build": harness.llvm.build(),
                "result": probe.answer, "notes": probe.notes,
            })
        }));
        output::print_json(json!({ "builds": builds }))?;
    } else {
        output::print(table(
            results.map(|((llc, harness), probe)| row(llc, harness, probe)),
        ))?;
    }
    Ok(Status::Clean)
}

fn record(sink: &Sink, id: &str, llvm: &Llvm, probe: &Probe) -> Result<()> {
    let Retested { before, after, .. } =
        sink.record_retest(id, llvm.build(), probe.outcomes.clone())?;
    let (change, result) = if after.is_open() {
        ("is reopened", "fails")
    } else {
        ("is now fixed", "passes")
    };
    if before != after {
        say!(
            "{id} was {before}, and {change}, since it {result} on {}",
            llvm.llc().display()
        );
    }
    Ok(())
}

fn row(llc: &Path, harness: &Harness, probe: &Probe) -> [String; 4] {
    [
        llc.display().to_string(),
        harness.llvm.build().version.clone(),
        json!(probe.answer).as_str().unwrap_or_default().to_owned(),
        probe.notes.join("; "),
    ]
}

impl Options {
    fn load(&self, harness: &Harness) -> Result<Loaded> {
        let Some(id) = self.subject.id() else {
            let source =
                InputFile::read_for(&harness.llvm, self.subject.subject.as_ref(), &self.llc_args)?;
            return Ok(Loaded::File(source));
        };
        ensure!(
            self.oracle.is_none() && self.llc_args.is_empty(),
            "a finding has its own oracle and options: to change them, use the file from `mirfuzz repro`"
        );
        let sink = self.subject.store.for_triage()?;
        let finding = sink.detail(id)?.finding;
        let id = finding.duplicate_of.unwrap_or(finding.id);
        let mut reproducers = sink.reproducers(&id)?;
        let target = self.subject.target.as_ref();
        reproducers.retain(|one| target.is_none_or(|only| one.target == *only));
        let wanted = target.map(|target| format!(" for {target}"));
        ensure!(
            !reproducers.is_empty(),
            "finding {id} has no reproducer{}",
            wanted.unwrap_or_default()
        );
        Ok(Loaded::Finding {
            sink,
            id,
            reproducers,
        })
    }

    fn probe(&self, subject: &Loaded, harness: &Harness) -> Result<Probe> {
        Ok(match subject {
            Loaded::File(source) => {
                bisect::file(harness.context(), source, &self.llc_args, self.oracle)?
            }
            Loaded::Finding { reproducers, .. } => {
                let execute = self.execute;
                bisect::finding(
                    Retester {
                        cx: harness.context(),
                        execute,
                    },
                    reproducers,
                )?
            }
        })
    }
}
