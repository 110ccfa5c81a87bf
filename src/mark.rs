//! `mirfuzz mark`: triage, as on a finding's page.

use anyhow::Result;
use mirfuzz_service::{Finding, State, Triage};
use serde_json::json;

use crate::output::{self, Status, say};
use crate::store::{self, keyword};
use crate::stored_text::line;

const EXAMPLES: &str = "\
Examples:
  mirfuzz mark 6b3b confirmed --note 'Also on main.'
  mirfuzz mark 6b3b reported --link https://github.com/llvm/llvm-project/issues/1
  mirfuzz mark 4936 duplicate --of 6b3b
  mirfuzz mark 6b3b 4936 ignored --target riscv";

/// Set the state of findings. Any other state undoes `duplicate`
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    /// Each is an id, a prefix of one, or the address of a page. All are changed, or none
    #[arg(value_name = "ID", required = true, num_args = 1..)]
    ids: Vec<String>,

    #[arg(value_parser = keyword::<State>())]
    state: State,

    /// With `ignored`, leaves the findings as they are for other targets. With another state, undoes that
    #[arg(long)]
    target: Option<String>,

    /// Where it was reported, which `reported` needs. An empty one removes it
    #[arg(long, value_name = "URL")]
    link: Option<String>,

    /// The original, which `duplicate` needs
    #[arg(long, value_name = "ID", required_if_eq("state", "duplicate"))]
    of: Option<String>,

    /// Added to its history
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    /// Also take it out of its cause, whatever the evidence
    #[arg(long)]
    apart: bool,

    /// Print the finding as JSON, or {"findings"} for several ids
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    store: store::Options,
}

pub(crate) fn run(options: &Options) -> Result<Status> {
    let sink = options.store.for_triage()?;
    let change = Triage {
        state: Some(options.state),
        target: options.target.clone(),
        link: options.link.clone(),
        duplicate_of: options.of.clone(),
        note: options.note.clone(),
        apart: options.apart.then_some(true),
        ..Triage::default()
    };
    let findings = match &options.ids[..] {
        [id] => vec![sink.triage(id, change)?],
        ids => sink.triage_all(ids, change)?,
    };
    if let Some(original) = &findings[0].duplicate_of {
        let theirs = sink.detail(original)?.finding.state;
        if !theirs.is_open() {
            say!("warning: {original} is {theirs}, so this is not among the open findings");
        }
    }
    match options.ids.len() {
        1 if options.json => output::print_json(json!(findings[0]))?,
        _ if options.json => output::print_json(json!({ "findings": findings }))?,
        _ => output::print(String::from_iter(findings.iter().map(outcome)))?,
    }
    Ok(Status::Clean)
}

fn outcome(
    Finding {
        id,
        state,
        duplicate_of,
        ignored_on,
        ..
    }: &Finding,
) -> String {
    match duplicate_of {
        Some(original) => format!("{id} is a duplicate of {original}\n"),
        None if *state == State::Ignored && !ignored_on.is_empty() => {
            format!("{id} is ignored for {}\n", line(&ignored_on.join(", ")))
        }
        None => format!("{id} is {state}\n"),
    }
}
