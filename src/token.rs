//! `mirfuzz token`: who may use a server.

use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use mirfuzz_service::{Database, Scope};

use crate::output::{self, Status};
use crate::store;

const EXAMPLES: &str = "\
Examples:
  export MIRFUZZ_TOKEN=$(mirfuzz token create nightly)
  mirfuzz token create visitors --read-only
  mirfuzz token revoke nightly";

/// Manage a server's tokens. Once there is one, every request needs one
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Options {
    #[command(flatten)]
    file: store::File,

    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a new token. It cannot be shown again
    Create {
        /// Whose it is, as the history of a finding will show it
        name: String,
        #[arg(long)]
        read_only: bool,
    },
    /// Print the name, scope and age of each token
    List,
    /// Refuse a token from now on
    Revoke { name: String },
}

pub(crate) fn run(Options { file, action }: &Options) -> Result<Status> {
    match action {
        Action::Create { name, read_only } => {
            let scope = if *read_only {
                Scope::Read
            } else {
                Scope::Write
            };
            output::print(Database::open(&file.db)?.create_token(name, scope)? + "\n")?;
        }
        Action::List => {
            for token in file.existing()?.tokens()? {
                let created = UNIX_EPOCH + Duration::from_secs(token.created.unsigned_abs());
                let created = humantime::format_rfc3339_seconds(created);
                output::print(format_args!("{}\t{}\t{created}\n", token.name, token.scope))?;
            }
        }
        Action::Revoke { name } => file.existing()?.revoke_token(name)?,
    }
    Ok(Status::Clean)
}
