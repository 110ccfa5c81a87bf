//! Results, errors and the exit status.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Clean = 0,
    /// A finding, or a rejected file.
    Found = 1,
    /// A usage or environment error, or invalid input.
    Trouble = 2,
    /// As a shell reports a program that Ctrl-C ended.
    Interrupted = 130,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        ExitCode::from(status as u8)
    }
}

/// An error that starts with the place that it is about, as in `FILE:LINE:COL: error: message`.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Located(pub(crate) String);

/// Writes to standard output. A reader that has gone away, as `head` does, is no error.
pub(crate) fn print(text: impl Display) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match write!(stdout, "{text}").and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

pub(crate) fn report(error: &anyhow::Error) -> Status {
    if mirfuzz_llvm::interrupt::requested() {
        return Status::Interrupted;
    }
    match error.downcast_ref::<Located>() {
        Some(located) => eprintln!("{located}"),
        None => eprintln!("error: {error:#}"),
    }
    Status::Trouble
}
