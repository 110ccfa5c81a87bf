//! `mirfuzz report`: the draft of a bug report that a finding's page has.

use anyhow::Result;
use serde_json::json;

use crate::output::{self, Status};
use crate::store;

/// Print a draft of a bug report for LLVM, in Markdown. Nothing is filed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirfuzz report 6b3b > issue.md")]
pub(crate) struct Options {
    #[command(flatten)]
    finding: store::Finding,

    #[command(flatten)]
    reproducer: store::Reproducer,

    /// Print {"title", "body"}, as GitHub's API takes an issue
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(options: &Options) -> Result<Status> {
    let finding = &options.finding;
    let draft = finding
        .store
        .for_triage()?
        .report(&finding.id, &options.reproducer.choice())?;
    if options.json {
        let (heading, body) = draft.split_once("\n\n").unwrap_or(("", &draft));
        let issue = json!({ "title": heading.trim_start_matches("# "), "body": body });
        output::print_json(issue)?;
    } else {
        output::print(draft)?;
    }
    Ok(Status::Clean)
}
