//! A draft of a bug report for LLVM, in Markdown, for a person to review and file. The command
//! line, the API and the page give the same one, and it says only what the store knows.

mod links;
mod markdown;

use std::time::Duration;

use mirfuzz_finding::script::handed_out;
use mirfuzz_finding::words::visible;
use mirfuzz_finding::{Comparison, Failure, Form};
use similar::TextDiff;

use crate::command::{NoCommand, RUNS_CODE};
use crate::model::{file_name, gist};
use crate::store::Store;
use crate::units::Time;
use crate::{BuildResult, Choice, Detail, Language, Result, StoredReproducer, limits};
pub(crate) use links::duplicate_search;
use markdown::{block, code};

/// With the rest, this stays under the 65,536 characters that GitHub takes.
const INLINE_BYTES: usize = 32_000;
const OUTPUT_BYTES: usize = 6000;
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

pub(crate) async fn of(store: &Store, id: &str, choice: &Choice) -> Result<String> {
    let finding = store.finding(id).await?;
    let reproducer = store.reproducer(&finding.id, choice, Language::Ir).await?;
    Ok(draft(&store.detail(finding.holder()).await?, &reproducer))
}

pub(crate) fn draft(detail: &Detail, reproducer: &StoredReproducer) -> String {
    let signature = &reproducer.failure.signature;
    let mut parts = vec![
        format!("# {}: {}", code(&signature.pass), code(&signature.title)),
        disclosure(detail, reproducer),
    ];
    parts.extend(source(reproducer));
    parts.extend(output(&reproducer.failure));
    parts.extend(["## Builds".to_owned(), builds(detail)]);
    parts.extend(symptoms(detail));
    parts.push(format!(
        "[Search for duplicates]({})\n",
        duplicate_search(signature)
    ));
    visible(&parts.join("\n\n"))
}

/// Where an input came from, as far as its `origin` tells. Any other origin is a file's name, which
/// says nothing of who wrote it.
fn is_generated(origin: &str) -> bool {
    origin.contains(" scenario, seed ")
}

fn is_mutant(origin: &str) -> bool {
    origin.starts_with("a mutant of ")
}

fn disclosure(detail: &Detail, reproducer: &StoredReproducer) -> String {
    let held = detail
        .reproducers
        .iter()
        .find(|held| held.id == reproducer.id);
    let input = match held.map_or("", |held| &held.origin) {
        origin if is_mutant(origin) => " in its own mutation of a test",
        origin if is_generated(origin) => " in code that it generated",
        _ => "",
    };
    let oracle = reproducer.failure.signature.oracle;
    let mut text = format!("This was found by a fuzzer (mirfuzz, `{oracle}` oracle){input}.");
    if detail
        .reproducers
        .iter()
        .all(|held| is_generated(&held.origin))
    {
        text += " It has not been seen in code compiled from source.";
    }
    text += match (reproducer.language, detail.finding.from_ir) {
        (Language::Ir, _) => " It happens from LLVM IR.",
        (Language::Mir, true) => " There is also a reproducer in LLVM IR.",
        (Language::Mir, false) => " The reproducer is Machine IR; none in LLVM IR is known.",
    };
    if reproducer.form != Form::Original {
        text += " The file was reduced automatically.";
    }
    text
}

fn source(reproducer: &StoredReproducer) -> Vec<String> {
    let text = &handed_out(&reproducer.text);
    let file = file_name(&reproducer.finding, None, text);
    let syntax = match reproducer.language {
        Language::Mir => "yaml",
        Language::Ir => "llvm",
    };
    let mut parts = vec!["## Reproducer".to_owned()];
    parts.push(match text.len() {
        ..=INLINE_BYTES => format!("`{file}`:\n\n{}", block(syntax, text)),
        _ => format!("`{file}` is too long to quote, and must be attached."),
    });
    match reproducer.command(&file) {
        Ok(command) => {
            let mut words = format!("This fails on LLVM {}.", code(&command.llvm));
            if command.runs_code {
                words = format!("{words} {RUNS_CODE}");
            }
            parts.extend([words, block("sh", &command.text)]);
        }
        Err(NoCommand::Unconfirmed(reason)) => parts.push(format!(
            "Its `RUN:` lines are not known to show the failure: {}.",
            code(&reason)
        )),
        Err(NoCommand::Unreadable) => {
            parts.push("Its `RUN:` lines have not been checked: read them first.".to_owned());
        }
    }
    let link = links::compiler_explorer(reproducer);
    parts.extend(link.map(|url| format!("[Try it on trunk in Compiler Explorer]({url})")));
    parts
}

fn output(failure: &Failure) -> Vec<String> {
    let diff = failure.comparison.as_ref().map(diff).unwrap_or_default();
    let texts = [("", gist(&failure.log).to_owned()), ("diff", diff)];
    let mut parts = Vec::new();
    for (syntax, mut text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
        limits::clip(&mut text, OUTPUT_BYTES);
        parts.push(block(syntax, &text));
    }
    if !parts.is_empty() {
        parts.insert(0, "## Output".to_owned());
    }
    parts
}

fn diff(Comparison { left, right }: &Comparison) -> String {
    let diff = TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_lines(&left.text, &right.text);
    let mut unified = diff.unified_diff();
    unified
        .missing_newline_hint(false)
        .header(&left.label, &right.label)
        .to_string()
}

/// A line for each build and outcome, with its targets.
fn builds(detail: &Detail) -> String {
    let mut lines = Vec::new();
    for build in detail.results.chunk_by(|a, b| a.build == b.build) {
        let mut results = Vec::from_iter(build);
        let kind = |result: &BuildResult| (result.verdict(), result.only_before_pass);
        results.sort_by_key(|result| kind(result));
        for alike in results.chunk_by(|a, b| kind(a) == kind(b)) {
            let targets =
                Vec::from_iter(alike.iter().map(|result| code(&result.target))).join(", ");
            let (version, verdict) = (
                code(&alike[0].version),
                alike[0].verdict().name().replace('-', " "),
            );
            let assertions = if alike[0].assertions {
                "with"
            } else {
                "without"
            };
            let commit = alike[0]
                .committed
                .map(|time| format!(" of {}", time.date()));
            let commit = commit.unwrap_or_default();
            let proviso = match alike[0].only_before_pass {
                true => ", but only from the MIR just before the pass",
                false => "",
            };
            lines.push(format!(
                "- LLVM {version}{commit} {assertions} assertions: {verdict} on {targets}{proviso}"
            ));
        }
    }
    lines.join("\n")
}

fn symptoms(detail: &Detail) -> Option<String> {
    let lines = detail
        .symptoms
        .iter()
        .map(|other| format!("- {}: {}", code(&other.pass), code(&other.title)));
    let lines = Vec::from_iter(lines).join("\n");
    (!lines.is_empty()).then(|| format!("## Failures that seem to have the same cause\n\n{lines}"))
}
