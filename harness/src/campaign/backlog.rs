//! The crashes that wait to be reduced: the shortest of each finding on each target.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use mirfuzz_finding::{Oracle, Signature};
use mirfuzz_triage::Confirmed;

/// How often one finding is reduced on one target, if the result stays large.
const ATTEMPTS: u32 = 3;
/// How long a reduction takes, until some have been timed.
const FIRST_GUESS: Duration = Duration::from_secs(4);

#[derive(Default)]
pub(super) struct Backlog {
    waiting: Vec<Confirmed>,

    attempts: HashMap<(Signature, String), u32>,
    started: HashSet<Signature>,
    /// Those that have IR.
    pub(super) lifted: HashSet<Signature>,
    /// The time that reductions have taken.
    pub(super) spent: Duration,
    done: u32,
}

fn key(entry: &Confirmed) -> (Signature, String) {
    (
        entry.crash.failure.signature.clone(),
        entry.crash.target.clone(),
    )
}

fn length(entry: &Confirmed) -> usize {
    entry.file.units[0].text.len()
}

impl Backlog {
    pub(super) fn add(&mut self, entry: Confirmed) {
        let own = key(&entry);
        match self.waiting.iter_mut().find(|other| key(other) == own) {
            Some(other) if length(&entry) < length(other) => *other = entry,
            None if self
                .attempts
                .get(&own)
                .is_none_or(|&attempts| attempts < ATTEMPTS) =>
            {
                self.waiting.push(entry)
            }
            _ => {}
        }
    }

    pub(super) fn account(&mut self, time: Duration) {
        (self.spent, self.done) = (self.spent + time, self.done + 1);
    }

    /// How long one reduction for each finding that has had none would take.
    pub(super) fn time_for_new_findings(&self) -> Duration {
        let signatures = self
            .waiting
            .iter()
            .map(|entry| &entry.crash.failure.signature);
        let count = HashSet::<_>::from_iter(
            signatures.filter(|signature| !self.started.contains(signature)),
        )
        .len();
        (self.spent + FIRST_GUESS) / (self.done + 1) * count as u32
    }

    /// A finding that has never been reduced comes first. Then comes wrong code, and then the longest
    /// input, which needs it most.
    pub(super) fn take(&mut self) -> Option<Confirmed> {
        let rank = |entry: &Confirmed| {
            (
                self.started.contains(&entry.crash.failure.signature),
                !matches!(
                    entry.crash.failure.signature.oracle,
                    Oracle::Execution | Oracle::ValueFlow
                ),
                Reverse(length(entry)),
            )
        };
        let best = (0..self.waiting.len()).min_by_key(|&index| rank(&self.waiting[index]))?;
        let entry = self.waiting.swap_remove(best);
        *self.attempts.entry(key(&entry)).or_default() += 1;
        self.started.insert(entry.crash.failure.signature.clone());
        Some(entry)
    }

    /// One crash of each finding that has never been reduced.
    pub(super) fn one_of_each_finding(&mut self) -> Vec<Confirmed> {
        self.waiting.sort_by_key(length);
        let mut seen = self.started.clone();
        let is_first = |entry: &&Confirmed| seen.insert(entry.crash.failure.signature.clone());
        self.waiting.iter().filter(is_first).cloned().collect()
    }
}
