//! Draws batches, judges them on several workers, and records and reduces what fails.

mod activity;
mod backlog;
mod corpus;
mod damping;
mod plan;
mod worker;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use mirfuzz_finding::{Crash, Oracle, Signature};
use mirfuzz_generator::Menu;

use crate::{Error, Harness, Verdict};
pub use activity::Activity;
use backlog::Backlog;
pub use corpus::Corpus;
use plan::Planner;
pub use plan::Shard;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Campaign {
    pub menu: Menu,
    pub oracles: Vec<Oracle>,
    pub limit: Limit,
    pub seed: u64,
    pub shard: Shard,
    pub jobs: NonZero<usize>,
    pub reduce: bool,
    /// Files to mutate, beside the generated cases.
    pub corpus: Corpus,
    /// Whether to sample which passes change their input.
    pub activity: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Limit {
    /// What is found in this time steers what is drawn next.
    Time(Duration),
    /// The same seed gives the same cases, whatever they find.
    Cases(u64),
}

/// What came of the cases of one batch, or of many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    pub cases: u64,
    /// Those that failed the validity gate.
    pub rejected: u64,
    /// Those on which the oracle had nothing to say.
    pub skipped: u64,
    pub crashes: u64,
}

impl Tally {
    fn of_skipped(cases: usize) -> Tally {
        Tally {
            cases: cases as u64,
            skipped: cases as u64,
            ..Tally::default()
        }
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.cases += other.cases;
        self.rejected += other.rejected;
        self.skipped += other.skipped;
        self.crashes += other.crashes;
    }
}

/// Keeps and shows what a campaign finds. All workers call it.
pub trait Observer: Sync {
    type Error: From<Error> + Send;

    /// A confirmed crash. One that is reduced later comes again, with the same key.
    fn crashed(&self, crash: Crash) -> Result<(), Self::Error>;

    /// The instructions in the smallest reduced reproducer held, for one target or for any.
    fn smallest(
        &self,
        signature: &Signature,
        target: Option<&str>,
    ) -> Result<Option<u32>, Self::Error>;

    /// After each batch, with the totals for each target.
    fn progressed(
        &self,
        _totals: &BTreeMap<String, Tally>,
        _elapsed: Duration,
    ) -> Result<(), Self::Error> {
        Ok(())
    }

    /// A case that was rejected or skipped, and why.
    fn passed_over(&self, _origin: &str, _verdict: &Verdict) {}

    /// What is being done before the clock starts or after it stops, and how far that is.
    fn working(&self, _task: &str, _done: usize, _total: usize) {}
}

struct Run<'a, O> {
    campaign: &'a Campaign,
    harness: &'a Harness,
    observer: &'a O,
    started: Instant,
    state: Mutex<State>,
    /// Set when a worker ends with an error, so that the others end too.
    broken: AtomicBool,
}

#[derive(Default)]
struct State {
    planner: Planner,
    backlog: Backlog,
    totals: BTreeMap<String, Tally>,
    activity: Activity,
}

impl Campaign {
    /// On one core, with the `verifier` oracle, and with reduction.
    pub fn new(menu: Menu, limit: Limit) -> Campaign {
        Campaign {
            menu,
            oracles: vec![Oracle::Verifier],
            limit,
            seed: 0,
            shard: Shard::default(),
            jobs: NonZero::<usize>::MIN,
            reduce: true,
            corpus: Corpus::default(),
            activity: false,
        }
    }

    /// Runs to the limit, and then reduces each finding that is not yet reduced. An interrupt ends
    /// it early, and is no error.
    pub fn run<O: Observer>(&self, harness: &Harness, observer: &O) -> Result<Activity, O::Error> {
        let mut run = Run {
            campaign: self,
            harness,
            observer,
            started: Instant::now(),
            state: Mutex::default(),
            broken: AtomicBool::new(false),
        };
        run.for_each("learning instructions", &self.menu.dialects(), |&dialect| {
            Ok(harness.study(dialect)?)
        })?;
        run.started = Instant::now();
        run.in_parallel(|| run.fuzz())?;
        let left = run.state().backlog.one_of_each_finding();
        run.for_each("reducing", &left, |entry| run.reduce(entry, None))?;
        Ok(std::mem::take(&mut run.state().activity))
    }
}

impl<O: Observer> Run<'_, O> {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn must_stop(&self) -> bool {
        self.broken.load(Ordering::Relaxed) || mirfuzz_llvm::interrupt::requested()
    }

    fn in_parallel(&self, work: impl Fn() -> Result<(), O::Error> + Sync) -> Result<(), O::Error> {
        let worker = || match work() {
            Err(_) if mirfuzz_llvm::interrupt::requested() => Ok(()),
            result => result.inspect_err(|_| self.broken.store(true, Ordering::Relaxed)),
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..self.campaign.jobs.get())
                .map(|_| scope.spawn(worker))
                .collect();
            workers.into_iter().try_for_each(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }

    fn for_each<T: Sync>(
        &self,
        task: &str,
        items: &[T],
        work: impl Fn(&T) -> Result<(), O::Error> + Sync,
    ) -> Result<(), O::Error> {
        let next = AtomicUsize::new(0);
        self.in_parallel(|| {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(index).filter(|_| !self.must_stop()) else {
                    return Ok(());
                };
                self.observer.working(task, index, items.len());
                work(item)?;
            }
        })
    }
}
