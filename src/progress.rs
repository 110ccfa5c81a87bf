//! One line of progress on standard error: rewritten on a terminal, and now and then in a log.

use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::output::say;

const LOG_EVERY: Duration = Duration::from_secs(10);
const ERASE_LINE: &str = "\r\x1b[K";
/// A line that wrapped could not be erased.
const NO_WRAP: &str = "\x1b[?7l";
const WRAP: &str = "\x1b[?7h";

pub(crate) struct Progress {
    is_terminal: bool,
    logged: Instant,
    line: String,
}

impl Progress {
    pub(crate) fn new() -> Progress {
        Progress {
            is_terminal: stderr().is_terminal(),
            logged: Instant::now(),
            line: String::new(),
        }
    }

    pub(crate) fn show(&mut self, line: &str) {
        line.clone_into(&mut self.line);
        self.draw();
    }

    /// A line that stays.
    pub(crate) fn say(&mut self, line: &str) {
        self.clear();
        say!("{line}");
        self.draw();
    }

    pub(crate) fn clear(&self) {
        if self.is_terminal {
            eprint!("{ERASE_LINE}");
        }
    }

    fn draw(&mut self) {
        if self.is_terminal {
            eprint!("{ERASE_LINE}{NO_WRAP}{}{WRAP}", self.line);
        } else if self.logged.elapsed() >= LOG_EVERY {
            self.logged = Instant::now();
            say!("{}", self.line);
        }
    }
}

/// The progress of threads that work off so many things. Its line goes when it is dropped.
pub(crate) struct Counter {
    total: usize,
    things: &'static str,
    state: Mutex<(Progress, usize)>,
}

impl Counter {
    pub(crate) fn new(total: usize, things: &'static str) -> Counter {
        let state = Mutex::new((Progress::new(), 0));
        Counter {
            total,
            things,
            state,
        }
    }

    pub(crate) fn one_more(&self) {
        let ((progress, done), Counter { total, things, .. }) = (&mut *self.state.lock(), self);
        *done += 1;
        progress.show(&format!(
            "{} {done} of {total} {things}",
            bar(*done, *total)
        ));
    }
}

impl Drop for Counter {
    fn drop(&mut self) {
        self.state.get_mut().0.clear();
    }
}

/// Tells someone who is watching why nothing happens.
pub(crate) fn announce_wait(reason: &str) {
    if stderr().is_terminal() {
        eprint!("{ERASE_LINE}");
        say!("{reason}");
    }
}

pub(crate) fn bar(done: usize, total: usize) -> String {
    const WIDTH: usize = 24;
    format!("[{:WIDTH$}]", "#".repeat(WIDTH * done / total.max(1)))
}
