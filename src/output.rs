//! Results, errors and the exit status.

use std::fmt::Display;

use std::io::{self, Write};

use std::process::ExitCode;

use mirfuzz_cases::Unfit;
use mirfuzz_finding::words::visible;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Clean = 0,
    /// A finding, or a rejected file.
    Found = 1,
    /// A usage or environment error, or invalid input.
    Trouble = 2,
    /// Tells `git bisect run` to skip a commit.
    Untestable = 125,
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

/// As `eprintln!`, but nothing in the line can act on a terminal, and a reader that has gone away is
/// no reason to stop.
macro_rules! say {
    ($($words:tt)*) => { $crate::output::say_line(format_args!($($words)*)) };
}
pub(crate) use say;

pub(crate) fn say_line(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", visible(&line.to_string()));
}

/// Writes to standard output, where nothing in `text` can act on a terminal.
pub(crate) fn print(text: impl Display) -> io::Result<()> {
    write(&visible(&text.to_string()))
}

/// JSON itself escapes only the control characters below the space.
pub(crate) fn print_json(json: impl Display) -> io::Result<()> {
    let escape = |letter: char| match letter.is_control() && letter > ' ' {
        true => format!("\\u{:04x}", u32::from(letter)),
        false => letter.to_string(),
    };
    write(&(String::from_iter(format!("{json:#}").chars().map(escape)) + "\n"))
}

/// A reader that has gone away, as `head` does, is no error.
fn write(text: &str) -> io::Result<()> {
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
    match is_located(error) {
        true => say!("{error}"),
        false => say!("error: {error:#}"),
    }
    Status::Trouble
}

/// Whether `llc` is broken or gone, or the user has had enough, so that no other file need be tried.
pub(crate) fn ends_everything(error: &anyhow::Error) -> bool {
    use mirfuzz_llvm::Error::{Broken, Changed, Interrupted};
    let of_oracle = of_cases(error)
        .and_then(mirfuzz_cases::Error::of_oracle)
        .or(error.downcast_ref());
    let of_llvm = of_oracle
        .and_then(mirfuzz_oracle::Error::of_llvm)
        .or(error.downcast_ref());
    match of_llvm {
        Some(Broken { fault, .. }) => !matches!(fault, mirfuzz_llvm::Fault::MuteUnder(_)),
        other => matches!(other, Some(Changed { .. } | Interrupted)),
    }
}

/// Whether its message starts with a place in a file.
pub(crate) fn is_located(error: &anyhow::Error) -> bool {
    error.is::<Located>() || matches!(unfit(error), Some(Unfit::Invalid { .. }))
}

/// What is wrong with a user's file, if that is the error.
pub(crate) fn unfit(error: &anyhow::Error) -> Option<&Unfit> {
    match of_cases(error) {
        Some(mirfuzz_cases::Error::Unfit(unfit)) => Some(unfit),
        _ => error.downcast_ref(),
    }
}

fn of_cases(error: &anyhow::Error) -> Option<&mirfuzz_cases::Error> {
    let of_harness = error
        .downcast_ref()
        .and_then(mirfuzz_harness::Error::of_cases);
    let of_triage = error
        .downcast_ref()
        .and_then(mirfuzz_triage::Error::of_cases);
    of_harness.or(of_triage).or(error.downcast_ref())
}

/// Rows as lines, with each column as wide as its widest cell.
pub(crate) fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
