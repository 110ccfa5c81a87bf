//! What can go wrong around LLVM, as opposed to inside it.

use std::io;
use std::path::PathBuf;

/// Every message is one line, and names the remedy where there is one.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(
        "no llc of LLVM {oldest} or later is on PATH: install llvm-22 and llvm-22-dev, or pass --llc PATH"
    )]
    NoLlc { oldest: u32 },
    #[error("cannot run {}: {cause}", program.display())]
    Run { program: PathBuf, cause: io::Error },
    #[error("{} is not LLVM's llc", .0.display())]
    NotLlc(PathBuf),
    #[error(
        "no llvm-config of LLVM {version} beside {}: install LLVM's development package (llvm-{major}-dev)",
        llc.display()
    )]
    NoLlvmConfig {
        llc: PathBuf,
        version: String,
        major: u32,
    },
    #[error(
        "LLVM's headers are not in {directory}: install its development package (llvm-{major}-dev)"
    )]
    NoHeaders { directory: String, major: u32 },
    #[error("no C++ compiler `{0}` to read LLVM's target tables with: install g++, or set CXX")]
    NoCompiler(String),
    #[error("cannot build the reader of LLVM's target tables: {0}")]
    BuildDescriber(String),
    #[error("cannot describe the target `{flags}`: {reason}")]
    Describe { flags: String, reason: String },
    #[error("llc does not accept `{flags}`: {reason}")]
    Flags { flags: String, reason: String },
    #[error("cannot use the cache at {}: {cause} (MIRFUZZ_CACHE moves it)", path.display())]
    Cache { path: PathBuf, cause: io::Error },
    #[error("no coverage of this LLVM: {0}")]
    NoCoverage(String),
    #[error("interrupted")]
    Interrupted,
}
