//! The LLVM under test: finding it, running its `llc`, and asking it about its targets.
//!
//! LLVM is never linked in. Everything here starts a child process, and ends it.

mod args;
mod cache;
mod coverage;
mod describe;
mod discover;
mod error;
pub mod interrupt;
mod pipeline;
pub mod process;
mod run_line;
mod toolchain;

pub use args::Args;
pub use coverage::Coverage;
pub use error::Error;
pub use pipeline::{Pass, Pipeline};
pub use toolchain::{Language, Llvm};
