//! `--known` and `--update-known`, shared by `fuzz` and `check`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use mirfuzz_finding::Signature;
use mirfuzz_harness::{Known, MalformedLine};

use crate::output::{Located, say};
use crate::output_file::OutputFile;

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
    pub(crate) fn path(&self) -> Option<&Path> {
        self.known.as_deref()
    }

    pub(crate) fn read(&self) -> Result<Option<Known>> {
        let Some(path) = &self.known else {
            return Ok(None);
        };
        if self.update_known {
            OutputFile::new(path, &[] as &[&Path])?;
        }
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
        known: &Known,
        seen: &[(&Signature, &str)],
        tested: &BTreeSet<&str>,
        absence: &str,
    ) -> Result<bool> {
        let covered = Vec::from_iter(
            seen.iter()
                .map(|&(signature, target)| (target, known.id_for(signature, target))),
        );
        for (target, id, line) in known
            .entries()
            .filter(|(target, ..)| tested.contains(target))
        {
            if !covered.contains(&(target, Some(id))) {
                say!("{absence}: {line}");
            } else if !self.update_known && !seen.iter().any(|(signature, _)| signature.id() == id)
            {
                say!(
                    "note: this line of an earlier release may cover several bugs, until --update-known makes it exact: {line}"
                );
            }
        }
        let Some(path) = self.path().filter(|_| self.update_known) else {
            return Ok(covered.iter().any(|(_, id)| id.is_none()));
        };
        let mut added = 0;
        OutputFile::new(path, &[] as &[&Path])?.update(|| {
            // Others may have added to it since it was read.
            let mut known = self.read()?.unwrap_or_default();
            added = known.update(seen);
            Ok(known.to_string())
        })?;
        say!("Added {added} to {}", path.display());
        Ok(false)
    }
}
