//! Schedules many cases: campaigns, the cargo-fuzz targets, and the upkeep of a store.
//!
//! A [`Batch`] is an `llc` command with its input. [`Harness::check`] gives a [`Verdict`] on each
//! of its units under one oracle, and a [`Campaign`] draws batches and keeps what fails.

#[cfg(feature = "store")]
pub mod bisect;
mod campaign;
#[cfg(feature = "store")]
pub mod causes;
mod error;
pub mod guided;
mod harness;
#[cfg(feature = "store")]
pub mod import;
mod inspection;
mod known;
mod learning;
mod ledger;
#[cfg(feature = "store")]
pub mod nightly;
mod parallel;
mod regression_test;
#[cfg(feature = "store")]
mod renewal;
#[cfg(feature = "store")]
pub mod retest;
mod source;
#[cfg(feature = "store")]
mod standing;
#[cfg(feature = "store")]
mod translation;
mod verdict;

pub use campaign::{Activity, Campaign, Corpus, Limit, Notice, Observer, Reach, Shard, Totals};
pub use error::Error;
pub use harness::{Harness, declared_oracle};
pub use inspection::Inspection;
pub use known::{Known, MalformedLine};
pub use learning::Aptitude;
pub use ledger::Tally;
pub use mirfuzz_oracle::{Batch, Budget, Contrast, Step, Unit, oracles};
pub use parallel::map_in_parallel;
pub use regression_test::RegressionTest;
#[cfg(feature = "store")]
pub use renewal::is_outdated;
pub use source::{Command, Source, Unfit};
pub use verdict::Verdict;
