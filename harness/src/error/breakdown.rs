//! What breaks a nightly run.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

#[derive(Debug, thiserror::Error)]
pub enum Breakdown {
    #[error("there is no fuzz/Cargo.toml here: run this in mirfuzz's source, or pass --binaries")]
    NoProject,
    #[error("`cargo fuzz build` failed (to install it: cargo install cargo-fuzz)")]
    Build,
    #[error("cannot run {}: {cause}", program.display())]
    Run { program: PathBuf, cause: io::Error },
    #[error("{target} ended with {status}: {last_words} (see {})", log.display())]
    Fuzzer {
        target: &'static str,
        status: ExitStatus,
        last_words: String,
        log: PathBuf,
    },
    #[error("pruning the corpus of {target} failed (see {})", log.display())]
    Pruning { target: &'static str, log: PathBuf },
    #[error("the server is down; {0} uploads wait for the next run")]
    Undelivered(usize),
}

impl Breakdown {
    pub(crate) fn of_running(program: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Breakdown {
        |cause| Breakdown::Run {
            program: program.into(),
            cause,
        }
    }
}
