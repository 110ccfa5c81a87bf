//! The files that a fuzzer leaves: each crash as MIR or IR with its log, and how far it has got.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mirfuzz_finding::{Crash, Oracle, script};
use mirfuzz_llvm::{spending, whole_file};
use mirfuzz_triage::Confirmed;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::round::Ledger;
use crate::{Activity, Error, Tally};

const KEY_DIGITS: usize = 8;
const PROGRESS_FILE: &str = "progress.json";
const ACTIVITY_FILE: &str = "activity.json";
/// It has thousands of names.
const ACTIVITY_EVERY: Duration = Duration::from_secs(5);

/// What one process has done so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Progress {
    pub batches: u64,
    /// Those of LLVM that it has reached.
    pub blocks: usize,
    pub cpu_seconds: f64,
    pub targets: BTreeMap<String, Tally>,
    #[serde(default)]
    pub oracles: BTreeMap<String, Tally>,
    /// The crashes of each finding, by its id, whether or not they were saved.
    pub findings: BTreeMap<String, u64>,
    /// Those of them that were not saved, by id and target.
    #[serde(default)]
    pub repeats: BTreeMap<String, BTreeMap<String, u64>>,
}

/// It is the default before the first batch.
fn read<T: DeserializeOwned + Default>(path: &Path) -> T {
    serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default()
}

impl Progress {
    /// Of the fuzzer that writes to `folder`.
    pub fn read(folder: &Path) -> Progress {
        read(&folder.join(PROGRESS_FILE))
    }
}

impl Activity {
    /// Of the fuzzer that writes to `folder`.
    pub fn read(folder: &Path) -> Activity {
        read(&folder.join(ACTIVITY_FILE))
    }
}

pub(super) struct Outbox {
    folder: PathBuf,
    progress: Progress,
    activity_written: Option<Instant>,
    /// Each failure that was saved since the last batch, with its file.
    pub(super) saved: Vec<String>,
}

impl Outbox {
    pub(super) fn new(folder: PathBuf) -> Outbox {
        Outbox {
            folder,
            progress: Progress::default(),
            activity_written: None,
            saved: Vec::new(),
        }
    }

    pub(super) fn batches(&self) -> u64 {
        self.progress.batches
    }

    /// After each batch.
    pub(super) fn report(&mut self, blocks: usize, activity: &Activity) -> Result<(), Error> {
        if (self.activity_written).is_none_or(|last| last.elapsed() >= ACTIVITY_EVERY) {
            self.write(ACTIVITY_FILE, &serde_json::json!(activity).to_string())?;
            self.activity_written = Some(Instant::now());
        }
        self.progress.batches += 1;
        self.progress.blocks = blocks;
        self.progress.cpu_seconds = spending::cpu_time().as_secs_f64();
        let json = serde_json::json!(self.progress);
        self.write(PROGRESS_FILE, &json.to_string()).map(drop)
    }

    /// The file appears whole, since it may be read while the fuzzer runs.
    fn write(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.folder.join(name);
        match whole_file::write(&path, text.as_bytes(), whole_file::Options::default()) {
            Ok(()) => Ok(path),
            Err(cause) => Err(Error::Write { path, cause }),
        }
    }
}

impl Ledger for Outbox {
    type Error = Error;

    /// That is done when the file is imported.
    const EXPLAINS: bool = false;

    fn count_again(&mut self, crash: Crash) -> Result<(), Error> {
        let id = crash.failure.signature.id();
        *self.progress.findings.entry(id.clone()).or_default() += 1;
        *self
            .progress
            .repeats
            .entry(id)
            .or_default()
            .entry(crash.target)
            .or_default() += 1;
        Ok(())
    }

    fn tally(&mut self, target: &str, oracle: Oracle, tally: Tally) -> Result<(), Error> {
        let Progress {
            targets, oracles, ..
        } = &mut self.progress;
        *targets.entry(target.to_owned()).or_default() += tally;
        *oracles.entry(oracle.to_string()).or_default() += tally;
        Ok(())
    }

    fn keep(&mut self, Confirmed { crash, .. }: Confirmed) -> Result<(), Error> {
        let signature = &crash.failure.signature;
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
