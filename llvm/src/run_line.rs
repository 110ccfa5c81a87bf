//! The `llc` command of a test.

use mirfuzz_finding::script;

use crate::Args;

impl Args {
    /// The options of the first `llc` in the file's `RUN:` lines.
    pub fn from_run_line(file: &str) -> Option<Args> {
        // Redirections and the files that they name are no options, so `Args` leaves them out.
        script::llc_commands(file).next().map(Args::new)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pipes_and_redirections_are_left_out() {
        let file = "# RUN: not --crash llc-22 -mtriple=arm < %s -O2 2>&1 | FileCheck -x %s\n";
        assert_eq!(
            Args::from_run_line(file).unwrap().to_string(),
            "-mtriple=arm -O2"
        );
    }
}
