//! `mirfuzz reduce`: makes a failing file small.

mod destination;
pub(crate) mod ir;
mod progress;
mod script;
pub(crate) mod stored;

use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Result, bail};
use mirfuzz_cases::InputFile;
use mirfuzz_finding::script::{is_mir, with_source};
use mirfuzz_finding::{Failure, Form, Oracle};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::{Language, interrupt};
use mirfuzz_mir::Module;
use mirfuzz_oracle as oracle;
use mirfuzz_oracle::Batch;
use mirfuzz_triage::{Budget, Step};
use mirfuzz_triage::{Extent, Inspection};

use crate::output::{Located, Status};
use crate::{store, subject, toolchain};
use destination::Destination;
use progress::Meter;

const EXAMPLES: &str = "\
Examples:
  mirfuzz reduce crash.mir
  mirfuzz reduce crash.ll -o small.mir -- -mtriple=aarch64 -O2
  mirfuzz reduce crash.ll -o small.ll
    mirfuzz reduce big.mir --test interesting.sh
  mirfuzz reduce 3f2a              and the finding then has the results

OUT starts where FILE starts. Where the failure survives it, OUT.single-pass.mir holds the input of
the failing pass alone. An OUT that ends in .ll is IR. So is the result if OUT is not given,
and only IR shows the failure.";

/// How often the input must fail in the same way before a reduction is worth starting.
const TRIALS: usize = 3;

/// Reduce a failing .mir or .ll file, or a stored finding, to a small test
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// The file, - for standard input, or the id of a stored finding
    #[arg(value_name = "FILE|ID")]
    file: PathBuf,

    #[command(flatten)]
    store: store::Options,

    /// Where the result goes, or - for standard output [default: FILE.reduced.mir]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,

    /// A script for llvm-reduce or cvise, which exits with 0 while the file is interesting
    #[arg(long, value_name = "SCRIPT", conflicts_with_all = ["oracle", "against"])]
    test: Option<PathBuf>,

    /// An argument for the script, which comes before the file's path
    #[arg(
        long,
        value_name = "ARG",
        requires = "test",
        allow_hyphen_values = true
    )]
    test_arg: Vec<String>,

    /// [default: the one that a reproducer names, or else the first that fails]
    #[arg(long, value_parser = toolchain::oracle())]
    oracle: Option<Oracle>,

    #[command(flatten)]
    against: toolchain::Against,

    /// How many tests run at once. The result is the same [default: the number of cores, up to 4]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// llc's options [default: those of the file's first RUN: line]
    #[arg(last = true, value_name = "LLC_ARGS")]
    llc_args: Vec<String>,
}

impl Options {
    /// Tests past the first that succeeds are wasted, so more jobs than this gain little.
    const MOST_JOBS: NonZeroUsize = NonZeroUsize::new(4).unwrap();

    fn jobs(&self) -> NonZeroUsize {
        let cores = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        self.jobs.unwrap_or(cores.min(Self::MOST_JOBS))
    }
}

pub(crate) fn run(options: &Options, toolchain: &toolchain::Options) -> Result<Status> {
    if let Some(id) = options.file.to_str().and_then(subject::id) {
        return stored::run(id, options, toolchain);
    }
    // A script on MIR needs no llc.
    let harness = || toolchain.comparing(&options.against);
    let built = options.test.is_none().then(harness).transpose()?;
    let input = match &built {
        Some(harness) => InputFile::read_for(&harness.llvm, &options.file, &options.llc_args)?,
        None => InputFile::read(&options.file)?,
    };
    let extension = options.output.as_deref().and_then(|path| path.extension());
    let language = match extension.map(|extension| extension.to_ascii_lowercase()) {
        Some(named) if named == "ll" => Language::Ir,
        Some(named) if named == "mir" => Language::Mir,
        _ if options.test.is_some() || ir::is_program(&input) => input.language,
        _ => Language::Mir,
    };
    match (input.language, language) {
        (Language::Mir, Language::Ir) => bail!(
            "{} is MIR, so its result needs another name than .ll",
            input.name
        ),
        (Language::Ir, Language::Mir) if options.test.is_some() => {
            bail!("with --test, IR is reduced to IR: name the result .ll")
        }
        _ => {}
    }
    let mut destination = Destination::new(
        &options.file,
        options.test.as_deref(),
        options.output.as_deref(),
        language,
    )?;
    let mut meter = Meter::new();
    let reduced = match (&built, &options.test, language) {
        (Some(harness), _, Language::Mir) => {
            built_in(harness, &input, options, &mut destination, &mut meter)
        }

        (Some(harness), _, Language::Ir) => {
            ir::under_oracle(harness, &input, options, &mut destination)
        }
        (None, Some(test), Language::Ir) => {
            ir::under_script(&harness()?, test, &input, options, &mut destination)
        }
        (None, ..) => script::reduce(&input, options, toolchain, &mut destination, &mut meter),
    };
    meter.clear();
    destination.finish(&meter)?;
    reduced?;
    Ok(if interrupt::requested() {
        Status::Interrupted
    } else {
        Status::Clean
    })
}

fn parse(input: &InputFile) -> Result<Module> {
    let module = Module::parse(&input.text);
    module.map_err(|error| Located(error.render(&input.name, &input.text).trim_end().into()).into())
}

fn built_in(
    harness: &Harness,
    input: &InputFile,
    options: &Options,
    destination: &mut Destination,
    meter: &mut Meter,
) -> Result<()> {
    let mut commands = input.commands(&harness.llvm, &options.llc_args)?;
    // The later commands of a reproducer are steps of one check.
    commands.truncate(if input.oracle().is_some() {
        1
    } else {
        commands.partition_point(|command| command.line == 0)
    });
    let files = input
        .checkable(harness.context(), commands)?
        .into_iter()
        .map(|command| command.file);
    let (file, failure) = failure_of(harness, input, &Vec::from_iter(files), options.oracle)?;
    if input.language == Language::Mir {
        parse(input)?;
    }
    meter.say(format_args!("reducing {}", failure.signature));

    let budget = Budget {
        jobs: options.jobs(),
        deadline: None,
    };
    let mut saved = Ok(());
    let mut watch = |step: Step<'_>| {
        match step {
            Step::Tested(progress) => meter.show(progress),
            Step::Improved(best) => {
                if best.form == Form::SinglePass && !destination.has(best.form) {
                    meter.start_again("moved forward to the failing pass");
                }
                saved = destination.save(best.form, &best.text, best.instructions as usize);
            }
        }
        match saved {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    };
    let results =
        mirfuzz_triage::reduce(harness.context(), &file, &failure, budget, Some(&mut watch))?;
    saved?;
    let (mir, ir): (Vec<_>, Vec<_>) = results.iter().partition(|result| is_mir(&result.text));
    match (mir.first(), ir.first()) {
        (Some(mir), Some(ir)) => destination.save(
            mir.form,
            &with_source(&mir.text, &ir.text),
            mir.instructions as usize,
        ),
        (None, Some(ir))
            if options.output.as_deref().is_none_or(|path| {
                path.extension()
                    .is_none_or(|extension| !extension.eq_ignore_ascii_case("mir"))
            }) =>
        {
            *destination =
                Destination::new(&options.file, None, options.output.as_deref(), Language::Ir)?;
            destination.save(ir.form, &ir.text, ir.instructions as usize)
        }
        (None, _) if !interrupt::requested() => match input.language {
            Language::Ir => bail!(
                "{} fails only as IR, and not from its MIR: name the result .ll",
                input.name
            ),
            Language::Mir => bail!("{} is flaky: it has stopped failing", input.name),
        },
        _ => Ok(()),
    }
}

/// How the input fails under the first of its commands that does, and the prepared file that shows it.
pub(crate) fn failure_of(
    harness: &Harness,
    input: &InputFile,
    files: &[Batch],
    asked: Option<Oracle>,
) -> Result<(Batch, Failure)> {
    let cx = harness.context();
    let comparing = Some(Oracle::Version).filter(|&version| oracle::require(cx, version).is_ok());
    let oracles = match asked.or(comparing).or_else(|| input.oracle()) {
        Some(only) => oracle::require(cx, only).map(|()| vec![only])?,
        None => oracle::available(cx),
    };
    let mut complaint = String::new();
    for file in files {
        let inspection = Inspection::of(cx, file, &oracles, Extent::FirstFailure)?
            .map_err(|reason| input.invalid(&reason))?;
        if let Some((file, failure)) = inspection.first_failure() {
            repeats(harness, input, &file, &failure)?;
            return Ok((file, failure));
        }
        let excuse = inspection.results[0]
            .judgement
            .excuse()
            .map(|reason| format!(" ({reason})"));
        complaint = format!("`llc {}`{}", file.args, excuse.unwrap_or_default());
    }
    bail!(
        "{} does not fail under {complaint}: there is nothing to reduce",
        input.name
    )
}

fn repeats(harness: &Harness, input: &InputFile, file: &Batch, failure: &Failure) -> Result<()> {
    let first = &failure.signature;
    // These are slow to see again, and the reduction's own first run does that.
    let is_slow = mirfuzz_finding::Report::is_hang(&failure.log) || failure.comparison.is_some();
    for _ in (1..TRIALS).filter(|_| !is_slow) {
        let verdict = oracle::check(harness.context(), first.oracle, file)?;
        let then = match verdict.failure() {
            Some(again) if again.signature == *first => continue,
            Some(other) => format!("with `{}`", other.signature),
            None => "not at all".to_owned(),
        };
        bail!(
            "{} is flaky: it fails with `{first}`, and then {then}",
            input.name
        );
    }
    Ok(())
}
