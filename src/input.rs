//! A file named on the command line, with the `llc` options that go with it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail};
use mirfuzz_harness::Batch;
use mirfuzz_llvm::{Args, Language};
use mirfuzz_mir::{MAX_FILE_BYTES, Module};

use crate::output::Located;

pub(crate) struct Input {
    /// As messages name it.
    pub(crate) name: String,
    /// Without a byte order mark, and with `\n` after each line, as llc needs it.
    pub(crate) text: String,
    pub(crate) language: Language,
}

impl Input {
    /// `-` is standard input.
    pub(crate) fn read(path: &Path) -> Result<Input> {
        let name = if path == "-" {
            "<stdin>".to_owned()
        } else {
            path.display().to_string()
        };
        let read = || -> Result<String> {
            let source: Box<dyn Read> = if path == "-" {
                Box::new(std::io::stdin())
            } else {
                Box::new(File::open(path)?)
            };
            let text = std::io::read_to_string(source.take(MAX_FILE_BYTES as u64 + 1))?;
            if text.len() > MAX_FILE_BYTES {
                bail!(
                    "it is larger than the limit of {} MiB",
                    MAX_FILE_BYTES >> 20
                );
            }
            Ok(text)
        };
        let text = read().with_context(|| format!("cannot read {name}"))?;
        let is_ir = path.extension().is_some_and(|extension| extension == "ll");
        Ok(Input {
            name,
            text: with_plain_lines(text),
            language: if is_ir { Language::Ir } else { Language::Mir },
        })
    }

    /// The file under the options in `words`, or else under those of its first `RUN:` line.
    pub(crate) fn batch(&self, words: &[String]) -> Result<Batch> {
        if self.language == Language::Mir && !self.text.lines().any(|line| line.starts_with("name"))
        {
            let cause = Module::parse(&self.text).map_or_else(
                |error| error.message,
                |_| "it has no machine function".to_owned(),
            );
            bail!(Located(format!(
                "{}: error: not a MIR file: {cause}",
                self.name
            )));
        }
        let args = if words.is_empty() {
            Args::from_run_line(&self.text)
        } else {
            Some(Args::new(words))
        };
        let Some(args) = args else {
            bail!(
                "{} has no RUN: line with llc in it: give llc's options after `--`",
                self.name
            );
        };
        Ok(Batch::file(args, self.language, self.text.as_str()))
    }

    /// The error for input that the validity gate rejects for `reason`.
    pub(crate) fn invalid(&self, reason: &str) -> anyhow::Error {
        // llc writes `error: <stdin>:LINE:COL: message` of MIR, and `<stdin>:LINE:COL: error: message` of IR.
        let located = reason
            .split_once("<stdin>:")
            .or_else(|| reason.split_once("YAML:"))
            .and_then(|(_, rest)| rest.split_once(": "));
        Located(match located {
            Some((place, message)) if place.starts_with(|c: char| c.is_ascii_digit()) => {
                format!(
                    "{}:{place}: error: {}",
                    self.name,
                    message.trim_start_matches("error: ")
                )
            }
            _ => format!("{}: error: invalid input: {reason}", self.name),
        })
        .into()
    }
}

fn with_plain_lines(text: String) -> String {
    if text.ends_with('\n') && !text.starts_with('\u{feff}') && !text.contains('\r') {
        return text;
    }
    let lines = text.trim_start_matches('\u{feff}').lines();
    lines.flat_map(|line| [line, "\n"]).collect()
}
