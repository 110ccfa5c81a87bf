//! The files that a fuzzer leaves: each crash as MIR with its log, and how far it has got.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use mirfuzz_finding::{Crash, Signature};
use mirfuzz_llvm::process;
use serde::{Deserialize, Serialize};

use crate::Error;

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
    /// How many crashes were saved for each finding and target, and the shortest.
    saved: HashMap<(Signature, String), (u64, usize)>,
}

impl Outbox {
    pub(super) fn new(folder: PathBuf) -> Outbox {
        Outbox {
            folder,
            progress: Progress::default(),
            saved: HashMap::new(),
        }
    }

    pub(super) fn batches(&self) -> u64 {
        self.progress.batches
    }

    pub(super) fn counts(&mut self, target: &str) -> &mut Counts {
        self.progress.targets.entry(target.to_owned()).or_default()
    }

    /// Counts the failure of a function of `length` bytes, if it has nothing more to teach.
    pub(super) fn count_if_known(
        &mut self,
        signature: &Signature,
        target: &str,
        length: usize,
    ) -> bool {
        let saved = self.saved.get(&(signature.clone(), target.to_owned()));
        let is_known = saved.is_some_and(|&(count, least)| count >= WELL_KNOWN && least <= length);
        if is_known {
            *self.progress.findings.entry(signature.id()).or_default() += 1;
        }
        is_known
    }

    /// Returns the path of the MIR file.
    pub(super) fn save(&mut self, crash: &Crash, length: usize) -> Result<PathBuf, Error> {
        let signature = &crash.failure.signature;
        let key = (signature.clone(), crash.target.clone());
        let (count, least) = self.saved.entry(key).or_insert((0, length));
        (*count, *least) = (*count + 1, length.min(*least));
        *self.progress.findings.entry(signature.id()).or_default() += 1;

        let name = format!("{}-{}", signature.id(), &crash.key[..KEY_DIGITS]);
        self.write(&format!("{name}.log"), &crash.failure.log)?;
        self.write(&format!("{name}.mir"), &crash.reproducers[0].text)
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
