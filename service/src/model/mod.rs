//! The types of the API. Times are seconds since 1970.

mod filter;
mod finding;
mod job;
mod retest;
mod run;
mod token;
mod word;

pub(crate) use filter::{Filter, Page, Sort, StateFilter};
pub(crate) use finding::{
    BuildResult, Detail, Event, EventKind, News, ReproducerInfo, Smallest, Triage,
};
pub use finding::{Finding, Receipt, State, StoredReproducer};
pub(crate) use job::{Job, JobOutput, JobRequest, JobState};
pub(crate) use retest::Retest;
pub use retest::{RetestOutcome, Retested};
pub(crate) use run::{KnownBuild, RunReport, RunSummary};
pub use run::{Run, Statistics, TargetStatistics};
pub use token::{Scope, Token};
pub(crate) use word::Word;

pub(crate) fn now() -> i64 {
    let elapsed = std::time::UNIX_EPOCH.elapsed();
    elapsed.map_or(0, |elapsed| elapsed.as_secs().cast_signed())
}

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
