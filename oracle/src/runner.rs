//! Runs a batch to its end, resuming after each function that stops `llc`.

use std::collections::HashMap;

use mirfuzz_finding::{Oracle, Report};
use mirfuzz_llvm::process::Finished;
use mirfuzz_llvm::{Fault, Language};

pub use crate::batch::documents;
use crate::judgement::{Halt, IN_FUNCTION};
use crate::{Batch, Context, Error, Judgement};

/// A run that meets the limit of time or of memory costs at least as much as this many failures.
pub const RUNAWAY_COST: usize = 30;

/// What `llc` printed for a unit, or why it did not.
pub type Run = Result<String, Halt>;

/// A judgement for each unit, and what has become of those that go on, by their indices.
pub type Survivors<T> = (Vec<Judgement>, Vec<(usize, T)>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Want {
    /// Outputs are left empty, which saves running again the functions before a failure.
    Verdicts,
    Outputs,
}

/// What each unit becomes.
pub fn outputs(cx: Context<'_>, batch: &Batch) -> Result<Vec<Run>, Error> {
    run(cx, batch, Want::Outputs)
}

pub fn output(cx: Context<'_>, one_unit: &Batch) -> Result<Run, Error> {
    Ok(outputs(cx, one_unit)?.pop().unwrap_or(Err(Halt::Unjudged)))
}

pub fn run(cx: Context<'_>, batch: &Batch, want: Want) -> Result<Vec<Run>, Error> {
    let mut runs: Vec<Run> = vec![Ok(String::new()); batch.units.len()];
    let mut groups: Vec<Vec<usize>> = vec![(0..batch.units.len()).collect()];
    let mut failures = 0;
    while let Some(group) = groups.pop() {
        if group.is_empty() || failures >= batch.most_failures {
            for index in group {
                runs[index] = Err(Halt::Unjudged);
            }
            continue;
        }
        let input = batch.text_of(group.iter().map(|&index| &batch.units[index]));
        let mut finished = cx.run(&batch.args, batch.language, &input)?;
        if group.len() == 1
            && Report::is_slow_to_verify(&Report::log(&finished.stderr, finished.ending))
        {
            finished = cx.patient().run(&batch.args, batch.language, &input)?;
        }
        if finished.succeeded() {
            if want == Want::Outputs {
                distribute(cx, &finished.stdout_text(), batch, &group, &mut runs)?;
            }
            continue;
        }
        let (log, report) = read(batch, &finished);
        let Some(culprit) = culprit(batch, &group, &report, &log) else {
            let (front, back) = group.split_at(group.len() / 2);
            groups.extend([back.to_vec(), front.to_vec()]);
            continue;
        };
        let (before, after) = (&group[..culprit], &group[culprit + 1..]);
        let is_runaway = matches!(&report, Report::Failed(failure) if failure.is_runaway());
        failures += if is_runaway { RUNAWAY_COST } else { 1 };
        // All functions are loaded before the first one is compiled.
        if let Report::Invalid(_) = report {
            groups.push([before, after].concat());
        } else {
            let size = group_size(group[culprit] + 1, failures);
            groups.extend(after.chunks(size).rev().map(<[usize]>::to_vec));
            groups.extend((want == Want::Outputs).then(|| before.to_vec()));
        }
        runs[group[culprit]] = Err(match report {
            Report::Invalid(reason) => Halt::Invalid(match unloadable(batch, &log) {
                Some(name) => format!("{reason}{IN_FUNCTION}{name})"),
                None => reason,
            }),
            Report::Refused(reason) => Halt::Refused(reason),
            Report::Failed(failure) => Halt::Failed(failure, Box::new(batch.alone(group[culprit]))),
        });
    }
    Ok(runs)
}

/// The function of a module of MIR that the parser complains of.
fn unloadable<'a>(batch: &'a Batch, log: &'a str) -> Option<&'a str> {
    (batch.language == Language::Mir && batch.is_module()).then_some(())?;
    let by_line = || {
        let number = log
            .split_once("<stdin>:")?
            .1
            .split(':')
            .next()?
            .parse()
            .ok()?;
        let names = batch.units[0].text.lines().take(number);
        Some(
            names
                .filter_map(|line| line.strip_prefix("name:"))
                .last()?
                .trim(),
        )
    };
    Report::function(log).or_else(by_line)
}

/// Each group costs a start, and each failure the loading of half a group for nothing. This size
/// makes the sum least, given that `failures` came among so many `units`.
fn group_size(units: usize, failures: usize) -> usize {
    /// A start costs as much as loading this many functions.
    const START: usize = 16;
    (2 * START * units / failures).isqrt().max(START / 2)
}

/// The log of a run of `batch` that did not succeed, and what it says.
pub fn read(batch: &Batch, finished: &Finished) -> (String, Report) {
    let log = Report::log_of(&batch.text(), &finished.stderr, finished.ending);
    let report = Report::read_as(&log, batch.promise);
    (log, report)
}

/// The place in `group` of the unit that the log blames.
pub fn culprit(batch: &Batch, group: &[usize], report: &Report, log: &str) -> Option<usize> {
    if group.len() == 1 {
        return Some(0);
    }
    let place = |name: &str| {
        group
            .iter()
            .position(|&index| batch.units[index].name == name)
    };
    match report {
        // `llc` goes on after such an error, and may die in a later function.
        Report::Refused(line) if !line.starts_with("LLVM ERROR") => {
            line.split([' ', '\'', ':']).find_map(place)
        }
        _ => place(Report::function(log)?),
    }
}

fn distribute(
    cx: Context<'_>,
    output: &str,
    batch: &Batch,
    group: &[usize],
    runs: &mut [Run],
) -> Result<(), Error> {
    let printed: HashMap<&str, &str> = documents(output).collect();
    let dropped = |name: &str| cx.llvm.broken(Fault::DropsFunction(name.to_owned()));
    // A pass over IR may remove a function, as AMDGPU does with those that need another subtarget.
    let keeps_functions = batch.language == Language::Mir && batch.args.prints_mir();
    if batch.is_file() {
        let mut names = documents(&batch.units[0].text).map(|(name, _)| name);
        let is_word = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_missing = |name: &&str| is_word(name) && !printed.contains_key(name);
        if let Some(name) = names.find(is_missing).filter(|_| keeps_functions) {
            return Err(dropped(name).into());
        }
        runs[0] = Ok(output.to_owned());
        return Ok(());
    }
    if !batch.args.prints_mir() {
        let mut functions = HashMap::<_, _>::from_iter(assembly_by_function(output));
        for &index in group {
            runs[index] = Ok(functions
                .remove(&*batch.units[index].name)
                .unwrap_or_default()
                .to_owned());
        }
        return Ok(());
    }
    for &index in group {
        let name = &*batch.units[index].name;
        runs[index] = match printed.get(name) {
            Some(&document) => Ok(document.to_owned()),
            None if keeps_functions => return Err(dropped(name).into()),
            None => Err(Halt::Refused("LLVM removes it".to_owned())),
        };
    }
    Ok(())
}

/// By the comments that each target's printer writes. The last function has the end of the file too.
fn assembly_by_function(output: &str) -> impl Iterator<Item = (&str, &str)> {
    output
        .split("-- Begin function ")
        .skip(1)
        .filter_map(|part| part.split_once('\n'))
}

/// Splits the runs of a first stage into judgements, which are `Passed` so far where it succeeded,
/// and the outputs of those units.
pub fn survivors(runs: Vec<Run>) -> Survivors<String> {
    let judgement = |run: &Run| {
        run.as_ref()
            .map_or_else(Halt::as_prerequisite, |_| Judgement::Passed)
    };
    let judgements = runs.iter().map(judgement).collect();
    let outputs = runs.into_iter().enumerate();
    let outputs = outputs.filter_map(|(index, run)| Some((index, run.ok()?)));
    (judgements, outputs.collect())
}

/// The units on which `llc` failed, each as a file that is prepared for the `verifier` oracle.
pub fn failing_files(runs: &[Run]) -> Vec<(Oracle, Batch)> {
    let file = |run: &Run| match run {
        Err(Halt::Failed(_, file)) => {
            Some((Oracle::Verifier, file.with_args(file.args.verifying())))
        }
        _ => None,
    };
    runs.iter().filter_map(file).collect()
}
