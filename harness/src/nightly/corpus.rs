//! One fuzz target's inputs, which last from night to night.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use arbitrary::Unstructured;
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Setup};

use super::Result;
use crate::{Error, Harness};

/// Each worker runs all of a corpus before it makes anything new, at a few batches a second.
const MOST_BATCHES: usize = 1500;
const SEED_FILES: u64 = 32;
const SEED_STEPS: usize = 12;

pub(super) struct Corpus {
    pub(super) folder: PathBuf,
}

impl Corpus {
    pub(super) fn open(folder: PathBuf) -> Result<Corpus> {
        fs::create_dir_all(&folder).map_err(Error::writing(&folder))?;
        Ok(Corpus { folder })
    }

    pub(super) fn files(&self) -> Result<Vec<PathBuf>> {
        let entries = fs::read_dir(&self.folder)?;
        let paths = entries.map(|entry| Ok(entry?.path()));
        paths.collect()
    }

    /// Random bytes would take the night to become MIR.
    pub(super) fn seed_with_text(&self, harness: &Harness, menu: &Menu) -> Result<()> {
        for seed in 0..SEED_FILES {
            let mut dice = Dice::new(&[seed]);
            let setup = Setup::draw(&mut Unstructured::new(&dice.bytes(Setup::BYTES)), menu);
            let batch = harness
                .maker()
                .generate(&setup, &[dice.bytes(SEED_STEPS * STEP_BYTES)])?;
            fs::write(self.folder.join(format!("seed-{seed}")), batch.text())?;
        }
        Ok(())
    }

    /// Held while pruning, since two shards at it might each drop what the other relies on. None
    /// if another has it.
    pub(super) fn lock(&self) -> Result<Option<File>> {
        let lock = File::create(self.folder.with_extension("lock"))?;
        Ok(lock.try_lock().is_ok().then_some(lock))
    }

    /// The oldest go, since what they reached first is what random batches reach soon.
    pub(super) fn keep_newest_batches(&self) -> Result<()> {
        let mut files = self.files()?;
        files.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
        let surplus = files.len().saturating_sub(MOST_BATCHES);
        Ok(files[..surplus].iter().try_for_each(fs::remove_file)?)
    }

    /// Drops those of `files` whose contents libFuzzer has not merged into `merged`.
    pub(super) fn keep_merged(files: &[PathBuf], merged: &Path) -> Result<()> {
        let contents = |path: io::Result<fs::DirEntry>| fs::read(path?.path());
        let kept: HashSet<_> = fs::read_dir(merged)?
            .map(contents)
            .collect::<io::Result<_>>()?;
        for path in files {
            if !kept.contains(&fs::read(path)?) {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }
}
