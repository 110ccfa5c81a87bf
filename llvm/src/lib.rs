//! The LLVM under test: finding it, running its `llc`, and asking it about its targets.
//!
//! LLVM is never linked in. Everything here starts a child process, and ends it.

mod allow_list;
mod args;
mod bitcode;
mod build_tree;
mod cache;
mod confinement;
mod coverage;
mod describe;
mod describer;
mod discover;
mod error;
mod fork_server;
mod health;
mod help;
pub mod interrupt;
mod linkage;
mod passes;
mod pipeline;
pub mod process;
mod processors;
mod pruning;
mod revision;
mod role;
mod run;
mod run_line;
mod sieve;
mod speed;
mod toolchain;

pub use args::Args;
pub use cache::Scope;
pub use confinement::{Confinement, Unconfinable};
pub use coverage::Coverage;
pub use error::Error;
pub use health::Fault;
pub use help::Help;
pub use passes::{Boundary, Passes};
pub use pipeline::{Pass, Pipeline};
pub use processors::Processors;
pub use role::{Role, is_same_name};
pub use sieve::{Parameter, Selectable, Sieve, Signature};
pub use toolchain::{Language, Llvm};
