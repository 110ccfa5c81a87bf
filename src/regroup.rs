//! `mirfuzz regroup`: today's signatures, `RUN:` lines and causes for what is stored.

use std::num::NonZero;
use std::path::PathBuf;

use anyhow::Result;
use mirfuzz_harness::Harness;
use mirfuzz_service::{Database, Filter, Sink};
use mirfuzz_triage::Retester;
use mirfuzz_triage::{causes, is_outdated};
use rayon::prelude::*;

use crate::output::{self, Status, say};
use crate::stored_text::line;
use crate::{store, toolchain};

const EXAMPLES: &str = "\
Examples:
  mirfuzz regroup --dry-run
  mirfuzz regroup --causes --builds llc-19,asserts/bin/llc";

/// Read the stored logs again, and renew the RUN: lines of an earlier release
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    #[command(flatten)]
    file: store::File,

    /// Also run the reproducers, and join the findings that have one cause
    #[arg(long)]
    causes: bool,

    /// More builds, on which one finding's file may fail as another finding does
    #[arg(long, value_name = "LLC", value_delimiter = ',', requires = "causes")]
    builds: Vec<PathBuf>,

    /// Also renew the execution oracle's reproducers, which runs their code
    #[arg(long)]
    execute: bool,

    /// The files to run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,

    /// Only print what would change
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    toolchain::work_on(options.jobs)?;
    let database = options.file.existing()?;
    let sink = Sink::open(&options.file.db)?;
    options.move_crashes(&database)?;
    options.renew(&database, &sink, toolchain)?;
    if options.causes {
        options.find_causes(&sink, toolchain)?;
    }
    Ok(Status::Clean)
}

fn say(text: String) -> Result<()> {
    Ok(output::print(line(&text) + "\n")?)
}

impl Options {
    fn move_crashes(&self, database: &Database) -> Result<()> {
        let moves = match self.dry_run {
            true => database.plan_regroup()?,
            false => database.regroup()?,
        };
        for moved in &moves {
            let (from, target, to) = (&moved.from, &moved.target, &moved.to);
            say(format!("{from} on {target} -> {}  {to}", to.id()))?;
        }
        if moves.is_empty() {
            say!("Every crash is where it belongs.");
        }
        Ok(())
    }

    fn renew(
        &self,
        database: &Database,
        sink: &Sink,
        toolchain: &toolchain::Options,
    ) -> Result<()> {
        let mut outdated = Vec::new();
        for finding in sink.findings()? {
            outdated.extend(
                sink.reproducers(&finding.id)?
                    .into_iter()
                    .filter(is_outdated),
            );
        }
        let total = outdated.len();
        if total == 0 {
            return Ok(());
        }
        if self.dry_run {
            say!("The RUN lines of {total} reproducers would be renewed.");
            return Ok(());
        }
        let harness = &match toolchain.harness(None) {
            Err(error) if toolchain.llc.is_none() => {
                say!("warning: {total} reproducers keep their old RUN lines: {error}");
                return Ok(());
            }
            harness => harness?,
        };
        let (execute, build) = (self.execute, harness.llvm.build());
        let renewed = outdated.par_iter().with_max_len(1).map(|stored| {
            let renewed = Retester {
                cx: harness.context(),
                execute,
            }
            .renewed(stored)?;
            match &renewed {
                Ok(text) => database.rewrite_reproducer(&stored.id, build, text)?,
                Err(reason) => {
                    let (finding, id) = (&stored.finding, &stored.id);
                    say!(
                        "{}",
                        line(&format!("{finding}: {id} stays as it is: {reason}"))
                    );
                }
            }
            anyhow::Ok(usize::from(renewed.is_ok()))
        });
        let (renewed, version) = (renewed.sum::<Result<usize>>()?, &build.version);
        say!("Renewed the RUN lines of {renewed} of {total} reproducers on LLVM {version}.");
        Ok(())
    }

    fn find_causes(&self, sink: &Sink, toolchain: &toolchain::Options) -> Result<()> {
        let (harness, others) = (toolchain.harness(None)?, toolchain.each_of(&self.builds)?);
        let (cx, others) = (
            harness.context(),
            Vec::from_iter(others.iter().map(Harness::context)),
        );
        for causes::Stray {
            finding,
            target,
            evidence,
            ..
        } in causes::strays(cx, sink)?
        {
            let part = match self.dry_run {
                true => "a finding of its own".to_owned(),
                false => sink.split(&finding, &target)?.id,
            };
            say(format!("{finding} on {target} -> {part}  {evidence}"))?;
        }
        for link in causes::links(cx, &others, sink)? {
            let [one, other] = &link.findings;
            let stays_apart = !self.dry_run
                && !sink
                    .join(&[one, other], &link.evidence)?
                    .kept_apart
                    .is_empty();
            let sign = if stays_apart {
                "was told apart from"
            } else {
                "="
            };
            say(format!("{one} {sign} {other}  {}", link.evidence))?;
        }
        let causes = sink.causes(&Filter::default())?;
        let findings: usize = causes.iter().map(|cause| cause.findings.len()).sum();
        say!("Causes: {}. Findings: {findings}.", causes.len());
        Ok(())
    }
}
