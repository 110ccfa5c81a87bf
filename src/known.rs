//! `--known` and `--update-known`, shared by `fuzz` and `check`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use mirfuzz_finding::Signature;
use mirfuzz_harness::{Known, MalformedLine};

use crate::output::{self, Located};

#[derive(clap::Args)]
#[group(skip)]
pub(crate) struct Options {
    /// A text file of the failures that are not new, one with its target on each line
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,

    /// Add the new failures to that file, which need not exist yet
    #[arg(long, requires = "known")]
    update_known: bool,
}

impl Options {
    pub(crate) fn read(&self) -> Result<Option<Known>> {
        let Some(path) = &self.known else {
            return Ok(None);
        };
        if self.update_known && !path.exists() {
            return Ok(Some(Known::default()));
        }
        let name = path.display();
        let text = fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
        let locate =
            |error: MalformedLine| Located(format!("{name}:{}:1: error: {error}", error.number));
        Ok(Some(text.parse().map_err(locate)?))
    }

    /// Takes the failures that were `seen` on the targets that were `tested`, and returns whether
    /// any is still new. Entries that were not seen are named after `absence`.
    pub(crate) fn settle(
        &self,
        mut known: Known,
        seen: &[(&Signature, &str)],
        tested: &BTreeSet<&str>,
        absence: &str,
    ) -> Result<bool> {
        for (target, id, line) in known
            .entries()
            .filter(|(target, ..)| tested.contains(target))
        {
            if !seen
                .iter()
                .any(|(signature, own)| *own == target && signature.id() == id)
            {
                eprintln!("{absence}: {line}");
            }
        }
        let added = seen
            .iter()
            .filter(|(signature, target)| known.add(signature, target))
            .count();
        let Some(path) = self.known.as_ref().filter(|_| self.update_known) else {
            return Ok(added > 0);
        };
        output::replace(path, &known.to_string())?;
        eprintln!("Added {added} to {}", path.display());
        Ok(false)
    }
}
