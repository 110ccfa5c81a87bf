//! Progress on standard error: one line that updates on a terminal, and plain lines elsewhere.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use mirfuzz_reducer::Progress;

const ERASE_LINE: &str = "\r\x1b[K";
/// The least time between two plain lines.
const LINE_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Meter {
    on_terminal: bool,
    started: Instant,
    last_line: Option<Instant>,
    /// The tests of earlier searches, and of this one.
    earlier_tests: usize,
    tests: usize,
}

impl Meter {
    pub(super) fn new() -> Self {
        Meter {
            on_terminal: io::stderr().is_terminal(),
            started: Instant::now(),
            last_line: None,
            earlier_tests: 0,
            tests: 0,
        }
    }

    pub(super) fn show(&mut self, progress: Progress<'_>) {
        self.tests = progress.tests;
        let tests = self.earlier_tests + self.tests;
        let line = format!("{}; {tests} tests; {}", progress.best.size(), progress.pass);
        if self.on_terminal {
            write(format_args!("{ERASE_LINE}{line}"));
        } else if self
            .last_line
            .is_none_or(|last| last.elapsed() >= LINE_INTERVAL)
        {
            self.last_line = Some(Instant::now());
            self.say(line);
        }
    }

    pub(super) fn start_again(&mut self, reason: &str) {
        self.earlier_tests += std::mem::take(&mut self.tests);
        self.say(reason);
    }

    pub(super) fn summarize(&self) {
        let ended = if mirfuzz_llvm::interrupt::requested() {
            "interrupted"
        } else {
            "ended"
        };
        let tests = self.earlier_tests + self.tests;
        let seconds = self.started.elapsed().as_secs_f64();
        // llvm-reduce counts its own.
        match tests {
            0 => self.say(format_args!("{ended} after {seconds:.1} s")),
            _ => self.say(format_args!(
                "{ended} after {tests} tests in {seconds:.1} s"
            )),
        }
    }

    pub(super) fn say(&self, line: impl Display) {
        self.clear();
        crate::output::say_line(line);
    }

    pub(super) fn clear(&self) {
        if self.on_terminal {
            write(ERASE_LINE);
        }
    }
}

/// A reader of progress that has gone away is no reason to stop.
fn write(text: impl Display) {
    let _ = io::stderr().write_all(text.to_string().as_bytes());
}
