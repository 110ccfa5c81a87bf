//! `mirfuzz check`: the oracles on files.

mod file;
mod folder;

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::Result;
use mirfuzz_cases::{Command, InputFile};
use mirfuzz_finding::Oracle;
use mirfuzz_harness::{Harness, Known};
use mirfuzz_oracle as oracle;
use mirfuzz_triage::{Extent, Inspection, OracleResult, Watcher};

use crate::output::Status;
use crate::{known, toolchain};

const EXAMPLES: &str = "\
Examples:
  mirfuzz check test.mir
  mirfuzz check test.mir --oracle debug -- -mtriple=aarch64 -run-pass=machine-cp
  mirfuzz check test.mir --oracle version --against llc-19
  mirfuzz check llvm/test/CodeGen/SystemZ --known known.txt";

/// Run the oracles on MIR, IR or bitcode
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// Files, folders of .mir and .ll tests, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,

    /// [default: the one that a reproducer names, or else all]
    #[arg(long = "oracle", value_name = "ORACLE", value_delimiter = ',', value_parser = toolchain::oracle())]
    oracles: Vec<Oracle>,

    /// Check under each RUN: line, and not only the first
    #[arg(long, conflicts_with = "llc_args")]
    all_run_lines: bool,

    #[command(flatten)]
    against: toolchain::Against,

    #[command(flatten)]
    known: known::Options,

    /// How many files, or parts of a large one, are checked at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,

    /// Print the results as JSON
    #[arg(long)]
    json: bool,

    /// llc's options [default: those of the file's first RUN: line]
    #[arg(last = true, value_name = "LLC_ARGS")]
    llc_args: Vec<String>,
}

struct Checker<'a> {
    options: &'a Options,
    harness: &'a Harness,
    known: Option<&'a Known>,
}

/// A failure that changes no code is only a note, unless its oracle was asked for.
struct Noting<'a, W> {
    wants_notes: bool,
    watcher: &'a mut W,
}

impl<W: Watcher> Watcher for Noting<'_, W> {
    fn begun(&mut self, oracle: Oracle) {
        self.watcher.begun(oracle);
    }

    fn judged(&mut self, result: &mut OracleResult) -> Result<(), mirfuzz_triage::Error> {
        if self.wants_notes {
            result.set_note_aside()?;
        }
        self.watcher.judged(result)
    }
}

/// One command of one file.
struct Checked {
    name: String,
    command: Command,
    target: String,
    inspection: Inspection,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let known = options.known.read()?;
    let harness = &toolchain.comparing(&options.against)?;
    options
        .oracles
        .iter()
        .try_for_each(|&oracle| oracle::require(harness.context(), oracle))?;
    toolchain::work_on(options.jobs)?;
    let checker = Checker {
        options,
        harness,
        known: known.as_ref(),
    };
    let (checked, has_trouble) = match options.only_file() {
        Some(only) => file::check(&checker, only)?,
        None => folder::check(&checker, &options.paths)?,
    };

    let failures = checked.iter().flat_map(|one| {
        one.inspection
            .failures()
            .map(|failure| (&failure.signature, &*one.target))
    });
    let seen = Vec::from_iter(failures);
    let tested = BTreeSet::from_iter(checked.iter().map(|one| &*one.target));
    let has_news = match known {
        Some(known) => options
            .known
            .settle(&known, &seen, &tested, "no longer fails here")?,
        None => !seen.is_empty(),
    };
    Ok(match (has_news, has_trouble) {
        (true, _) => Status::Found,
        (false, true) => Status::Trouble,
        (false, false) => Status::Clean,
    })
}

impl Options {
    fn only_file(&self) -> Option<&Path> {
        match &self.paths[..] {
            [only] if !only.is_dir() => Some(only),
            _ => None,
        }
    }
}

impl Checker<'_> {
    fn read(&self, path: &Path) -> Result<InputFile> {
        Ok(InputFile::read_for(
            &self.harness.llvm,
            path,
            &self.options.llc_args,
        )?)
    }

    /// The commands to check, and how many others there are.
    fn commands(&self, source: &InputFile) -> Result<(Vec<Command>, usize)> {
        let mut commands = source.commands(&self.harness.llvm, &self.options.llc_args)?;
        // The later lines of a reproducer are steps of one check.
        let is_reproducer = source.oracle().is_some();
        if is_reproducer {
            commands.truncate(1);
        }
        let later = commands
            .iter()
            .filter(|command| command.line > 0 && !self.options.all_run_lines);
        let others = BTreeSet::from_iter(later.map(|command| command.line)).len();
        commands.retain(|command| command.line == 0 || self.options.all_run_lines);
        Ok((source.checkable(self.harness.context(), commands)?, others))
    }

    fn command(
        &self,
        source: &InputFile,
        command: Command,
        watcher: &mut impl Watcher,
    ) -> Result<Checked> {
        let mut named = self.options.oracles.clone();
        if named.is_empty() && self.harness.against.is_none() {
            named.extend(source.oracle());
            named
                .iter()
                .try_for_each(|&oracle| oracle::require(self.harness.context(), oracle))?;
        }
        let cx = self.harness.context();
        let oracles = if named.is_empty() {
            &oracle::available(cx)
        } else {
            &named
        };
        let watcher = &mut Noting {
            wants_notes: named.is_empty(),
            watcher,
        };
        let inspection = Inspection::watched(cx, &command.file, oracles, Extent::Whole, watcher)?
            .map_err(|reason| source.invalid(&reason))?;
        let target = command.file.target();
        Ok(Checked {
            name: source.name.clone(),
            command,
            target,
            inspection,
        })
    }

    fn knows(&self, failure: &mirfuzz_finding::Failure, target: &str) -> bool {
        self.known
            .is_some_and(|known| known.has(&failure.signature, target))
    }
}
