//! The options that say where findings are kept, shared by the subcommands that use them.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use mirfuzz_service::{Database, Sink};
use tracing_subscriber::filter::LevelFilter;

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct File {
    /// The database file
    #[arg(long, global = true, default_value = "mirfuzz.db", value_name = "FILE")]
    pub(crate) db: PathBuf,
}

impl File {
    /// For commands that have no use for a new database, where a missing one is a mistyped name.
    pub(crate) fn existing(&self) -> Result<Database> {
        self.require()?;
        Ok(Database::open(&self.db)?)
    }

    fn require(&self) -> Result<()> {
        let path = self.db.display();
        ensure!(
            self.db.exists(),
            "there is no database {path}: name one with --db"
        );
        Ok(())
    }
}

/// A database file or a server.
#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    #[command(flatten)]
    pub(crate) file: File,

    /// A server to use in place of a file, with the token in MIRFUZZ_TOKEN
    #[arg(long, value_name = "URL", conflicts_with = "db")]
    pub(crate) server: Option<String>,
}

impl Options {
    /// Creates the file if there is none.
    pub(crate) fn sink(&self) -> Result<Sink> {
        log(LevelFilter::WARN);
        Ok(match &self.server {
            Some(url) => Sink::connect(url)?,
            None => Sink::open(&self.file.db)?,
        })
    }

    pub(crate) fn existing(&self) -> Result<Sink> {
        if self.server.is_none() {
            self.file.require()?;
        }
        self.sink()
    }
}

/// Sends the service's log to standard error. The first call decides the level.
pub(crate) fn log(level: LevelFilter) {
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr);
    let _ = log.with_max_level(level).with_target(false).try_init();
}
