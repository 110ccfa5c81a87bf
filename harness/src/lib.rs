//! Runs many cases: campaigns, the cargo-fuzz targets, and the upkeep of a store.
//!
//! A [`Campaign`] draws its plans from a seed, and a [`guided::Fuzzer`] from libFuzzer's bytes. Both
//! play each as a [round](round).

mod activity;
mod campaign;
mod error;
mod feedback;
mod gravity;
pub mod guided;
mod harness;
#[cfg(feature = "store")]
pub mod import;
mod known;
#[cfg(feature = "store")]
pub mod nightly;
mod pursuit;
#[cfg(feature = "store")]
pub mod retest;
mod round;
mod tally;
mod target_report;

pub use activity::Activity;
pub use campaign::{Campaign, Limit, Notice, Observer, Operations, Reach, Shard, Totals};
pub use error::Error;
pub use harness::Harness;
pub use known::{Known, MalformedLine};
pub use pursuit::Goals;
pub use tally::Tally;
pub use target_report::TargetReport;
