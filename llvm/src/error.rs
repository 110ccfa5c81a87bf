//! What can go wrong around LLVM, as opposed to inside it.

use std::io;
use std::path::PathBuf;

use crate::Role;

/// Every message is one line, and names the remedy where there is one.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "no llc of LLVM {oldest} or later is on PATH: install llvm-22 and llvm-22-dev, or pass --llc PATH"
    )]
    NoLlc { oldest: u32 },
    #[error("cannot run {}: {cause}", program.display())]
    Run { program: PathBuf, cause: io::Error },
    #[error("{} is not LLVM's llc", .0.display())]
    NotLlc(PathBuf),
    #[error("{} is broken: {fault}", llc.display())]
    Broken { llc: PathBuf, fault: Fault },
    #[error("{} was replaced while it was in use: run the command again", llc.display())]
    Changed { llc: PathBuf },
    #[error(
        "cannot find the headers and libraries of {}: use an llc in its build tree, or install them beside it (on Debian: llvm-{major}-dev)",
        llc.display()
    )]
    NoDevelopmentFiles { llc: PathBuf, major: u32 },
    #[error("LLVM's headers are no longer in {}, where its build tree has them", folder.display())]
    NoSource { folder: PathBuf },
    #[error("the headers or the libraries of {} are not those of its llc: run `ninja llc` there", root.display())]
    UnfinishedBuild { root: PathBuf },
    #[error("this LLVM is built with libc++: install clang and libc++-dev, or set CXX")]
    NoLibcxx,
    #[error("the pipeline of `{flags}` has no pass {}", role.names().join(" or "))]
    NoPass { flags: String, role: Role },
    #[error(
        "the passes that `llc {flags}` runs are not those that it lists under -print-pipeline-passes: add `-- -enable-new-pm=false`"
    )]
    Unpaired { flags: String },
    #[error("no C++ compiler `{0}` to read LLVM's target tables with: install g++, or set CXX")]
    NoCompiler(String),
    #[error("cannot build the reader of LLVM's target tables: {0}")]
    BuildDescriber(String),
    #[error("cannot build the program that sifts intrinsics and CPUs: {0}")]
    BuildSieve(String),
    #[error("cannot describe the target `{flags}`: {reason}")]
    Describe { flags: String, reason: String },
    #[error("llc does not accept `{flags}`: {reason}")]
    Flags { flags: String, reason: String },
    #[error("cannot use the cache at {}: {cause} (MIRFUZZ_CACHE moves it)", path.display())]
    Cache { path: PathBuf, cause: io::Error },
    #[error("no coverage of this LLVM: {0}")]
    NoCoverage(String),
    #[error(
        "a file that others may have written is not run here, since llc cannot be confined: {0}"
    )]
    Unconfinable(#[from] crate::Unconfinable),
    #[error("interrupted")]
    Interrupted,
}

/// What is wrong with an `llc`, whatever its input.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it does not start: {0}")]
    DoesNotStart(String),
    #[error("it was killed from outside ({0}) {1} times in a row, as when memory is short")]
    Killed(String, usize),
    #[error("it exits with 0 and prints nothing")]
    Mute,
    /// Under other options it may work.
    #[error("it exits with 0 and prints nothing under `{0}`")]
    MuteUnder(String),
    #[error("it exits with 0 and leaves the function `{0}` out of its output")]
    DropsFunction(String),
    #[error("it names no pass under -print-after-all")]
    NamesNoPass,
    #[error("it fails on an empty function: {0}")]
    FailsOnAnything(String),
}
