//! The files that a fuzzer leaves: each crash as MIR or IR with its log, and how far it has got.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use mirfuzz_finding::{Signature, script};
use mirfuzz_llvm::process;
use serde::{Deserialize, Serialize};

use crate::ledger::{Entry, Kept, Ledger};
use crate::{Error, Tally};

/// After this many crashes of a finding on a target, only a shorter one is worth saving.
const WELL_KNOWN: u64 = 3;
const KEY_DIGITS: usize = 8;
const PROGRESS_FILE: &str = "progress.json";

/// What one process has done so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Progress {
    pub batches: u64,
    /// Those of LLVM that it has reached.
    pub blocks: usize,
    pub cpu_seconds: f64,
    pub targets: BTreeMap<String, Counts>,
    /// The crashes of each finding, by its id, whether or not they were saved.
    pub findings: BTreeMap<String, u64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counts {
    pub cases: u64,
    pub rejected: u64,
    #[serde(default)]
    pub skipped: u64,
    pub crashes: u64,
}

impl Progress {
    /// Of the fuzzer that writes to `folder`. It is all zeros before the first batch.
    pub fn read(folder: &Path) -> Progress {
        let json = fs::read(folder.join(PROGRESS_FILE)).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }
}

pub(super) struct Outbox {
    folder: PathBuf,
    progress: Progress,
    kept: Kept,
    /// Each failure that was saved since the last batch, with its file.
    pub(super) saved: Vec<String>,
}

impl Outbox {
    pub(super) fn new(folder: PathBuf) -> Outbox {
        Outbox {
            folder,
            progress: Progress::default(),
            kept: Kept::default(),
            saved: Vec::new(),
        }
    }

    pub(super) fn batches(&self) -> u64 {
        self.progress.batches
    }

    pub(super) fn count(&mut self, target: &str, tally: Tally) {
        let counts = self.progress.targets.entry(target.to_owned()).or_default();
        counts.cases += tally.cases;
        counts.rejected += tally.rejected;
        counts.skipped += tally.skipped;
        counts.crashes += tally.crashes;
    }

    /// After each batch.
    pub(super) fn report(&mut self, blocks: usize) -> Result<(), Error> {
        self.progress.batches += 1;
        self.progress.blocks = blocks;
        self.progress.cpu_seconds = process::cpu_time().as_secs_f64();
        let json = serde_json::json!(self.progress);
        self.write(PROGRESS_FILE, &json.to_string()).map(drop)
    }

    /// The file appears whole, since it may be read while the fuzzer runs.
    fn write(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.folder.join(name);
        let draft = self.folder.join(format!(".draft-{}", std::process::id()));
        match fs::write(&draft, text).and_then(|()| fs::rename(&draft, &path)) {
            Ok(()) => Ok(path),
            Err(cause) => Err(Error::Write { path, cause }),
        }
    }
}

impl Ledger for Outbox {
    type Error = Error;

    fn is_well_known(&mut self, signature: &Signature, target: &str, length: usize) -> bool {
        let is_known = self.kept.has(signature, target, length, WELL_KNOWN);
        if is_known {
            *self.progress.findings.entry(signature.id()).or_default() += 1;
        }
        is_known
    }

    /// That is done when the file is imported.
    fn wants_explained(&mut self, _: &Signature) -> bool {
        false
    }

    fn keep(&mut self, Entry { crash, .. }: Entry, length: usize) -> Result<(), Error> {
        let signature = &crash.failure.signature;
        self.kept.add(&crash, length);
        *self.progress.findings.entry(signature.id()).or_default() += 1;

        let name = format!("{}-{}", signature.id(), &crash.key[..KEY_DIGITS]);
        self.write(&format!("{name}.log"), &crash.failure.log)?;
        let text = &crash.reproducers[0].text;
        let extension = if script::is_mir(text) { "mir" } else { "ll" };
        let path = self.write(&format!("{name}.{extension}"), text)?;
        self.saved.push(format!("{signature} ({})", path.display()));
        Ok(())
    }
}
