//! `mirfuzz regroup`: today's signatures for the crashes that an earlier release stored.

use anyhow::Result;

use crate::output::{self, Status};
use crate::store;

/// Read the stored logs again, and move crashes to the findings that they now belong to
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirfuzz regroup --dry-run")]
pub(crate) struct Options {
    #[command(flatten)]
    file: store::File,

    /// Only print what would move
    #[arg(long)]
    dry_run: bool,
}

pub(crate) fn run(options: &Options) -> Result<Status> {
    let database = options.file.existing()?;
    let moves = if options.dry_run {
        database.plan_regroup()?
    } else {
        database.regroup()?
    };
    for moved in &moves {
        let line = format!(
            "{} on {} -> {}  {}",
            moved.from,
            moved.target,
            moved.to.id(),
            moved.to
        );
        output::print(line.replace(char::is_control, " ") + "\n")?;
    }
    if moves.is_empty() {
        eprintln!("Every crash is where it belongs.");
    }
    Ok(Status::Clean)
}
