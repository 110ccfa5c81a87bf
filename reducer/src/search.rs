//! The search: looks ahead on the guess that every candidate will be rejected, tests what it sees in
//! parallel, and goes on from the first that is accepted.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::panic::resume_unwind;
use std::thread;

use mirfuzz_mir::Module;
use mirfuzz_mir::target::Description;

use crate::Candidate;
use crate::facts::{AllowedChanges, Facts};
use crate::filter::breaks_a_rule;
use crate::passes::{PASSES, Pass};
use crate::picker::Picker;
use crate::schedule::Cursor;
use crate::shapes;

/// The most candidates in the batch that follows a success.
const FIRST_BATCH: usize = 16;

/// Says which modules are still interesting.
pub trait Predicate: Sync {
    /// Why the reduction must stop.
    type Error: Send;

    /// The index of the first interesting candidate. The later ones need not be tested. All are cut
    /// from `best`, which is interesting.
    fn first_interesting(
        &self,
        best: &Candidate,
        candidates: &[Candidate],
    ) -> Result<Option<usize>, Self::Error>;

    /// Whether one call tests many candidates for little more than the price of one.
    fn is_batched(&self) -> bool {
        false
    }

    /// Whether `next` should be tested in one call with `batch`, which is not empty.
    fn joins(&self, _batch: &[Candidate], _next: &Candidate) -> bool {
        false
    }

    /// A quick filter: a candidate that it turns down is never tested.
    fn admits(&self, _candidate: &Candidate) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub target: Option<&'a Description>,
    pub allowed: AllowedChanges,
    /// How many calls of the predicate may run at once.
    pub jobs: NonZeroUsize,
}

/// The state after each round of tests.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    pub best: &'a Candidate,
    /// Whether this round found `best`.
    pub improved: bool,
    pub pass: &'static str,
    /// How many candidates have been judged.
    pub tests: usize,
}

/// Reduces `start`, which must be interesting, until no pass can cut more.
///
/// `watch` sees every improvement, so a caller that is stopped by an error has lost nothing.
pub fn reduce<P: Predicate>(
    start: Candidate,
    predicate: &P,
    options: Options<'_>,
    mut watch: impl FnMut(Progress<'_>) -> Result<(), P::Error>,
) -> Result<Candidate, P::Error> {
    let mut search = Search {
        facts: Facts::learn(start.module(), options.target, options.allowed),
        predicate,
        best: start,
        cursor: Cursor::new(predicate.is_batched()),
        sites: vec![None; PASSES.len()],
        rejected: HashSet::new(),
        offered_in_vain: 0,
    };
    let mut tests = 0;
    loop {
        let (batches, mut cursors) = search.look_ahead(options.jobs.get());
        if batches.is_empty() {
            return Ok(search.best);
        }
        let winner = first_interesting(predicate, &search.best, &batches)?;
        let mut candidates = batches.into_iter().flatten();
        let losers = winner.unwrap_or(cursors.len());
        for loser in candidates.by_ref().take(losers) {
            search.rejected.insert(fingerprint(&loser));
        }
        let improved = winner.is_some();
        tests += losers + usize::from(improved);
        let cursor = cursors.swap_remove(winner.unwrap_or(0));
        let pass = cursor.pass().name;
        if let Some(better) = candidates.next() {
            search.accept(better, cursor);
        }
        watch(Progress {
            best: &search.best,
            improved,
            pass,
            tests,
        })?;
    }
}

struct Search<'a, P> {
    facts: Facts<'a>,
    predicate: &'a P,
    best: Candidate,
    cursor: Cursor,
    /// How many sites each pass has in `best`, once counted.
    sites: Vec<Option<usize>>,
    rejected: HashSet<u64>,
    /// How many candidates have been offered since `best`.
    offered_in_vain: usize,
}

impl<P: Predicate> Search<'_, P> {
    /// Up to `jobs` batches, and the cursor at each of their candidates.
    fn look_ahead(&mut self, jobs: usize) -> (Vec<Vec<Candidate>>, Vec<Cursor>) {
        let mut batches: Vec<Vec<Candidate>> = Vec::new();
        let mut cursors = Vec::new();
        let mut offered = HashSet::new();
        while let Some(sites) = self.seek() {
            let candidate = self.cut(self.cursor.pass(), sites);
            if let Some(candidate) = candidate.filter(|new| offered.insert(fingerprint(new))) {
                let full = batches.len() == jobs;
                match batches.last_mut() {
                    Some(batch)
                        if self.has_room(batch) && self.predicate.joins(batch, &candidate) =>
                    {
                        batch.push(candidate)
                    }
                    _ if full => break,
                    _ => batches.push(vec![candidate]),
                }
                self.offered_in_vain += 1;
                cursors.push(self.cursor.clone());
            }
            self.cursor.rejected();
        }
        (batches, cursors)
    }

    /// What follows a success in its batch is wasted, so batches grow only while none comes.
    fn has_room(&self, batch: &[Candidate]) -> bool {
        batch.len() < FIRST_BATCH + self.offered_in_vain - batch.len()
    }

    fn seek(&mut self) -> Option<Range<usize>> {
        let count = |pass: &Pass| {
            let mut picker = Picker::new(0..0);
            pass.apply(&mut self.best.module().clone(), &self.facts, &mut picker);
            picker.asked()
        };
        self.cursor
            .seek(|index| *self.sites[index].get_or_insert_with(|| count(&PASSES[index])))
    }

    /// The best module cut at `sites`, if that is worth a test.
    fn cut(&self, pass: &Pass, sites: Range<usize>) -> Option<Candidate> {
        let mut module: Module = self.best.module().clone();
        pass.apply(&mut module, &self.facts, &mut Picker::new(sites))?;
        let is_faithful = self.facts.allowed != AllowedChanges::Free;
        if is_faithful {
            shapes::drop_orphaned_tables(self.best.module(), &mut module);
        }
        let candidate = Candidate::new(module);
        let (new, old) = (candidate.size(), self.best.size());
        let renamed = pass.renames && new == old && candidate.text() != self.best.text();
        let is_broken = |target| breaks_a_rule(self.best.module(), candidate.module(), target);
        let worthwhile = (new < old || renamed)
            && !self.rejected.contains(&fingerprint(&candidate))
            && !(is_faithful
                && shapes::loses_meaning(self.best.module(), candidate.module(), &self.facts))
            && !self.facts.target.is_some_and(is_broken)
            && self.predicate.admits(&candidate);
        worthwhile.then_some(candidate)
    }

    fn accept(&mut self, better: Candidate, cursor: Cursor) {
        let (new, old) = (better.size(), self.best.size());
        self.cursor = cursor;
        self.cursor
            .accepted((new.instructions, new.blocks) < (old.instructions, old.blocks));
        self.best = better;
        self.offered_in_vain = 0;
        self.sites.fill(None);
    }
}

/// Tests each batch on a thread of its own, and counts through them all.
fn first_interesting<P: Predicate>(
    predicate: &P,
    best: &Candidate,
    batches: &[Vec<Candidate>],
) -> Result<Option<usize>, P::Error> {
    // What the caller has set for its own thread, such as a deadline, then holds for the test too.
    if let [only] = batches {
        return predicate.first_interesting(best, only);
    }
    thread::scope(|scope| {
        let tests: Vec<_> = batches
            .iter()
            .map(|batch| scope.spawn(|| predicate.first_interesting(best, batch)))
            .collect();
        let mut before = 0;
        for (batch, test) in batches.iter().zip(tests) {
            if let Some(index) = test.join().unwrap_or_else(|panic| resume_unwind(panic))? {
                return Ok(Some(before + index));
            }
            before += batch.len();
        }
        Ok(None)
    })
}

fn fingerprint(candidate: &Candidate) -> u64 {
    let mut hasher = DefaultHasher::new();
    candidate.text().hash(&mut hasher);
    hasher.finish()
}
