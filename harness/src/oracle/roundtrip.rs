//! LLVM reads back the MIR that it printed, and prints the same again. So does mirfuzz.
//!
//! "The same" allows for what the parser does by design: it numbers blocks and stack objects
//! afresh, scales branch probabilities, and recomputes what it can.

use mirfuzz_finding::{Failure, Oracle, Report, Signature};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::Module;

use super::{Definition, disagreement, print_mir, recast, survivors, verifier};
use crate::runner::{Run, UNJUDGED, documents};
use crate::{Batch, Error, Harness, Verdict, code};

pub(super) const DEFINITION: Definition = Definition {
    share: 2,
    cuts: Some(|places| places.resumable()),
    prepare: print_mir,
    run_lines,
    ..Definition::new(Oracle::Roundtrip, judge)
};

const LLVM: &str = "MIR parser";
const OURS: &str = "mirfuzz";

/// Keys that the parser recomputes, or whose rows go away with the last use of a register.
const RECOMPUTED: &[&str] = &["registers", "isSSA", "noPhis", "noVRegs", "hasFakeUses"];

fn reload(args: &Args) -> Args {
    let reload = args.target().with("-run-pass=none");
    if args.has("simplify-mir") {
        reload.with("-simplify-mir")
    } else {
        reload
    }
}

fn judge(harness: &Harness, batch: &Batch) -> Result<Vec<Verdict>, Error> {
    let (mut verdicts, printed) = survivors(harness.outputs(batch)?);
    // One run tests both parsers. Only after a failure does a second one tell whose it is.
    let reprinted: Vec<_> = printed.iter().map(|(_, text)| reprint(text)).collect();
    let ours = printed
        .iter()
        .zip(&reprinted)
        .map(|((index, text), ours)| (*index, ours.as_ref().unwrap_or(text).clone()));
    let reloaded = harness.outputs(&batch.continued(reload(&batch.args), ours.collect()))?;

    let mut suspects = 0;
    for (((index, text), ours), reloaded) in printed.into_iter().zip(reprinted).zip(reloaded) {
        let through_us = match ours {
            Ok(_) => compare(OURS, &text, reloaded),
            Err(message) => unreadable(OURS, &message),
        };
        if through_us == Verdict::Passed {
            continue;
        }
        suspects += 1;
        if suspects > batch.patience {
            verdicts[index] = Verdict::Skipped(UNJUDGED.to_owned());
            continue;
        }
        // Passes may have changed the IR module, so it must be the one that was printed.
        // Code that the verifier rejects is the `verifier` oracle's finding.
        let whole = harness.output(&verifier::prepare(harness, batch.alone(index))?)?;
        verdicts[index] = match whole {
            Err(report) => Verdict::of_prerequisite(&report),
            Ok(text) => {
                let direct = Batch::file(reload(&batch.args), Language::Mir, text.as_str());
                match compare(LLVM, &text, harness.output(&direct)?) {
                    Verdict::Passed => through_us,
                    verdict => verdict,
                }
            }
        };
        let found = verdicts[index].failure();
        if found.is_some_and(|found| batch.sought.as_deref() == Some(&found.signature)) {
            break;
        }
    }
    Ok(verdicts)
}

fn reprint(text: &str) -> Result<String, String> {
    let module = Module::parse(text).map_err(|error| error.message)?;
    Ok(module.to_string())
}

fn compare(reader: &str, printed: &str, reloaded: Run) -> Verdict {
    let again = match reloaded {
        Ok(again) => again,
        Err(Report::Failed(failure)) => {
            return recast(failure, Oracle::Roundtrip, "when read back");
        }
        Err(Report::Invalid(message) | Report::Refused(message)) => {
            return unreadable(reader, &message);
        }
    };
    for ((_, first), (_, second)) in documents(printed).zip(documents(&again)) {
        let (first, second) = (sections(first), sections(second));
        let text_of = |sections: &[(&str, String)], key: &str| {
            let found = sections.iter().find(|(other, _)| *other == key);
            found.map(|(_, text)| text.clone()).unwrap_or_default()
        };
        for (key, _) in first.iter().chain(&second) {
            let (before, after) = (text_of(&first, key), text_of(&second, key));
            if let Some((line, other)) = code::first_difference(&before, &after) {
                let title = format!("{} changes when read back", subject(key, line, other));
                let comparison = code::comparison(("printed", &before), ("printed again", &after));
                return disagreement(
                    Signature::new(Oracle::Roundtrip, reader, &title),
                    comparison,
                );
            }
        }
    }
    Verdict::Passed
}

fn unreadable(reader: &str, message: &str) -> Verdict {
    // `error: <stdin>:12:5: what is wrong`
    let cause = message
        .split_once("<stdin>")
        .and_then(|(_, rest)| rest.split_once(": "));
    let cause = cause
        .map_or(message, |(_, cause)| cause)
        .trim_start_matches("error: ");
    let title = format!("cannot read what LLVM printed: {cause}");
    Verdict::Failed(Box::new(Failure {
        signature: Signature::new(Oracle::Roundtrip, reader, &title),
        log: format!("{message}\n"),
        instruction: None,
        comparison: None,
    }))
}

/// What a pair of differing lines under `key` is about, in words that fit every such input.
fn subject(key: &str, line: &str, other: &str) -> String {
    let line = if line.is_empty() { other } else { line };
    let inner = line.split_once(": ").map(|(inner, _)| inner);
    match inner.filter(|inner| *inner != key && inner.chars().all(char::is_alphanumeric)) {
        Some(inner) => format!("`{key}.{inner}`"),
        None if key == "body"
            && line.contains(" :: ")
            && line.split(" :: ").next() == other.split(" :: ").next() =>
        {
            "a memory operand".to_owned()
        }
        None => format!("`{key}`"),
    }
}

/// Each top-level key of a document with its lines, free of what the parser may change.
fn sections(document: &str) -> Vec<(&str, String)> {
    let mut sections: Vec<(&str, Vec<String>)> = Vec::new();
    for line in document.lines().filter(|line| !line.trim().is_empty()) {
        if !line.starts_with([' ', '-', '.']) {
            sections.push((line.split(':').next().unwrap_or(line), Vec::new()));
        }
        let Some((key, lines)) = sections.last_mut() else {
            continue;
        };
        match lines.last_mut() {
            // LLVM wraps a row of a table where it gets long.
            Some(row) if *key != "body" && row.trim_end().ends_with(',') => {
                *row = format!("{} {}", row.trim_end(), line.trim());
            }
            _ => lines.push(line.to_owned()),
        }
    }
    sections.retain(|(key, _)| !RECOMPUTED.contains(key));
    let text = |(key, lines): (_, Vec<String>)| {
        let mut lines: Vec<String> = lines
            .iter()
            .filter_map(|line| stable_part(key, line))
            .collect();
        if matches!(key, "stack" | "fixedStack") {
            lines.sort();
        }
        (
            key,
            code::renumber(&code::without_addresses(&lines.join("\n"))),
        )
    };
    sections.into_iter().map(text).collect()
}

fn stable_part(key: &str, line: &str) -> Option<String> {
    if line.trim_start().starts_with("successors:") {
        let blocks = line
            .split(',')
            .map(|block| block.split('(').next().unwrap_or(block));
        return Some(blocks.collect::<Vec<_>>().join(","));
    }
    match line.split_once("- { id: ") {
        Some((_, row)) if key != "body" => Some(row.split_once(", ")?.1.to_owned()),
        _ => Some(line.to_owned()),
    }
}

fn run_lines(_: &Harness, batch: &Batch) -> Result<Vec<String>, Error> {
    Ok(vec![
        format!("llc {} -o %t.printed.mir %s", batch.args),
        format!("llc {} -o %t.again.mir %t.printed.mir", reload(&batch.args)),
        "diff -I ModuleID %t.printed.mir %t.again.mir".to_owned(),
    ])
}
