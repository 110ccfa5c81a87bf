//! A draft of a bug report for LLVM, in Markdown, for a person to review and file. The command
//! line, the API and the page give the same one.
//!
//! It is about one file, and says only what the store knows of that file's own finding. A merge is
//! a person's guess, so nothing is claimed from a duplicate's files or targets.

mod builds;
mod failure;
mod links;
mod markdown;

use mirfuzz_finding::words::visible;
use mirfuzz_finding::{Form, Mark, unusual_options};

use crate::model::back_end::BackEnd;
use crate::store::Store;
use crate::{Choice, Detail, Language, ReproducerInfo, Result, RetestOutcome, StoredReproducer};
pub(crate) use links::duplicate_search;
use markdown::{code, prose};

pub(crate) async fn of(store: &Store, id: &str, choice: &Choice) -> Result<String> {
    let finding = store.finding(id).await?;
    let reproducer = store.reproducer(&finding.id, choice, None).await?;
    draft(
        store,
        &store.detail(finding.holder(), None).await?,
        &reproducer,
    )
    .await
}

/// `detail` is of the finding that holds the reproducer.
pub(crate) async fn draft(
    store: &Store,
    detail: &Detail,
    reproducer: &StoredReproducer,
) -> Result<String> {
    let mut files = detail.reproducers.clone();
    files.retain(|file| file.finding == reproducer.finding);
    let results = store
        .own_results(&detail.finding.id, &reproducer.finding, &files)
        .await?;
    let latest = results
        .iter()
        .find(|result| result.target == reproducer.target);
    let is_gone = latest.is_some_and(|result| result.verdict() > RetestOutcome::Flaky);

    let mut parts = vec![title(reproducer)];
    parts.extend(failure::parts(reproducer));
    let link =
        links::compiler_explorer(reproducer, &failure::quoted(reproducer)).filter(|_| !is_gone);
    parts.extend(link.map(|url| format!("[Try it on trunk in Compiler Explorer]({url})")));
    parts.push("## When it happens".to_owned());
    parts.push(conditions(&files, reproducer));
    parts.push(builds::list(&results, &store.builds().await?));
    parts.extend(related(detail));
    parts.push(disclosure(&files, reproducer));
    parts.push(format!(
        "[Search for duplicates]({})\n",
        duplicate_search(reproducer)
    ));
    Ok(visible(&parts.join("\n\n")))
}

fn title(reproducer: &StoredReproducer) -> String {
    let signature = &reproducer.failure.signature;
    let back_end = BackEnd::of(&reproducer.target).map_or(&*reproducer.target, |one| one.name);
    let kind = if reproducer.failure.is_wrong_code() {
        "Miscompile in "
    } else {
        ""
    };
    let subject = signature
        .subject()
        .map(|subject| format!(" ({})", code(subject)));
    format!(
        "# [{}] {kind}{}: {}{}",
        prose(back_end),
        prose(&signature.pass),
        prose(signature.message()),
        subject.unwrap_or_default()
    )
}

/// What it takes: which options, and whether IR will do.
fn conditions(files: &[ReproducerInfo], reproducer: &StoredReproducer) -> String {
    let options = Vec::from_iter(
        unusual_options(&reproducer.text)
            .iter()
            .map(|option| code(option)),
    );
    let plain = files
        .iter()
        .filter(|file| file.marks.contains(&Mark::DefaultOptions));
    let mut text = match (
        options.join(", "),
        plain.min_by_key(|file| file.instructions),
    ) {
        (options, _) if options.is_empty() => "It needs no stress or hidden option.".to_owned(),
        (options, Some(file)) => format!(
            "This file uses {options}. One of {} instructions for {} fails under default options too.",
            file.instructions,
            code(&file.target)
        ),
        (options, None) => {
            format!("This file uses {options}. It has not been seen under default options.")
        }
    };
    let has_ir = files.iter().any(|file| file.language == Language::Ir);
    text += match (reproducer.language, has_ir) {
        (Language::Ir, _) => " It happens from LLVM IR.",
        (Language::Mir, true) => " There is also a reproducer in LLVM IR.",
        (Language::Mir, false) => " The reproducer is Machine IR; none in LLVM IR is known.",
    };
    if let Some(verdict) = reproducer.failure.in_release() {
        text = format!("{text} {verdict}");
    }
    text
}

/// Where an input came from, as far as its `origin` tells. Any other origin is a file's name, which
/// says nothing of who wrote it.
fn is_generated(origin: &str) -> bool {
    origin.contains(" scenario, seed ")
}

fn is_mutant(origin: &str) -> bool {
    origin.starts_with("a mutant of ")
}

fn disclosure(files: &[ReproducerInfo], reproducer: &StoredReproducer) -> String {
    let held = files.iter().find(|held| held.id == reproducer.id);
    let input = match held.map_or("", |held| &held.origin) {
        origin if is_mutant(origin) => " in its own mutation of a test",
        origin if is_generated(origin) => " in code that it generated",
        _ => "",
    };
    let oracle = reproducer.failure.signature.oracle;
    let mut text = format!("This was found by a fuzzer (mirfuzz, `{oracle}` oracle){input}.");
    if files.iter().all(|held| is_generated(&held.origin)) {
        text += " It has not been seen in code compiled from source.";
    }
    if reproducer.form != Form::Original {
        text += " The file was reduced automatically.";
    }
    text
}

fn related(detail: &Detail) -> Option<String> {
    let symptoms = detail
        .symptoms
        .iter()
        .map(|other| format!("- {}: {}", code(&other.pass), code(&other.title)));
    let links = detail
        .duplicate_links
        .iter()
        .map(|duplicate| format!("- {}", code(&duplicate.link)));
    let lines = Vec::from_iter(symptoms.chain(links)).join("\n");
    (!lines.is_empty()).then(|| format!("## Failures that seem to have the same cause\n\n{lines}"))
}
