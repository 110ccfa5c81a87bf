//! The types of the API. Times are seconds since 1970.

/// An enum that is written as one word in JSON, URLs and the database.
macro_rules! keywords {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $word:tt,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        $visibility enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            $visibility const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

mod filter;
mod finding;
mod job;
mod retest;
mod run;
mod token;

pub(crate) use filter::{Filter, Page, Sort, StateFilter};
pub(crate) use finding::{
    BuildResult, Detail, Event, EventKind, News, ReproducerInfo, Smallest, Triage,
};
pub use finding::{Finding, Receipt, State, StoredReproducer};
pub(crate) use job::{Job, JobOutput, JobRequest, JobState};
pub(crate) use retest::Retest;
pub use retest::{Outcome, Retested};
pub(crate) use run::{KnownBuild, RunReport, RunSummary};
pub use run::{Run, Statistics, TargetStatistics};
pub use token::{Scope, Token};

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
