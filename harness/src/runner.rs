//! Runs a batch to its end, resuming after each function that stops `llc`.

use std::collections::HashMap;
use std::time::Duration;

use mirfuzz_finding::Report;
use mirfuzz_llvm::Llvm;

use crate::{Batch, Error, Harness};

/// Each this many bytes of input earn the time limit once more.
const BYTES_PER_TIME_LIMIT: usize = 1 << 20;

/// A run that meets the limit of time or of memory costs at least as much as this many failures.
pub(crate) const RUNAWAY_COST: usize = 30;

/// The reason given for a unit that its batch had no patience left for.
pub(crate) const UNJUDGED: &str = "too many others in its batch failed";

/// What `llc` printed for a unit, or why it did not.
pub(crate) type Run = Result<String, Report>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Want {
    /// Outputs are left empty, which saves running again the functions before a failure.
    Verdicts,
    Outputs,
}

impl Harness {
    /// What each unit becomes under the LLVM under test.
    pub(crate) fn outputs(&self, batch: &Batch) -> Result<Vec<Run>, Error> {
        self.run(&self.llvm, batch, Want::Outputs)
    }

    pub(crate) fn output(&self, one_unit: &Batch) -> Result<Run, Error> {
        Ok(self.outputs(one_unit)?.pop().unwrap_or(Ok(String::new())))
    }

    pub(crate) fn time_for(&self, input: &str) -> Duration {
        self.time_limit * (1 + input.len() / BYTES_PER_TIME_LIMIT) as u32
    }

    pub(crate) fn run(&self, llvm: &Llvm, batch: &Batch, want: Want) -> Result<Vec<Run>, Error> {
        let mut runs: Vec<Run> = vec![Ok(String::new()); batch.units.len()];
        let mut groups: Vec<Vec<usize>> = vec![(0..batch.units.len()).collect()];
        let mut failures = 0;
        while let Some(group) = groups.pop() {
            if group.is_empty() || failures >= batch.patience {
                for index in group {
                    runs[index] = Err(Report::Refused(UNJUDGED.to_owned()));
                }
                continue;
            }
            let input = batch.text_of(group.iter().map(|&index| &batch.units[index]));
            let finished = llvm.run(&batch.args, batch.language, &input, self.time_for(&input))?;
            if finished.succeeded() {
                if want == Want::Outputs {
                    distribute(&finished.stdout_text(), batch, &group, &mut runs);
                }
                continue;
            }
            let log = Report::log(&finished.stderr, finished.ending);
            let report = Report::read(&log);
            let Some(culprit) = culprit(batch, &group, &report, &log) else {
                let (front, back) = group.split_at(group.len() / 2);
                groups.extend([back.to_vec(), front.to_vec()]);
                continue;
            };
            let (before, after) = (&group[..culprit], &group[culprit + 1..]);
            match report {
                // All functions are loaded before the first one is compiled.
                Report::Invalid(_) => groups.push([before, after].concat()),
                _ if want == Want::Outputs => groups.extend([after.to_vec(), before.to_vec()]),
                _ => groups.push(after.to_vec()),
            }
            failures += if is_runaway(&report) { RUNAWAY_COST } else { 1 };
            runs[group[culprit]] = Err(report);
        }
        Ok(runs)
    }
}

fn is_runaway(report: &Report) -> bool {
    matches!(report, Report::Failed(failure) if failure.is_runaway())
}

/// The place in `group` of the unit that the log blames.
pub(crate) fn culprit(batch: &Batch, group: &[usize], report: &Report, log: &str) -> Option<usize> {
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

fn distribute(output: &str, batch: &Batch, group: &[usize], runs: &mut [Run]) {
    if batch.is_file() {
        runs[0] = Ok(output.to_owned());
        return;
    }
    let documents: HashMap<&str, &str> = documents(output).collect();
    for &index in group {
        let document = documents.get(&*batch.units[index].name);
        runs[index] = Ok(document.copied().unwrap_or_default().to_owned());
    }
}

/// The name and the text of each machine function that `llc` printed.
pub(crate) fn documents(output: &str) -> impl Iterator<Item = (&str, &str)> {
    const START: &str = "---\nname:";
    const END: &str = "\n...\n";
    output.match_indices(START).map(|(start, _)| {
        let rest = &output[start..];
        let document = rest.find(END).map_or(rest, |end| &rest[..end + END.len()]);
        let name = document[START.len()..].lines().next().unwrap_or_default();
        (name.trim().trim_matches(['\'', '"']), document)
    })
}
