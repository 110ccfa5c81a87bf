//! One line of progress on standard error: rewritten on a terminal, and now and then in a log.

use crate::output::say;
use std::io::{IsTerminal, stderr};
use std::time::{Duration, Instant};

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

pub(crate) fn bar(done: usize, total: usize) -> String {
    const WIDTH: usize = 24;
    format!("[{:WIDTH$}]", "#".repeat(WIDTH * done / total.max(1)))
}
