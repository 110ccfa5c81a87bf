//! Draws batches, judges them on several workers, and records and reduces what fails.

mod backlog;

mod learning;
mod notice;
mod planner;
mod recording;
mod reducing;

mod steering;
mod worker;

use std::collections::BTreeMap;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use mirfuzz_cases::Corpus;
use mirfuzz_finding::{Crash, Oracle, Signature};
use mirfuzz_generator::Menu;
use mirfuzz_llvm::interrupt;
use mirfuzz_oracle::Judgement;
use parking_lot::{Mutex, MutexGuard};
use rayon::prelude::*;

use crate::harness::RELINK_TIME;
use crate::pursuit::Pursuit;
use crate::round::History;
use crate::{Activity, Error, Goals, Harness, Tally};
use backlog::Backlog;

pub use notice::Notice;
use planner::Planner;
pub use planner::Shard;
pub use steering::Reach;
use steering::Steering;

/// A mutant of MIR takes an `llc` of its own, so these come to about half of the time.
const CORPUS_SHARE: f64 = 0.8;
/// Other subtargets and the intrinsics take seconds to learn, which is not worth it with less time.
const LEAST_TIME: Duration = Duration::from_secs(25);

#[derive(Clone, Debug)]
pub struct Campaign {
    pub menu: Menu,
    pub oracles: Vec<Oracle>,
    pub limit: Limit,
    pub seed: u64,
    pub shard: Shard,

    pub reduce: bool,
    /// Files to mutate, beside the generated cases.
    pub corpus: Corpus,
    /// How often a batch is made of the corpus.
    pub corpus_share: f64,
    pub operations: Operations,
    /// False for mutants of the corpus alone.
    pub generate: bool,
    /// Whether to watch every pass on some functions of each batch.
    pub activity: bool,
    /// Whether a campaign against the clock goes on from the functions that reach a patch or a pass.
    pub guided: bool,
}

/// Whether generated cases are operations in IR, or machine functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operations {
    Never,
    Sometimes,
    Always,
}

#[derive(Clone, Copy, Debug)]
pub enum Limit {
    /// What is found in this time steers what is drawn next.
    Time(Duration),
    /// The same seed gives the same cases, whatever they find.
    Cases(u64),
}

/// What came of all cases so far, for each target and for each oracle that has had any.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    pub targets: BTreeMap<String, Tally>,
    pub oracles: BTreeMap<Oracle, Tally>,
}

/// Keeps and shows what a campaign finds. All workers call it.
pub trait Observer: Sync {
    type Error: From<Error> + Send;

    /// A confirmed crash. One that is reduced later comes again, with the same key.
    fn crashed(&self, crash: Crash) -> Result<(), Self::Error>;

    /// One more crash of a finding that is well known. It is not run again, and has no reproducer.
    fn repeated(&self, crash: Crash) -> Result<(), Self::Error>;

    /// The instructions in the smallest reduced reproducer held, for one target or for any.
    fn smallest(
        &self,
        signature: &Signature,
        target: Option<&str>,
    ) -> Result<Option<u32>, Self::Error>;

    /// After each batch.
    fn progressed(&self, _totals: &Totals, _elapsed: Duration) -> Result<(), Self::Error> {
        Ok(())
    }

    /// A case that was rejected or skipped, and why.
    fn passed_over(&self, _origin: &str, _judgement: &Judgement) {}

    /// What is being done after the clock stops, and how far that is.
    fn working(&self, _task: &str, _done: usize, _total: usize) {}

    /// After each batch of a campaign that aims at a pass, with the totals.
    fn reached(&self, _pass: &str, _reach: Reach) {}

    fn noticed(&self, _notice: Notice<'_>) {}
}

/// A campaign on one build.
struct Run<'a, O> {
    campaign: &'a Campaign,
    harness: &'a Harness,
    observer: &'a O,
    state: &'a Mutex<State>,
    history: &'a Mutex<History>,
    /// Set when a worker ends with an error, so that the others end too.
    broken: AtomicBool,
    pursuit: Option<Pursuit>,
}

#[derive(Default)]
struct State {
    /// When fuzzing began.
    started: Option<Instant>,
    is_over: bool,

    steering: Steering,
    planner: Planner,
    backlog: Backlog,
    totals: Totals,
    /// The batches that were made of kept functions.
    kept_batches: u64,
}

impl State {
    fn elapsed(&self) -> Duration {
        self.started
            .map(|started| started.elapsed())
            .unwrap_or_default()
    }
}

impl Campaign {
    /// With the `verifier` oracle, and with reduction.
    pub fn new(menu: Menu, limit: Limit) -> Campaign {
        Campaign {
            menu,
            oracles: vec![Oracle::Verifier],
            limit,
            seed: 0,
            shard: Shard::default(),

            reduce: true,
            corpus: Corpus::default(),
            corpus_share: CORPUS_SHARE,
            operations: Operations::Never,
            generate: true,
            activity: false,
            guided: true,
        }
    }

    /// Whether it has no time to learn more than the recipes have.
    pub fn is_brief(&self) -> bool {
        matches!(self.limit, Limit::Time(time) if time < LEAST_TIME)
    }

    /// Runs on each of rayon's threads to the limit. A limit of time holds for reductions too. An interrupt
    /// ends it early, and is no error. When `llc` is linked anew, it goes on with the new one.
    pub fn run<O: Observer>(
        &self,
        harness: &Harness,
        observer: &O,
    ) -> Result<(Activity, Option<Goals>), O::Error> {
        let (state, history, mut renewed) = (Mutex::default(), Mutex::default(), None);
        loop {
            let mut run = Run {
                campaign: self,
                harness: renewed.as_ref().unwrap_or(harness),
                observer,
                state: &state,
                history: &history,
                broken: AtomicBool::new(false),
                pursuit: None,
            };
            if let Err(error) = run.remaining_steps() {
                if !run.harness.context().is_stale() {
                    return Err(error);
                }
                observer.noticed(Notice::Relinking);
                match run.harness.renewed(run.longest_wait()) {
                    Err(_) if interrupt::requested() => {}
                    harness => {
                        let harness = renewed.insert(harness?);
                        observer.noticed(Notice::Relinked(harness.llvm.build()));
                        continue;
                    }
                }
            }
            let activity = std::mem::take(&mut run.history.lock().activity);
            return Ok((activity, run.pursuit.map(Pursuit::into_goals)));
        }
    }
}

impl<O: Observer> Run<'_, O> {
    /// Where there can be no coverage, that is told.
    fn begin_pursuit(&mut self) -> Result<(), Error> {
        self.pursuit = match Pursuit::of(self.harness) {
            Err(error @ mirfuzz_llvm::Error::NoCoverage(_)) => {
                self.observer.noticed(Notice::Unwatched(&error));
                None
            }
            Err(_) if interrupt::requested() => None,
            pursuit => pursuit?,
        };
        let (pursuit, feedback) = (self.pursuit.as_ref(), &mut self.history.lock().feedback);
        let patch = pursuit.and_then(Pursuit::patch);
        patch.inspect(|&blocks| self.observer.noticed(Notice::Patch(blocks)));
        let steers = self.campaign.guided && patch.is_some_and(|blocks| blocks > 0);
        feedback.scent = steers.then(Default::default);
        Ok(())
    }

    fn remaining_steps(&mut self) -> Result<(), O::Error> {
        self.state().started.get_or_insert_with(Instant::now);
        self.begin_pursuit()?;
        if !self.state().is_over {
            self.in_parallel(|| self.fuzz())?;
            self.state().is_over = true;
        }
        // What a campaign against the clock has not reduced by now stays stored, for the next.
        if let Limit::Time(_) = self.campaign.limit {
            return Ok(());
        }
        let left = self.state().backlog.one_of_each_finding();
        let begun = AtomicUsize::new(0);
        let reduced = left.par_iter().with_max_len(1).try_for_each(|entry| {
            let done = begun.fetch_add(1, Ordering::Relaxed);
            self.observer.working("reducing", done, left.len());
            self.reduce_and_lift(entry)
        });
        match reduced {
            Err(_) if interrupt::requested() => Ok(()),
            reduced => reduced,
        }
    }

    /// How long to wait for a new `llc`: not far past the campaign's own end.
    fn longest_wait(&self) -> Duration {
        const LEAST: Duration = Duration::from_secs(20);
        match self.campaign.limit {
            Limit::Time(time) => time
                .saturating_sub(self.elapsed())
                .clamp(LEAST, RELINK_TIME),
            Limit::Cases(_) => RELINK_TIME,
        }
    }

    fn elapsed(&self) -> Duration {
        self.state().elapsed()
    }

    /// None if the limit is no time.
    fn time_left(&self) -> Option<Duration> {
        match self.campaign.limit {
            Limit::Time(time) => Some(time.saturating_sub(self.elapsed())),
            Limit::Cases(_) => None,
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    fn must_stop(&self) -> bool {
        self.broken.load(Ordering::Relaxed) || interrupt::requested()
    }

    fn in_parallel(&self, work: impl Fn() -> Result<(), O::Error> + Sync) -> Result<(), O::Error> {
        let worker = || match work() {
            Err(_) if interrupt::requested() => Ok(()),
            result => result.inspect_err(|_| self.broken.store(true, Ordering::Relaxed)),
        };
        rayon::broadcast(|_| worker()).into_iter().collect()
    }
}
