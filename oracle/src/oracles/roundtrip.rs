//! LLVM reads back the MIR that it printed, and prints the same again. So does mirfuzz.
//!
//! "The same" allows for what the parser does by design: it numbers blocks and stack objects
//! afresh, scales branch probabilities, and recomputes what it can.

use mirfuzz_finding::script::{Compile, Input, Step, View};
use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::Module;

use super::print_mir;
use crate::Property;
use crate::demonstration::{Demonstration, Evidence};
use crate::judgement::Halt;
use crate::runner::{self, Run, documents, survivors};
use crate::{Batch, Context, Error, Judgement, Suspicion, code, places};

const UNREADABLE: &str = "cannot read what LLVM printed";
const LLVM: &str = "MIR parser";
const OURS: &str = "mirfuzz";

/// Keys that the parser recomputes, or whose rows go away with the last use of a register.
const RECOMPUTED: &[&str] = &["registers", "isSSA", "noPhis", "noVRegs", "hasFakeUses"];

pub(super) struct Roundtrip;

impl Property for Roundtrip {
    /// A file of IR is cut at the end of selection, if LLVM cannot read back what it prints there.
    fn prepare(&self, cx: Context<'_>, batch: Batch) -> Result<Batch, Error> {
        let is_whole_ir = batch.language == Language::Ir && !batch.args.prints_mir();
        if is_whole_ir && places::selected(cx, batch.clone())?.language == Language::Ir {
            let end = places::end_of_selection(cx, &batch.args)?;
            return Ok(batch.with_args(batch.args.without(&["filetype"]).stopping(end)));
        }
        print_mir(cx, batch)
    }

    fn judge(&self, cx: Context<'_>, batch: &Batch) -> Result<Vec<Judgement>, Error> {
        let (mut judgements, printed) = survivors(runner::outputs(cx, batch)?);
        // One run tests both parsers. Only after a failure does a second one tell whose it is.
        let reprinted: Vec<_> = printed.iter().map(|(_, text)| reprint(text)).collect();
        let ours = printed
            .iter()
            .zip(&reprinted)
            .map(|((index, text), ours)| (*index, ours.as_ref().unwrap_or(text).clone()));
        let reloaded = runner::outputs(cx, &batch.continued(reload(&batch.args), ours.collect()))?;

        let mut suspects = 0;
        for (((index, text), ours), reloaded) in printed.into_iter().zip(reprinted).zip(reloaded) {
            let through_us = match ours {
                Ok(_) => compare(OURS, &text, reloaded),
                Err(message) => unreadable(OURS, &message, None),
            };
            if through_us == Judgement::Passed {
                continue;
            }
            suspects += 1;
            if suspects > batch.most_failures {
                judgements[index] = Judgement::Unjudged;
                continue;
            }
            // Passes may have changed the IR module, so it must be the one that was printed.
            // Code that the verifier rejects is the `verifier` oracle's finding.
            let whole = match batch.is_file() && is_note(&through_us) {
                true => Ok(text),
                false => runner::output(cx, &batch.alone(index).with_args(batch.args.verifying()))?,
            };
            judgements[index] = match whole {
                Err(halt) => halt.as_prerequisite(),
                Ok(text) => {
                    let direct = batch.with_mir(reload(&batch.args), text.clone());
                    match compare(LLVM, &text, runner::output(cx, &direct)?) {
                        Judgement::Passed => through_us,
                        judgement => judgement,
                    }
                }
            };
            if batch
                .sought
                .as_ref()
                .is_some_and(|sought| judgements[index].may_be(sought))
            {
                break;
            }
        }
        Ok(judgements)
    }

    fn demonstrate(
        &self,
        _: Context<'_>,
        file: &Batch,
        failure: &Failure,
    ) -> Result<Vec<Demonstration>, Error> {
        const PRINTED: &str = "printed.mir";
        const AGAIN: &str = "again.mir";
        let reloading = Compile::new(reload(&file.args).words());
        let mut steps = vec![
            Compile::new(file.args.words()).writing(PRINTED),
            reloading
                .reading(Input::Scratch(PRINTED.to_owned()))
                .writing(AGAIN),
        ];
        let title = &failure.signature.title;
        let evidence = if failure.comparison.is_some() {
            // The title starts with the key, unless it is about the body.
            let key = title
                .strip_prefix('`')
                .and_then(|rest| rest.split(['`', '.']).next());
            steps.push(Step::compare(
                View::Key(key.unwrap_or("body").to_owned()),
                PRINTED,
                AGAIN,
            ));
            Evidence::Difference
        } else if title.contains("Bad machine code") {
            Evidence::Message("Bad machine code".to_owned())
        } else if title.starts_with(UNREADABLE) {
            Evidence::Message(cause(failure.log.trim_end()).to_owned())
        } else {
            Evidence::Report
        };
        Ok(vec![Demonstration::new(steps, evidence)])
    }

    /// A difference outside the instructions. Where one does change the code, `split` shows that.
    fn is_note(&self, failure: &Failure) -> bool {
        failure.comparison.is_some() && !failure.signature.title.starts_with("`body")
    }

    fn takes_parts(&self) -> bool {
        true
    }

    fn is_about_resuming(&self) -> bool {
        true
    }
}

fn is_note(judgement: &Judgement) -> bool {
    let failure = judgement.failure();
    failure.is_some_and(|failure| Roundtrip.is_note(failure))
}

fn reload(args: &Args) -> Args {
    let reload = args.loading();
    if args.has("simplify-mir") {
        reload.with("-simplify-mir")
    } else {
        reload
    }
}

fn reprint(text: &str) -> Result<String, String> {
    let module = Module::parse(text).map_err(|error| error.message)?;
    Ok(module.to_string())
}

fn compare(reader: &str, printed: &str, reloaded: Run) -> Judgement {
    let again = match reloaded {
        Ok(again) => again,
        Err(Halt::Unjudged) => return Judgement::Unjudged,
        Err(Halt::Failed(failure, _)) => {
            return Judgement::recast(failure, Oracle::Roundtrip, "when read back");
        }
        Err(Halt::Invalid(message) | Halt::Refused(message)) => {
            return unreadable(reader, &message, cited(&message, printed));
        }
    };
    // A note of one function must not hide a fault in another.
    let mut note = None;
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
                let suspicion = Suspicion::of_difference(Oracle::Roundtrip, &title, comparison);
                match suspicion.blaming(Some(reader)).into() {
                    judgement if is_note(&judgement) => drop(note.get_or_insert(judgement)),
                    judgement => return judgement,
                }
            }
        }
    }
    note.unwrap_or(Judgement::Passed)
}

/// What is wrong, in `error: <stdin>:12:5: what is wrong`.
fn cause(message: &str) -> &str {
    let located = message
        .split_once("<stdin>")
        .or(message.split_once("YAML:"));
    let cause = located.and_then(|(_, rest)| rest.split_once(": "));
    let cause = cause.map_or(message, |(_, cause)| cause);
    cause.trim_start_matches("error: ")
}

/// The line that `<stdin>:12:5` stands for. It is in what LLVM printed, which no reproducer shows.
fn cited<'a>(message: &str, printed: &'a str) -> Option<&'a str> {
    let (_, place) = message
        .split_once("<stdin>:")
        .or(message.split_once("YAML:"))?;
    let number: usize = place.split(':').next()?.parse().ok()?;
    printed.lines().nth(number.checked_sub(1)?)
}

fn unreadable(reader: &str, message: &str, line: Option<&str>) -> Judgement {
    let title = format!("{UNREADABLE}: {}", cause(message));
    let mut suspicion = Suspicion::new(Oracle::Roundtrip, &title, format!("{message}\n"));
    suspicion.log.extend(line.map(|line| format!("{line}\n")));
    suspicion.blaming(Some(reader)).with_subject().into()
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
