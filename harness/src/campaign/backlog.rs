//! The crashes that wait to be reduced or lifted: the shortest of each finding on each target.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use mirfuzz_finding::{Crash, Signature};
use mirfuzz_oracle::Batch;
use mirfuzz_triage::Confirmed;

use crate::gravity::Gravity;

/// How often one finding is reduced on one target, if the result stays large.
const ATTEMPTS: u32 = 3;
/// How long a job takes, until some have been timed.
const FIRST_GUESS: Duration = Duration::from_secs(3);

pub(super) enum Job {
    Reduce(Confirmed),
    /// A crash that is reduced, with the file that it was reduced from.
    Lift(Crash, Batch),
}

#[derive(Default)]
pub(super) struct Backlog {
    waiting: Vec<Confirmed>,
    unlifted: Vec<(Crash, Batch)>,
    attempts: HashMap<(Signature, String), u32>,
    started: HashSet<Signature>,
    /// Those that have IR.
    pub(super) lifted: HashSet<Signature>,
    spent: Duration,
    done: u32,
    under_way: u32,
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

    pub(super) fn add_unlifted(&mut self, crash: Crash, original: Batch) {
        self.unlifted.push((crash, original));
    }

    /// Ends a job that was taken.
    pub(super) fn account(&mut self, time: Duration) {
        (self.spent, self.done) = (self.spent + time, self.done + 1);
        self.under_way -= 1;
    }

    fn usual_time(&self) -> Duration {
        (self.spent + FIRST_GUESS) / (self.done + 1)
    }

    /// What jobs have taken, and what those under way are likely to.
    pub(super) fn committed(&self) -> Duration {
        self.spent + self.usual_time() * self.under_way
    }

    /// How long one reduction for each finding that has had none would take, but for the hangs.
    pub(super) fn time_for_new_findings(&self) -> Duration {
        let signatures = self
            .waiting
            .iter()
            .filter(|entry| !entry.crash.failure.is_runaway())
            .map(|entry| &entry.crash.failure.signature);
        let count = HashSet::<_>::from_iter(
            signatures.filter(|signature| !self.started.contains(signature)),
        )
        .len();
        self.usual_time() * count as u32
    }

    /// The reduction of a finding that has never had one.
    pub(super) fn take_first(&mut self) -> Option<Job> {
        self.take_reduction(false)
    }

    /// A lift, or else the reduction of a finding on a further target.
    pub(super) fn take_later(&mut self) -> Option<Job> {
        let lifted = &self.lifted;
        (self.unlifted).retain(|(crash, _)| !lifted.contains(&crash.failure.signature));
        let gravity = |&index: &usize| Gravity::of(&self.unlifted[index].0.failure);
        let Some(gravest) = (0..self.unlifted.len()).max_by_key(gravity) else {
            return self.take_reduction(true);
        };
        self.under_way += 1;
        let (crash, original) = self.unlifted.swap_remove(gravest);
        Some(Job::Lift(crash, original))
    }

    /// The gravest comes first, and then the shortest, which takes least time. A hang takes as long as
    /// fifty crashes, and comes last.
    fn take_reduction(&mut self, is_started: bool) -> Option<Job> {
        let (best, _) = (self.waiting.iter().enumerate())
            .filter(|(_, entry)| {
                self.started.contains(&entry.crash.failure.signature) == is_started
            })
            .min_by_key(|(_, entry)| {
                let failure = &entry.crash.failure;
                (
                    failure.is_runaway(),
                    Reverse(Gravity::of(failure)),
                    length(entry),
                )
            })?;
        let entry = self.waiting.swap_remove(best);
        *self.attempts.entry(key(&entry)).or_default() += 1;
        self.started.insert(entry.crash.failure.signature.clone());
        self.under_way += 1;
        Some(Job::Reduce(entry))
    }

    /// One crash of each finding that has never been reduced.
    pub(super) fn one_of_each_finding(&mut self) -> Vec<Confirmed> {
        self.waiting.sort_by_key(length);
        let mut seen = self.started.clone();
        let is_first = |entry: &&Confirmed| seen.insert(entry.crash.failure.signature.clone());
        self.waiting.iter().filter(is_first).cloned().collect()
    }
}
