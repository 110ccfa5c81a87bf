//! The input, the command and what goes wrong.

use std::time::Duration;

use mirfuzz_finding::script::{DRIVER, Script, Step, handed_out};
use mirfuzz_finding::{Comparison, Failure};
use similar::TextDiff;

use super::markdown::{block, code};
use crate::command::{Command, NoCommand, RUNS_CODE, first_compilation};
use crate::model::{Account, file_name, gist};
use crate::{Language, StoredReproducer, limits};

/// With the rest, this stays under the 65,536 characters that GitHub takes.
const INLINE_BYTES: usize = 32_000;
const OUTPUT_BYTES: usize = 6000;
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

pub(super) fn parts(reproducer: &StoredReproducer) -> Vec<String> {
    let (text, failure) = (quoted(reproducer), &reproducer.failure);
    let file = file_name(&reproducer.finding, None, &reproducer.text);
    let syntax = match reproducer.language {
        Language::Mir => "yaml",
        Language::Ir => "llvm",
    };
    let mut parts = vec![match text.len() {
        ..=INLINE_BYTES => format!("`{file}`:\n\n{}", block(syntax, &text)),
        _ => format!("`{file}` is too long to quote, and must be attached."),
    }];
    parts.extend(command(reproducer, &file));
    match Account::of(failure).filter(|_| reproducer.shows_code()) {
        Some(account) => parts.extend(values(&account)),
        None => parts.extend(clipped("", with_one_trace(gist(&failure.log)))),
    }
    parts.extend(difference(failure));
    parts
}

/// The file without what only mirfuzz reads. A `RUN:` line stays if it is one plain `llc`.
pub(super) fn quoted(reproducer: &StoredReproducer) -> String {
    let text = handed_out(&reproducer.text);
    let Ok(Script { mut steps, .. }) = reproducer.script() else {
        return text;
    };
    if reproducer.shows_code()
        || !matches!(&steps[..], [Step::Compile(only)] if first_compilation(&steps) == Some(only))
    {
        steps.clear();
    }
    let text = Script::new(steps).write(&text);
    let is_driver = |line: &&str| line.trim_start_matches(['#', ';', ' ']).starts_with(DRIVER);
    let lines = Vec::from_iter(text.lines().filter(|line| !is_driver(line)));
    lines.join("\n").trim_matches('\n').to_owned() + "\n"
}

fn command(reproducer: &StoredReproducer, file: &str) -> Vec<String> {
    let (command, verb) = match reproducer.shows_code() {
        true => (reproducer.printing_command(file), "prints the wrong code"),
        false => (reproducer.command(file), "fails"),
    };
    match command {
        Ok(Command {
            text,
            llvm,
            runs_code,
        }) => {
            let mut words = format!("This {verb} on LLVM {}", code(&llvm));
            words += if reproducer.flaky {
                ", but only at times."
            } else {
                "."
            };
            if runs_code {
                words = format!("{words} {RUNS_CODE}");
            }
            vec![words, block("sh", &text)]
        }
        Err(NoCommand::Unconfirmed(reason)) => {
            vec![format!(
                "Its `RUN:` lines are not known to show the failure: {}.",
                code(&reason)
            )]
        }
        Err(NoCommand::Unreadable) => {
            vec!["Its `RUN:` lines have not been checked: read them first.".to_owned()]
        }
    }
}

/// A log may have its stack trace twice: as the campaign saw it, and then with symbols.
fn with_one_trace(log: &str) -> String {
    let plain = log.split_once("Stack dump without symbol names");
    let both =
        plain.and_then(|(message, rest)| Some((message, rest.split_once("With symbols:\n")?.1)));
    both.map_or_else(
        || log.to_owned(),
        |(message, trace)| [message, trace].concat(),
    )
}

fn values(account: &Account<'_>) -> Option<String> {
    let input = account
        .input
        .iter()
        .enumerate()
        .map(|(index, line)| (if index == 0 { "Input:" } else { "" }, *line));
    let rest = [
        ("Value:", account.subject),
        ("Expected:", account.expected),
        ("Actual:", account.actual),
    ];
    let rows = input
        .chain(account.place.map(|place| ("At:", place)))
        .chain(rest);
    let rows = rows.filter(|row| *row != ("Value:", "It"));
    clipped(
        "",
        rows.map(|(label, text)| format!("{label:<10}{text}\n"))
            .collect(),
    )
}

fn difference(failure: &Failure) -> Option<String> {
    let Comparison { left, right } = failure.comparison.as_ref()?;
    let [before, after] = [left, right].map(|side| {
        side.text
            .lines()
            .flat_map(|line| [line.trim_end(), "\n"])
            .collect::<String>()
    });
    let diff = TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_lines(&before, &after);
    // IR and the MIR that is selected for it have no line in common, and the IR is above.
    if failure.is_wrong_code() && diff.ratio() == 0.0 {
        return Some(format!(
            "The code {}:\n\n{}",
            code(&right.label),
            clipped("", after.clone())?
        ));
    }
    let mut unified = diff.unified_diff();
    clipped(
        "diff",
        unified
            .missing_newline_hint(false)
            .header(&left.label, &right.label)
            .to_string(),
    )
}

fn clipped(syntax: &str, mut text: String) -> Option<String> {
    limits::clip(&mut text, OUTPUT_BYTES);
    (!text.is_empty()).then(|| block(syntax, &text))
}
