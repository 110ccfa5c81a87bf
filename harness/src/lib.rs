//! Runs LLVM on machine functions and judges what it does.
//!
//! A [`Batch`] is an `llc` command with its input. [`Harness::check`] gives a [`Verdict`] on each
//! of its units under one oracle.

mod batch;
mod campaign;
mod cases;
mod code;
mod debug_info;
mod dumps;
mod error;
mod gate;
pub mod guided;
mod harness;
mod misprints;
mod oracle;
mod reduce;
mod reproducer;
mod runner;
mod slice;
mod study;
mod violations;

pub use batch::{Batch, Unit};
pub use campaign::{Activity, Campaign, Corpus, Limit, Observer, Shard, Tally};
pub use error::Error;
pub use harness::{Harness, Verdict};
pub use oracle::oracles;
pub use reduce::{Budget, Step};
pub use reproducer::declared_oracle;
