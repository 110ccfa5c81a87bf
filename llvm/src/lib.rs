//! The LLVM under test: finding it, running its `llc`, and asking it about its targets.
//!
//! LLVM is never linked in. Everything here starts a child process, and ends it.

mod args;
mod binary;
mod confinement;
mod error;
pub mod interrupt;
mod passes;
pub mod process;
mod role;
mod run_line;
mod search_path;
pub mod spending;
mod toolchain;
pub mod waiting;
pub mod whole_file;

pub use args::Args;
pub use binary::{CodeMap, Function, Lines, Place};
pub use confinement::{Confinement, Unconfinable};
pub use error::{Error, Fault};
pub use passes::{Boundary, Passes};
pub use role::{Role, is_same_name};
pub use toolchain::{
    Coverage, DependsOn, Help, Language, Llvm, Parameter, Pass, Pipeline, Processors, Selectable,
    Sieve, Signature, Watch,
};
