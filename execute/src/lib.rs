//! Builds and runs functions of LLVM IR, and compares what they do with what they mean.
//!
//! A [`Subject`] is a function with the inputs that the reference evaluator chose for it. The
//! functions of a batch are compiled together under the command that is being tested. Their callers,
//! and the callees that they lack, are compiled apart at `-O0`. All go into one program, whose `main`
//! follows a script: write these bytes, call this, show those bytes. One run of the host or of QEMU
//! so serves every function and input.
//!
//! [`Accesses`] and [`Generic`] compare MIR with the same reference, and run nothing.
//! [`machine_code`] runs machine functions, whose only reference is another compilation.

mod accesses;
mod build;
mod caller;
mod generic;
mod link;
pub mod machine_code;
mod machines;
mod plan;
mod platform;
mod reproducer;
mod run;
mod subject;
mod verdict;

pub use accesses::{Accesses, MachineAccesses};
pub use build::Compiler;
pub use generic::Generic;
pub use link::LINKER;
pub use machines::{MACHINES, Machine, host_has_avx512};
pub use platform::{Platform, semantics};
pub use reproducer::Recipe;
pub use run::Runner;
pub use subject::Subject;
pub use verdict::{Mismatch, Symptom, Verdict};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Llvm(#[from] mirfuzz_llvm::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// Nothing is wrong, but this code cannot be run here.
    #[error("{0}")]
    Unrunnable(String),
}

fn unrunnable<T>(reason: impl std::fmt::Display) -> Result<T, Error> {
    Err(Error::Unrunnable(reason.to_string()))
}
