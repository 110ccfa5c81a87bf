//! The crashes that wait to be reduced: the shortest of each finding on each target.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use mirfuzz_finding::Signature;

use crate::ledger::Entry;

/// How often one finding is reduced on one target, if the result stays large.
const ATTEMPTS: u32 = 3;

#[derive(Default)]
pub(super) struct Backlog {
    waiting: Vec<Entry>,
    hits: HashMap<Signature, u64>,
    attempts: HashMap<(Signature, String), u32>,
    started: HashSet<Signature>,
    /// Those that have IR.
    pub(super) lifted: HashSet<Signature>,
    /// The time that reductions have taken.
    pub(super) spent: Duration,
}

impl Entry {
    fn key(&self) -> (Signature, String) {
        (
            self.crash.failure.signature.clone(),
            self.crash.target.clone(),
        )
    }

    fn length(&self) -> usize {
        self.file.units[0].text.len()
    }
}

impl Backlog {
    /// Counts a crash, and returns how many its finding now has.
    pub(super) fn count(&mut self, signature: &Signature) -> u64 {
        let hits = self.hits.entry(signature.clone()).or_default();
        *hits += 1;
        *hits
    }

    pub(super) fn add(&mut self, entry: Entry) {
        let key = entry.key();
        match self.waiting.iter_mut().find(|other| other.key() == key) {
            Some(other) if entry.length() < other.length() => *other = entry,
            None if self
                .attempts
                .get(&key)
                .is_none_or(|&attempts| attempts < ATTEMPTS) =>
            {
                self.waiting.push(entry)
            }
            _ => {}
        }
    }

    /// A finding that has never been reduced comes first, and then the shortest input.
    pub(super) fn take(&mut self) -> Option<Entry> {
        let rank = |entry: &Entry| {
            (
                self.started.contains(&entry.crash.failure.signature),
                entry.length(),
            )
        };
        let best = (0..self.waiting.len()).min_by_key(|&index| rank(&self.waiting[index]))?;
        let entry = self.waiting.swap_remove(best);
        *self.attempts.entry(entry.key()).or_default() += 1;
        self.started.insert(entry.crash.failure.signature.clone());
        Some(entry)
    }

    /// One crash of each finding that has never been reduced.
    pub(super) fn one_of_each_finding(&mut self) -> Vec<Entry> {
        self.waiting.sort_by_key(Entry::length);
        let mut seen = self.started.clone();
        let is_first = |entry: &&Entry| seen.insert(entry.crash.failure.signature.clone());
        self.waiting.iter().filter(is_first).cloned().collect()
    }
}
