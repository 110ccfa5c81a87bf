//! `mirfuzz lift`: IR that fails as some MIR does.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use mirfuzz_cases::InputFile;
use mirfuzz_finding::script;
use mirfuzz_harness::Harness;
use mirfuzz_llvm::{Language, interrupt};
use mirfuzz_oracle::Batch;
use mirfuzz_oracle::property;
use mirfuzz_service::StoredReproducer;
use mirfuzz_triage::Budget;

use crate::output::{Status, say};
use crate::output_file::OutputFile;
use crate::subject::Subject;
use crate::{reduce, toolchain};

/// For trying the `RUN:` lines of what was found in time.
const GRACE: Duration = Duration::from_secs(2);

const EXAMPLES: &str = "\
Examples:
  mirfuzz lift crash.mir -o bug.ll
  mirfuzz lift 3f2a -o bug.ll       and the finding then leads with it

Exit status: 0 it wrote IR with the same failure, 1 it found none.";

/// Find IR that fails in plain llc as some MIR does, and reduce it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    #[command(flatten)]
    subject: Subject,

    /// The file of IR
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,

    /// Stop after this long, with the best so far
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    time: Option<std::time::Duration>,

    #[command(flatten)]
    against: toolchain::Against,

    /// llc's options [default: those of the file's first RUN: line]
    #[arg(last = true, value_name = "LLC_ARGS")]
    llc_args: Vec<String>,
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    let after = |time| Instant::now().checked_add(time);
    let end = options
        .time
        .and_then(|time| after(time.saturating_add(GRACE)));
    end.inspect(|&end| interrupt::everywhere_at(end));
    match lift(options, toolchain, options.time.and_then(after)) {
        Err(_) if end.is_some_and(|end| Instant::now() >= end) => {
            say!("the time is up; {} is left alone", options.output.display());
            Ok(Status::Found)
        }
        status => status,
    }
}

fn lift(
    options: &Options,
    toolchain: &toolchain::Options,
    deadline: Option<Instant>,
) -> Result<Status> {
    let output = OutputFile::new(&options.output, &[&options.subject.subject])?;
    let harness = toolchain.comparing(&options.against)?;
    let (source, file) = options.subject.read(&harness, &options.llc_args)?;
    let (file, failure) = reduce::failure_of(&harness, &source, &[file], source.oracle())?;
    let signature = &failure.signature;
    ensure!(
        property(signature.oracle)?.shows_in_ir(),
        "{} fails the `{}` oracle, whose reproducers need MIR",
        source.name,
        signature.oracle
    );
    say!("lifting {signature}");
    let mut files = vec![file.clone()];
    let stored = options
        .subject
        .id()
        .map(|id| options.subject.smallest(id))
        .transpose()?;
    if let Some(smallest) = &stored {
        files.extend(others(&harness, &options.subject, smallest)?);
    } else if let Some(ir) = script::source_of(&source.text) {
        files.insert(0, Batch::file(file.args, Language::Ir, ir));
    } else if file.language == Language::Mir {
        let jobs = toolchain::jobs(None);
        let reduced = mirfuzz_triage::reduce(
            harness.context(),
            &file,
            &failure,
            Budget { jobs, deadline },
            None,
        )?;
        let smaller = reduced.first().map(|first| &*first.text);
        files.splice(
            ..0,
            smaller.map(|text| Batch::file(file.args, Language::Mir, text)),
        );
    }
    let Some(lifted) = mirfuzz_triage::lift(harness.maker(), &files, signature, deadline)? else {
        say!(
            "no IR that was tried fails in this way; {} is left alone",
            options.output.display()
        );
        return Ok(Status::Found);
    };
    output.write(&lifted.text)?;
    say!(
        "{}: {} instructions",
        options.output.display(),
        lifted.instructions
    );
    if let Some(StoredReproducer {
        finding, target, ..
    }) = &stored
    {
        let sink = options.subject.store.for_triage()?;
        sink.add_reproducer(finding, target, harness.llvm.build(), lifted)?;
    }
    Ok(Status::Clean)
}

/// A finding's other reproducers for the same target, which have more of their context.
fn others(harness: &Harness, subject: &Subject, smallest: &StoredReproducer) -> Result<Vec<Batch>> {
    let all = subject.store.for_triage()?.reproducers(&smallest.finding)?;
    let is_other = |one: &&StoredReproducer| one.target == smallest.target && one.id != smallest.id;
    let admit = |one: &StoredReproducer| {
        InputFile::new(one.id.clone(), &one.text)
            .as_strangers(harness.context())
            .ok()
    };
    Ok(all.iter().filter(is_other).filter_map(admit).collect())
}
