//! `mirfuzz token`: who may use a server.

use anyhow::Result;
use mirfuzz_service::{Database, Permission};

use crate::output::{self, Status, say};
use crate::{store, stored_text};

const EXAMPLES: &str = "\
Examples:
  export MIRFUZZ_TOKEN=$(mirfuzz token create nightly)
  mirfuzz token create visitors --read-only
  mirfuzz token revoke nightly";

/// Manage a server's tokens. Once there has been one, every request needs one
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
    /// Let a server on loopback answer without a token again, once all are revoked
    Open,
}

pub(crate) fn run(Options { file, action }: &Options) -> Result<Status> {
    match action {
        Action::Create { name, read_only } => {
            let scope = if *read_only {
                Permission::Read
            } else {
                Permission::Write
            };
            let is_new = !file.db.exists();
            let database = Database::open(&file.db)?;
            if is_new {
                say!(
                    "warning: there was no database {}, so a new one was made",
                    file.db.display()
                );
            }
            output::print(database.create_token(name, scope)? + "\n")?;
        }
        Action::List => {
            for token in file.existing()?.tokens()? {
                let created = stored_text::time(token.created);
                output::print(format_args!("{}\t{}\t{created}\n", token.name, token.scope))?;
            }
        }
        Action::Revoke { name } => {
            let database = file.existing()?;
            database.revoke_token(name)?;
            if database.tokens()?.is_empty() {
                say!(
                    "That was the last token. Nobody gets in until `mirfuzz token create` or `mirfuzz token open`."
                );
            }
        }
        Action::Open => file.existing()?.open_to_all()?,
    }
    Ok(Status::Clean)
}
