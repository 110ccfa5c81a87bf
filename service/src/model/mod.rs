//! The types of the API. Times are seconds since 1970.

mod account;
pub(crate) mod back_end;
mod cause;
mod filter;
mod finding;
mod harm;
pub(crate) mod id;
mod job;
mod reproducer;
mod retest;
mod run;
mod tested;
mod token;
mod triage;
mod word;

pub(crate) use account::Account;
pub use cause::{Cause, Evidence, Joined};
pub(crate) use cause::{CausePage, Join};
pub(crate) use filter::Page;
pub use filter::{Filter, Sort, StateFilter};
pub use finding::{BuildResult, Detail, DuplicateLink, Event, EventKind, Finding, Receipt, State};
pub(crate) use finding::{News, Smallest, gist};
pub use harm::Harm;
pub(crate) use job::{Job, JobOutput, JobRequest, JobState};
pub(crate) use reproducer::{Addition, file_name};
pub use reproducer::{Choice, Language, ReproducerInfo, StoredReproducer};
pub(crate) use retest::Retest;
pub use retest::{RetestOutcome, Retested};
pub(crate) use run::{DatedBuild, KnownBuild, RunReport, RunSummary};
pub use run::{Ending, Run, Statistics, TargetStatistics};
pub use tested::{Blocks, Missed, Names, Tested, Touched};
pub use token::{Permission, Token};
pub(crate) use triage::{BulkTriage, Triaged};
pub use triage::{Seen, Triage};
pub(crate) use word::Word;

/// A hexadecimal string that nobody can guess.
pub(crate) fn random_hex<const BYTES: usize>() -> std::io::Result<String> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// The body of every error.
#[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
pub(crate) struct Problem {
    pub(crate) error: String,
}
