//! `check` on one file: each oracle's verdict, with the log of each failure.

use std::path::Path;

use anyhow::Result;
use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_oracle::Judgement;
use mirfuzz_triage::{OracleResult, Watcher};
use serde_json::{Value, json};

use super::{Checked, Checker};
use crate::output::{self, say};
use crate::progress::Progress;

/// So many of the parts of a file that an oracle has not checked are named.
const MOST_UNCHECKED: usize = 5;

/// Also returns whether one of several commands could not be checked.
pub(super) fn check(checker: &Checker<'_>, path: &Path) -> Result<(Vec<Checked>, bool)> {
    let source = checker.read(path)?;
    let (commands, others) = checker.commands(&source)?;
    let (is_only, mut has_trouble, mut all) = (commands.len() == 1, false, Vec::new());
    for command in commands {
        if !is_only && !checker.options.json {
            output::print(format_args!("llc {}\n", command.file.args))?;
        }
        let left_out = command.left_out.clone();
        // The verdict of `verifier` may change when a later oracle meets a crash, so a quick check waits.
        let is_streamed = command.file.is_module() && !checker.options.json;
        let mut printer = Printer {
            checker,
            target: command.file.target(),
            progress: is_streamed.then(Progress::new),
        };
        let checked = checker.command(&source, command, &mut printer);
        printer.progress.inspect(Progress::clear);
        let checked = match checked {
            Err(error) if !is_only && !output::ends_everything(&error) => {
                output::report(&error);
                has_trouble = true;
                continue;
            }
            checked => checked?,
        };
        for option in left_out {
            say!(
                "note: `{option}` is left out, since it may name a file; to have it, give llc's options after `--`"
            );
        }
        if !checker.options.json && !is_streamed {
            let verdicts = checked.inspection.results.iter();
            output::print(String::from_iter(
                verdicts.map(|one| as_text(checker, &checked.target, one)),
            ))?;
        }
        all.push(checked);
    }
    if others > 0 {
        say!(
            "note: only the first of {} RUN: lines was checked; --all-run-lines checks all",
            others + 1
        );
    }
    if checker.options.json {
        output::print_json(as_json(checker, &all))?;
    } else if all.iter().any(|one| {
        one.inspection.leaves_result_unchecked() && one.inspection.failures().next().is_none()
    }) {
        output::print("note: nothing checked what the code computes\n")?;
    }
    Ok((all, has_trouble))
}

/// Explains each failure, and prints each verdict as it comes if it has a line of progress.
struct Printer<'a> {
    checker: &'a Checker<'a>,
    target: String,
    progress: Option<Progress>,
}

impl Watcher for Printer<'_> {
    fn begun(&mut self, oracle: Oracle) {
        if let Some(progress) = &mut self.progress {
            progress.show(&format!("checking {oracle}"));
        }
    }

    fn judged(&mut self, result: &mut OracleResult) -> Result<(), mirfuzz_triage::Error> {
        result.explain(self.checker.harness.context())?;
        if let Some(progress) = &self.progress {
            progress.clear();
            output::print(as_text(self.checker, &self.target, result))?;
        }
        Ok(())
    }
}

fn as_text(checker: &Checker<'_>, target: &str, result: &OracleResult) -> String {
    let oracle = &result.oracle;
    match &result.judgement {
        Judgement::Passed => {
            let lines = result.note.iter().map(|note| {
                format!(
                    "    note: {}, which changes no code\n",
                    note.signature.title
                )
            });
            let passes = if result.checked_passes.is_empty() {
                String::new()
            } else {
                format!(": {}", result.checked_passes.join(", "))
            };
            let mut unchecked =
                Vec::from_iter(result.unchecked.iter().take(MOST_UNCHECKED).cloned());
            let more = result.unchecked.len() - unchecked.len();
            unchecked.extend((more > 0).then(|| format!("{more} more, which --json lists")));
            let unchecked = unchecked
                .iter()
                .map(|part| format!("    not checked: {part}\n"));
            format!(
                "{oracle}: passed{passes}\n{}",
                String::from_iter(lines.chain(unchecked))
            )
        }

        Judgement::Failed(failure) => {
            let (pass, title) = (&failure.signature.pass, &failure.signature.title);
            if checker.knows(failure, target) {
                return format!("{oracle}: known: {pass}: {title}\n");
            }
            let lines = excerpt(failure).map(|line| format!("    {line}\n"));
            format!(
                "{oracle}: FAILED: {pass}: {title}\n{}",
                String::from_iter(lines)
            )
        }
        other => format!(
            "{oracle}: skipped: {}\n",
            other.excuse().unwrap_or_default()
        ),
    }
}

/// The lines of a log that say what is wrong, without the dump of the function before them.
fn excerpt(failure: &Failure) -> impl Iterator<Item = &str> {
    const MAX_LINES: usize = 16;
    let log = &failure.log;
    let start = log.find("*** Bad machine code").unwrap_or(0);
    let is_verifier = start > 0;
    let lines = log[start..].lines().take_while(move |line| {
        !(is_verifier && (line.is_empty() || line.starts_with("LLVM ERROR")))
    });
    let is_boilerplate = |line: &str| {
        line.is_empty() || line.starts_with("PLEASE submit") || line.starts_with("Stack dump")
    };
    lines
        .filter(move |line| !is_boilerplate(line))
        .take(MAX_LINES)
}

fn as_json(checker: &Checker<'_>, all: &[Checked]) -> Value {
    let (mut results, mut findings, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    for Checked {
        command,
        target,
        inspection,
        ..
    } in all
    {
        for OracleResult {
            oracle,
            judgement,
            checked_passes,
            unchecked,
            ..
        } in &inspection.results
        {
            let mut result = match judgement.excuse() {
                Some(reason) => json!({"oracle": oracle, "result": "skipped", "reason": reason}),
                None if judgement.is_bad() => json!({"oracle": oracle, "result": "failed"}),
                None => json!({"oracle": oracle, "result": "passed"}),
            };
            for (key, list) in [("passes", checked_passes), ("unchecked", unchecked)] {
                if !list.is_empty() {
                    result[key] = json!(list);
                }
            }
            if checker.options.all_run_lines || all.len() > 1 {
                result["options"] = json!(command.file.args.words());
            }
            results.push(result);
        }
        let described = |failure: &Failure| {
            let signature = &failure.signature;
            json!({
                "id": signature.id(),
                "oracle": signature.oracle,
                "pass": signature.pass,
                "title": signature.title,
                "instruction": failure.instruction,
                "log": failure.log,
                "known": checker.knows(failure, target),
            })
        };
        findings.extend(inspection.failures().map(described));
        notes.extend(inspection.notes().map(described));
    }
    json!({"results": results, "findings": findings, "notes": notes})
}
