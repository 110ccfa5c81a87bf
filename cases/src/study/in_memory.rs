//! What has been learned and is in memory, and what that has cost.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use mirfuzz_finding::Signature;
use mirfuzz_generator::{Catalogue, Dialect, Target, Vocabulary, Witness};
use mirfuzz_llvm::Args;
use mirfuzz_llvm::spending::Task;
use parking_lot::Mutex;

use super::survey::Survey;
use super::{Study, Suite};
use crate::Error;

/// Each takes a few MB, and a tenth of a second to load again.
const MOST_VOCABULARIES: usize = 96;

/// Locked while its value is made, so that it is made once.
type Slot<T> = Arc<Mutex<Option<Arc<T>>>>;
/// A dialect, and whether the other LLVM must understand it too.
type Key = (Dialect, bool);

#[derive(Debug, Default)]
pub struct Studies {
    suite: Arc<Suite>,
    catalogue: Slot<Catalogue>,
    memory: Mutex<InMemory>,
}

#[derive(Debug, Default)]
struct InMemory {
    vocabularies: HashMap<Key, Slot<Vocabulary>>,
    /// Those that are made, the one that was used last at the end.
    recent: Vec<Key>,
    surveys: HashMap<Target, Slot<Survey>>,
    unusable: HashSet<Dialect>,
    /// Whether each subtarget lacks each witness, by a hash of the two.
    support: HashMap<u64, bool>,
    /// How the back end of each triple has failed on what it lacks.
    lacks: HashSet<(String, Signature)>,
    spent: Duration,
    spent_on_variations: Duration,
    news: Vec<(Dialect, Study)>,
    told: HashSet<Dialect>,
}

impl Studies {
    /// With tests to learn from.
    pub fn of(suite: Arc<Suite>) -> Studies {
        Studies {
            suite,
            ..Studies::default()
        }
    }

    pub fn suite(&self) -> &Arc<Suite> {
        &self.suite
    }

    /// The time that all threads have spent on learning or on waiting for it, and the part of that
    /// for variations.
    pub(super) fn spent(&self) -> (Duration, Duration) {
        let memory = self.memory.lock();
        (memory.spent, memory.spent_on_variations)
    }

    pub(super) fn varying<T>(&self, learn: impl FnOnce() -> T) -> T {
        let (began, learned) = (Instant::now(), learn());
        self.memory.lock().spent_on_variations += began.elapsed();
        learned
    }

    /// What came of the dialects that were first learned since the last call.
    pub fn take_news(&self) -> Vec<(Dialect, Study)> {
        std::mem::take(&mut self.memory.lock().news)
    }

    /// Its vocabulary, if that costs nothing.
    pub fn at_hand_for(&self, dialect: Dialect) -> Option<Arc<Vocabulary>> {
        let slot = Arc::clone(self.memory.lock().vocabularies.get(&(dialect, false))?);
        slot.try_lock()?.clone()
    }

    /// Those whose vocabularies cost nothing.
    pub(super) fn at_hand(&self) -> Vec<Dialect> {
        self.memory
            .lock()
            .recent
            .iter()
            .map(|&(dialect, _)| dialect)
            .collect()
    }

    pub(super) fn is_unusable(&self, dialect: Dialect) -> bool {
        self.memory.lock().unusable.contains(&dialect)
    }

    pub(super) fn give_up(&self, dialect: Dialect) {
        self.memory.lock().unusable.insert(dialect);
    }

    pub(super) fn tell(&self, dialect: Dialect, study: Study) {
        self.memory.lock().news.push((dialect, study));
    }

    pub(super) fn kept_vocabulary(
        &self,
        dialect: Dialect,
        shared: bool,
        learn: impl FnOnce(&mut Study) -> Result<Vocabulary, Error>,
    ) -> Result<Arc<Vocabulary>, Error> {
        let key = (dialect, shared);
        let slot = Arc::clone(self.memory.lock().vocabularies.entry(key).or_default());
        let vocabulary = self.fill(&slot, || {
            let mut study = Study::default();
            let learned = learn(&mut study);
            if self.memory.lock().told.insert(dialect) {
                self.tell(dialect, study);
            }
            learned
        })?;
        let mut memory = self.memory.lock();
        memory.recent.retain(|&other| other != key);
        memory.recent.push(key);
        if memory.recent.len() > MOST_VOCABULARIES {
            let oldest = memory.recent.remove(0);
            memory.vocabularies.remove(&oldest);
        }
        Ok(vocabulary)
    }

    pub(super) fn kept_catalogue(
        &self,
        make: impl FnOnce() -> Result<Catalogue, Error>,
    ) -> Result<Arc<Catalogue>, Error> {
        self.fill(&self.catalogue, make)
    }

    /// None if that is not known.
    pub(super) fn is_lacking(&self, subtarget: &Args, witness: &Witness) -> Option<bool> {
        self.memory
            .lock()
            .support
            .get(&hashed(subtarget, witness))
            .copied()
    }

    pub(super) fn note_support(&self, subtarget: &Args, witness: &Witness, is_lacking: bool) {
        self.memory
            .lock()
            .support
            .insert(hashed(subtarget, witness), is_lacking);
    }

    pub(super) fn is_first_lack(&self, subtarget: &Args, signature: &Signature) -> bool {
        let triple = subtarget.value("mtriple").unwrap_or_default().to_owned();
        self.memory.lock().lacks.insert((triple, signature.clone()))
    }

    pub(super) fn survey(
        &self,
        target: Target,
        make: impl FnOnce() -> Result<Survey, Error>,
    ) -> Result<Arc<Survey>, Error> {
        let slot = Arc::clone(self.memory.lock().surveys.entry(target).or_default());
        self.fill(&slot, make)
    }

    fn fill<T>(
        &self,
        slot: &Slot<T>,
        make: impl FnOnce() -> Result<T, Error>,
    ) -> Result<Arc<T>, Error> {
        let began = Instant::now();
        let mut slot = slot.lock();
        let filled = match &*slot {
            Some(known) => Ok(Arc::clone(known)),
            None => Task::Learning
                .of(make)
                .map(|made| Arc::clone(slot.insert(Arc::new(made)))),
        };
        self.memory.lock().spent += began.elapsed();
        filled
    }
}

fn hashed(subtarget: &Args, witness: &Witness) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one((subtarget, witness))
}
