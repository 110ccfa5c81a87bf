//! Why a run could not go on. A failure of LLVM is a judgement, never an error.

#[cfg(feature = "store")]
mod breakdown;

use std::io;
use std::path::PathBuf;

#[cfg(feature = "store")]
pub(crate) use breakdown::Breakdown;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Cases(#[from] mirfuzz_cases::Error),
    #[error(transparent)]
    Triage(#[from] mirfuzz_triage::Error),
    #[cfg(feature = "store")]
    #[error(transparent)]
    Store(#[from] mirfuzz_service::Error),
    #[cfg(feature = "store")]
    #[error(transparent)]
    Nightly(#[from] Breakdown),
    #[error("{} is larger than the limit of 1 MiB", .0.display())]
    LargeArtifact(PathBuf),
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

impl From<mirfuzz_llvm::Error> for Error {
    fn from(error: mirfuzz_llvm::Error) -> Error {
        Error::Cases(error.into())
    }
}

impl From<mirfuzz_oracle::Error> for Error {
    fn from(error: mirfuzz_oracle::Error) -> Error {
        Error::Cases(error.into())
    }
}

impl From<mirfuzz_cases::Unfit> for Error {
    fn from(error: mirfuzz_cases::Unfit) -> Error {
        Error::Cases(error.into())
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

    pub fn of_cases(&self) -> Option<&mirfuzz_cases::Error> {
        match self {
            Error::Cases(error) => Some(error),
            Error::Triage(error) => error.of_cases(),
            _ => None,
        }
    }
}
