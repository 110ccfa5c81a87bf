//! Reads an `llc` command from the `RUN:` lines of a test. Nothing in them is ever executed.

use crate::Args;

impl Args {
    /// The options of the first `llc` in the file's `RUN:` lines.
    pub fn from_run_line(file: &str) -> Option<Args> {
        commands(file).find_map(|command| llc_options(&command))
    }
}

/// Each `RUN:` command, with its continuation lines joined.
fn commands(file: &str) -> impl Iterator<Item = String> {
    let mut parts = file.lines().filter_map(|line| {
        let (before, command) = line.split_once("RUN:")?;
        let is_marker = |c: char| c.is_whitespace() || "#;/\u{feff}".contains(c);
        before.chars().all(is_marker).then(|| command.trim())
    });
    std::iter::from_fn(move || {
        let mut command = parts.next()?.to_owned();
        while command.ends_with('\\') {
            command.pop();
            command.push(' ');
            command.push_str(parts.next().unwrap_or_default());
        }
        Some(command)
    })
}

fn llc_options(command: &str) -> Option<Args> {
    let words = shlex::split(command)?;
    let after_llc = words.iter().skip_while(|word| !is_llc(word));
    let mut words = after_llc.take_while(|word| !word.starts_with(['|', '&', ';']));
    words.next()?;
    // Redirections and the files that they name are no options, so `Args` leaves them out.
    Some(Args::new(words))
}

fn is_llc(word: &str) -> bool {
    let program = word.rsplit('/').next().unwrap_or(word);
    let program = program.trim_start_matches('%');
    program == "llc" || program == "llc_dwarf" || crate::discover::is_versioned(program, "llc")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn options(file: &str) -> Option<String> {
        Args::from_run_line(file).map(|args| args.to_string())
    }

    #[test]
    fn wrappers_pipes_and_redirections_are_left_out() {
        let file = "# RUN: not --crash llc-22 -mtriple=arm < %s -O2 2>&1 | FileCheck -x %s\n";
        assert_eq!(options(file).unwrap(), "-mtriple=arm -O2");
    }

    #[test]
    fn continuation_lines_are_joined_whatever_the_line_ends() {
        let file = "\u{feff}; RUN: rm -f %t\r\n; RUN: llc -O1 \\\r\n; RUN:   -run-pass 'a' %s";
        assert_eq!(options(file).unwrap(), "-O1 -run-pass=a");
    }

    #[test]
    fn prose_and_disabled_lines_are_no_commands() {
        assert_eq!(options("# XRUN: llc -O1\n# the RUN: llc line\n"), None);
    }
}
