//! A failing input as a file that needs only LLVM.

use mirfuzz_finding::{Failure, Form, Oracle, Reproducer};
use mirfuzz_llvm::Language;

use crate::oracle::definition;
use crate::{Batch, Error, Harness};

/// Tells `check`, `reduce` and `retest` which property the file is about.
const ORACLE_LINE: &str = "ORACLE: ";
const FAILURE_LINE: &str = "FAILURE: ";

/// The oracle that a reproducer says it fails.
pub fn declared_oracle(file: &str) -> Option<Oracle> {
    let mut comments = file.lines().filter_map(comment);
    comments.find_map(|line| line.strip_prefix(ORACLE_LINE)?.parse().ok())
}

fn comment(line: &str) -> Option<&str> {
    let line = line.trim_start_matches('\u{feff}');
    Some(line.strip_prefix(['#', ';'])?.trim())
}

impl Harness {
    /// The file for a one-unit batch that fails with `failure`. Its `RUN:` lines take the place of
    /// any that the input had.
    pub fn reproducer(
        &self,
        batch: &Batch,
        failure: &Failure,
        form: Form,
    ) -> Result<Reproducer, Error> {
        let signature = &failure.signature;
        let commands = (definition(signature.oracle)?.run_lines)(self, batch)?;
        let marker = if batch.language == Language::Mir {
            '#'
        } else {
            ';'
        };
        let mut text = String::new();
        for command in commands {
            text += &format!("{marker} RUN: {command}\n");
        }
        text += &format!("{marker} {ORACLE_LINE}{}\n", signature.oracle);
        text += &format!(
            "{marker} {FAILURE_LINE}{}: {}\n",
            signature.pass, signature.title
        );
        let input = batch.text();
        let is_ours = |line: &str| {
            ["RUN:", ORACLE_LINE, FAILURE_LINE]
                .iter()
                .any(|start| line.starts_with(start))
        };
        let lines = input.trim_start_matches('\u{feff}').lines();
        text.extend(
            lines
                .filter(|line| !comment(line).is_some_and(is_ours))
                .flat_map(|line| [line, "\n"]),
        );
        let instructions = batch
            .module(0)
            .map_or(0, |module| module.instruction_count());
        Ok(Reproducer {
            form,
            text,
            instructions: u32::try_from(instructions).unwrap_or(u32::MAX),
            failure: Some(failure.clone()),
        })
    }
}
