//! Everything that can go wrong, in words that name the cause.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

use crate::Rejection;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Rejected(#[from] Rejection),
    #[error("the server died {0} times during this job")]
    DeadlyJob(u32),

    #[error("cannot open the database {}: {cause}", path.display())]
    Open { path: PathBuf, cause: Box<Error> },
    #[error("the disk is full; all that was stored before is intact")]
    DiskFull,
    #[error(
        "the disk failed a read or a write, or is over a quota; all that was stored before is intact"
    )]
    Disk,
    #[error("the database is corrupt ({0}); restore a backup, or try `.recover` in sqlite3")]
    Corrupt(String),
    #[error("it belongs to another program")]
    ForeignDatabase,
    #[error("it was written by a newer mirfuzz (schema {found}; this one reads up to {supported})")]
    NewerSchema { found: usize, supported: usize },
    #[error("{0}")]
    Database(String),
    #[error("another process has kept the database locked for too long")]
    Busy,

    #[error("cannot listen on {address}: {cause}")]
    Listen { address: String, cause: io::Error },
    #[error("{0} is not a loopback address, so it needs a token: run `mirfuzz token create NAME`")]
    TokensRequired(SocketAddr),
    #[error("cannot reach {url}: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("the server refused the request with status {status}: {message}")]
    Refused { status: u16, message: String },

    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Llvm(#[from] mirfuzz_llvm::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        let path = path.into();
        |cause| Error::File { path, cause }
    }
}

/// SQLite's primary result codes, which are the low byte of the extended ones.
mod sqlite {
    pub(super) const BUSY: u8 = 5;
    pub(super) const IO_ERROR: u8 = 10;
    pub(super) const CORRUPT: u8 = 11;
    pub(super) const FULL: u8 = 13;
    pub(super) const NOT_A_DATABASE: u8 = 26;

    pub(super) fn code(error: &sqlx::Error) -> Option<u8> {
        let extended: u32 = error.as_database_error()?.code()?.parse().ok()?;
        Some(extended as u8)
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        match (sqlite::code(&error), error.as_database_error()) {
            (Some(sqlite::FULL), _) => Error::DiskFull,
            (Some(sqlite::IO_ERROR), _) => Error::Disk,
            (Some(sqlite::CORRUPT | sqlite::NOT_A_DATABASE), Some(cause)) => {
                Error::Corrupt(cause.message().to_owned())
            }
            (Some(sqlite::BUSY), _) => Error::Busy,
            (_, Some(cause)) => Error::Database(cause.message().to_owned()),
            (_, None) => Error::Database(error.to_string()),
        }
    }
}
