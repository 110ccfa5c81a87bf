//! Why a check could not be made. A failure of LLVM is a verdict, never an error.

use std::io;
use std::path::PathBuf;

use mirfuzz_finding::Oracle;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Llvm(#[from] mirfuzz_llvm::Error),
    #[error("the `{oracle}` oracle is off: {reason}")]
    OracleOff { oracle: Oracle, reason: String },
    #[error("cannot generate for `{flags}`: {reason}")]
    Generator { flags: String, reason: String },
    #[error(transparent)]
    Oracle(mirfuzz_oracle::Error),
    #[error(transparent)]
    Unfit(#[from] crate::Unfit),
    #[cfg(feature = "store")]
    #[error(transparent)]
    Store(#[from] mirfuzz_service::Error),
    #[cfg(feature = "store")]
    #[error(transparent)]
    Nightly(#[from] crate::nightly::Breakdown),
    #[error("{} is larger than the limit of 1 MiB", .0.display())]
    LargeArtifact(PathBuf),
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        path: PathBuf,
        cause: walkdir::Error,
    },
    #[error("{} has no .ll test with an llc RUN: line for {targets}", path.display())]
    NothingToLearn { path: PathBuf, targets: String },
    #[error("cannot replay {}: {complaint}", artifact.display())]
    Replay {
        artifact: PathBuf,
        complaint: String,
    },
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("{name} cannot be `{value}`")]
    Variable { name: &'static str, value: String },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
}

impl From<mirfuzz_oracle::Error> for Error {
    fn from(error: mirfuzz_oracle::Error) -> Error {
        use mirfuzz_oracle::Error::{Generator, Llvm, Off};
        match error {
            Llvm(error) => Error::Llvm(error),
            Off { oracle, obstacle } => Error::OracleOff {
                oracle,
                reason: obstacle.to_string(),
            },
            Generator { flags, cause } => Error::Generator {
                flags,
                reason: cause.to_string(),
            },
            other => Error::Oracle(other),
        }
    }
}

impl Error {
    #[cfg(feature = "store")]
    pub(crate) fn writing(path: &std::path::Path) -> impl FnOnce(io::Error) -> Error {
        |cause| Error::Write {
            path: path.to_owned(),
            cause,
        }
    }

    /// Whether `llc` or an oracle turned down the options of one input, and would take others.
    pub fn is_about_options(&self) -> bool {
        matches!(
            self,
            Error::Llvm(mirfuzz_llvm::Error::Flags { .. }) | Error::OracleOff { .. }
        )
    }
}
