//! `mirfuzz mark`: triage, as on a finding's page.

use anyhow::Result;
use mirfuzz_service::{State, Triage};
use serde_json::json;

use crate::output::{self, Status, say};
use crate::store::{self, keyword};

const EXAMPLES: &str = "\
Examples:
  mirfuzz mark 6b3b confirmed --note 'Also on main.'
  mirfuzz mark 6b3b reported --link https://github.com/llvm/llvm-project/issues/1
  mirfuzz mark 4936 duplicate --of 6b3b";

/// Set a finding's state. Any other state undoes `duplicate`
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    #[command(flatten)]
    finding: store::Finding,

    #[arg(value_parser = keyword::<State>())]
    state: State,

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

    /// Print the finding as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: &Options) -> Result<Status> {
    let sink = options.finding.store.for_triage()?;
    let change = Triage {
        state: Some(options.state),
        link: options.link.clone(),
        duplicate_of: options.of.clone(),
        note: options.note.clone(),
        apart: options.apart.then_some(true),
        ..Triage::default()
    };
    let finding = sink.triage(&options.finding.id, change)?;

    let mut state = finding.state.to_string();
    if let Some(original) = &finding.duplicate_of {
        state = format!("a duplicate of {original}");
        let theirs = sink.detail(original)?.finding.state;
        if !theirs.is_open() {
            say!("warning: {original} is {theirs}, so this is not among the open findings");
        }
    }
    match options.json {
        true => output::print_json(json!(finding))?,
        false => output::print(format_args!("{} is {state}\n", finding.id))?,
    }
    Ok(Status::Clean)
}
