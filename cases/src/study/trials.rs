//! Takes out of a vocabulary what LLVM cannot resume from MIR.

use std::collections::HashSet;

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dialect, ExtraIdioms, Generated, Vocabulary};
use mirfuzz_llvm::{Boundary, DependsOn};
use mirfuzz_oracle::{
    Batch, Context, Halt, Unit,
    runner::{self, Want},
};
use mirfuzz_verifier::{Origin, Verifier};

use super::availability::unavailable;
use super::selection::is_refusal;
use super::{Loss, Study, counted, entry, one_of_each};
use crate::Error;

/// Each failure has `llc` read the rest again.
const TRIALS_AT_ONCE: usize = 96;
/// Starts the reason for a function that does not load, and for one on which LLVM fails.
const UNREADABLE: &str = "it does not load: ";
const CRASH: &str = "it crashes ";
const UNAVAILABLE: &str = "the subtarget lacks one of its instructions";

/// `file` gives the IR of a probe, under the command that selects it.
pub(super) fn hold(
    cx: Context<'_>,
    vocabulary: &mut Vocabulary,
    file: impl Fn(&str) -> Option<Batch>,
    study: &mut Study,
) -> Result<(), Error> {
    let dialect = vocabulary.dialect();
    let args = cx.flags(dialect)?;
    // Each idiom is tried in a shell, so those come first.
    for trials in [Vocabulary::shell_trials, Vocabulary::trials] {
        let (total, text) = (
            vocabulary.idiom_count(),
            failures(cx, dialect, trials(vocabulary))?,
        );
        let failed = Vec::from_iter(text.lines().filter_map(|line| line.split_once(' ')));
        let lost = counted(failed.iter().map(|&(_, reason)| reason));
        study
            .losses
            .extend(lost.map(|(count, example)| Loss::Unresumed {
                count,
                total,
                example,
            }));
        let names: HashSet<&str> = failed.iter().map(|&(name, _)| name).collect();
        // Either is a finding only if it shows on LLVM's own way from the probe.
        let (unread, mut failing): (Vec<_>, Vec<_>) = failed
            .into_iter()
            .partition(|(_, why)| why.starts_with(UNREADABLE));
        let reloaded = one_of_each(unread).filter_map(&file);
        study
            .early_failures
            .extend(reloaded.map(|file| (Oracle::Roundtrip, file)));
        failing.retain(|(_, why)| why.starts_with(CRASH));
        let compiled = one_of_each(failing).filter_map(&file);
        let compiled = compiled.map(|file| file.with_args(args.verifying()));
        study
            .early_failures
            .extend(compiled.map(|file| (Oracle::Verifier, file)));
        vocabulary.forget(&names).map_err(Error::unusable(&args))?;
    }
    Ok(())
}

/// A line for each trial that fails, with its name and the reason.
fn failures(
    cx: Context<'_>,
    dialect: Dialect,
    mut trials: Vec<Generated>,
) -> Result<String, Error> {
    let build = &cx.llvm.build().id;
    let first = kept_failures(cx, DependsOn::Selection, dialect, &trials)?;
    if first.build == *build {
        return Ok(first.lines);
    }
    // They failed on a build that selects alike, perhaps in a pass that has been fixed since.
    let names = first
        .lines
        .lines()
        .filter_map(|line| line.split(' ').next());
    let names = HashSet::<_>::from_iter(names);
    trials.retain(|trial| names.contains(&*trial.function.name));
    Ok(kept_failures(cx, DependsOn::Build, dialect, &trials)?.lines)
}

struct Failures {
    /// The id of the build that ran the trials.
    build: String,
    lines: String,
}

fn kept_failures(
    cx: Context<'_>,
    depends_on: DependsOn,
    dialect: Dialect,
    trials: &[Generated],
) -> Result<Failures, Error> {
    let args = cx
        .flags(dialect)?
        .starting(Boundary::After(entry(cx, dialect)?));
    let units = trials
        .iter()
        .map(|trial| Unit::of(&trial.function, &*trial.ir));
    let (args, want) = match dialect.extra_idioms() {
        ExtraIdioms::Intrinsics(_) => (args.verifying(), Want::Outputs),
        _ => (args.verifying().with("-filetype=null"), Want::Verdicts),
    };
    let all = Batch::new(args, Some(dialect.prelude().into()), units.collect());
    let key = [all.args.to_string(), all.text()];
    let make = || {
        let lines = run(cx, &all, want, trials)?;
        Ok::<_, Error>(format!("{}\n{lines}", cx.llvm.build().id).into_bytes())
    };
    let kept = cx
        .llvm
        .cached_in(depends_on, "failed-trials", &[&key[0], &key[1]], make)?;
    let kept = String::from_utf8_lossy(&kept);
    let (build, lines) = kept.split_once('\n').unwrap_or_default();
    Ok(Failures {
        build: build.to_owned(),
        lines: lines.to_owned(),
    })
}

fn run(cx: Context<'_>, all: &Batch, want: Want, trials: &[Generated]) -> Result<String, Error> {
    let (tables, mut text) = (cx.llvm.describe(&all.args)?, String::new());
    for units in all.units.chunks(TRIALS_AT_ONCE) {
        let runs = runner::run(cx, &all.with_units(units.to_vec()), want)?;
        if want == Want::Outputs {
            let printed = runs.iter().map(|run| run.as_deref().unwrap_or_default());
            for index in unavailable(cx, &all.args, &Vec::from_iter(printed))? {
                text += &format!("{} {UNAVAILABLE}\n", units[index].name);
            }
        }
        for (unit, halt) in units
            .iter()
            .zip(runs)
            .filter_map(|(unit, run)| Some((unit, run.err()?)))
        {
            text += &format!("{} {}\n", unit.name, reason(halt).replace('\n', " "));
        }
    }
    // A release build does not check these rules, and breaks on them without a word.
    for Generated { function, .. } in trials {
        let errors = Verifier::default().strict(true).function(function, &tables);
        if let Some(error) = errors.iter().find(|error| error.origin == Origin::Strict) {
            text += &format!("{} {}\n", function.name, error.message);
        }
    }
    Ok(text)
}

pub(super) fn reason(halt: Halt) -> String {
    match halt {
        Halt::Invalid(reason) => {
            // Its place in a batch means nothing, and would tell equal reasons apart.
            let message = reason
                .split_once("<stdin>:")
                .and_then(|(_, rest)| rest.split_once(": "));
            format!(
                "{UNREADABLE}{}",
                message.map_or(&*reason, |(_, message)| message)
            )
        }
        Halt::Refused(reason) => reason,
        Halt::Failed(failure, _) if is_refusal(&failure) => failure.signature.title,
        Halt::Failed(failure, _) => format!(
            "{CRASH}{}: {}",
            failure.signature.pass, failure.signature.title
        ),
        Halt::Unjudged => String::new(),
    }
}
