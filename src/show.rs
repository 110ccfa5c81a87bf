//! `mirfuzz show`: all that is known of one finding.

use anyhow::Result;
use mirfuzz_finding::words::counted;
use mirfuzz_service::{Detail, Finding};
use serde_json::json;

use crate::output::{self, Status};
use crate::store;
use crate::stored_text::{line, paragraph, table, time};

/// Show a finding: its failure, cause, builds, reproducers and history
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirfuzz show 6b3b")]
pub(crate) struct Options {
    #[command(flatten)]
    finding: store::Finding,

    /// Show it as it is on these targets or back ends
    #[arg(long)]
    target: Option<String>,

    /// Print it as JSON, as the API does
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(
    Options {
        finding,
        target,
        json,
    }: &Options,
) -> Result<Status> {
    let detail = finding
        .store
        .for_triage()?
        .detail_on(&finding.id, target.as_deref())?;
    match json {
        true => output::print_json(json!(detail))?,
        false => output::print(as_text(&detail))?,
    }
    Ok(Status::Clean)
}

fn as_text(detail: &Detail) -> String {
    let Finding {
        id, pass, title, ..
    } = &detail.finding;
    let symptoms = detail.symptoms.iter().map(|other| {
        [
            other.id.clone(),
            other.state.to_string(),
            format!("{}: {}", other.pass, other.title),
        ]
    });
    let evidence = detail.evidence.iter().map(|piece| {
        [
            piece.finding.clone(),
            piece.other.clone(),
            piece.text.clone(),
        ]
    });
    let builds = detail.results.iter().map(|result| {
        let assertions = if result.assertions {
            " with assertions"
        } else {
            ""
        };
        let proviso = match result.only_before_pass {
            true => " only from just before the pass",
            false => "",
        };
        [
            format!("LLVM {}{assertions}", result.version),
            result.committed.map(time).unwrap_or_default(),
            result.target.clone(),
            format!("{}{proviso}", result.verdict()),
            result.build.clone(),
        ]
    });
    let reproducers = detail.reproducers.iter().map(|file| {
        let form = json!(file.form).as_str().unwrap_or_default().to_owned();
        let size = counted(file.instructions, "instruction");
        let whose = if file.finding == *id {
            String::new()
        } else {
            format!("of the duplicate {}", file.finding)
        };
        [
            file.id.clone(),
            file.language.label().to_owned(),
            form,
            file.target.clone(),
            if file.is_flaky() {
                format!("{size}, flaky")
            } else {
                size
            },
            whose,
        ]
    });
    let history = detail.history.iter().map(|event| {
        [
            time(event.at),
            event.actor.clone().unwrap_or_default(),
            event.text.clone(),
        ]
    });
    let sections = [
        (line(&format!("{id}  {pass}: {title}")), facts(detail)),
        ("Failure".to_owned(), paragraph(detail.gist())),
        ("Same cause".to_owned(), table(symptoms)),
        ("Evidence".to_owned(), table(evidence)),
        ("Builds".to_owned(), table(builds)),
        ("Reproducers".to_owned(), table(reproducers)),
        ("History".to_owned(), table(history)),
    ];
    let sections = sections.into_iter().filter(|(_, body)| !body.is_empty());
    let sections = sections.map(|(heading, body)| {
        body.lines().fold(heading + "\n", |text, line| {
            text + format!("  {line}").trim_end() + "\n"
        })
    });
    Vec::from_iter(sections).join("\n")
}

fn facts(
    Detail {
        finding,
        duplicates,
        duplicate_links,
        apart_from,
        ..
    }: &Detail,
) -> String {
    let regression = if finding.regression {
        ", a regression"
    } else {
        ""
    };
    let marks = Vec::from_iter(finding.marks.iter().map(|mark| mark.label()));
    let links = duplicate_links
        .iter()
        .map(|one| format!("{} (of the duplicate {})", one.link, one.id));
    let links = Vec::from_iter(finding.link.clone().into_iter().chain(links));
    let facts = [
        ("State", format!("{}{regression}", finding.state)),
        (
            "Duplicate of",
            finding.duplicate_of.clone().unwrap_or_default(),
        ),
        ("Ignored for", finding.ignored_on.join(", ")),
        ("Link", links.join(", ")),
        ("Cause", finding.cause.clone()),
        ("Apart from", apart_from.join(", ")),
        ("Duplicates", duplicates.join(", ")),
        ("Harm", finding.harm.to_string()),
        ("Oracle", finding.oracle.to_string()),
        ("Credibility", marks.join(", ")),
        ("Targets", finding.targets_in_order().join(", ")),
        ("Crashes", finding.count.to_string()),
        ("First seen", time(finding.first_seen)),
        ("Last seen", time(finding.last_seen)),
    ];
    let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
    table(known.map(|(name, value)| [name.to_owned(), value]))
}
