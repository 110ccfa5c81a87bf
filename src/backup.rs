//! `mirfuzz backup`: a copy of a database that is in use.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::output::Status;
use crate::store;

/// Copy the database, even while it is being served
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mirfuzz backup monday.db")]
pub(crate) struct Options {
    /// The file to create. To restore it, serve it
    copy: PathBuf,

    #[command(flatten)]
    file: store::File,
}

pub(crate) fn run(options: &Options) -> Result<Status> {
    options
        .file
        .existing()?
        .backup(&options.copy)
        .context("cannot make the backup")?;
    Ok(Status::Clean)
}
