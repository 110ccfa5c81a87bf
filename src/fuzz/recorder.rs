//! Sends what a campaign finds to the store, and keeps its summary.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use mirfuzz_cases::Loss;
use mirfuzz_finding::words::counted;
use mirfuzz_finding::{Build, Crash, Signature};
use mirfuzz_harness::{Campaign, Limit, Notice, Observer, Reach, Tally, Totals};
use mirfuzz_oracle::Judgement;
use mirfuzz_service::{Ending, Run, Sink, Statistics, Tested};
use parking_lot::{Mutex, MutexGuard};

use super::summary::Summary;
use crate::output::say;
use crate::progress::Progress;

/// How often the store hears how the run is doing.
const REPORT_EVERY: Duration = Duration::from_secs(2);

pub(super) struct Recorder<'a> {
    sink: &'a Sink,
    run: Run,
    limit: Limit,
    verbose: bool,
    state: Mutex<State>,
}

struct State {
    summary: Summary,
    statistics: Statistics,
    reported: Instant,
    progress: Progress,
    /// The targets of which this build cannot take all that the generator knows.
    narrowed: BTreeSet<&'static str>,
}

impl<'a> Recorder<'a> {
    pub(super) fn start(
        sink: &'a Sink,
        campaign: &Campaign,
        build: &Build,
        verbose: bool,
    ) -> Result<Self> {
        let oracles: Vec<_> = campaign
            .oracles
            .iter()
            .map(|oracle| oracle.name())
            .collect();
        let run = sink.start_run(
            &format!("seed {}: {}", campaign.seed, oracles.join(", ")),
            build,
        )?;
        let state = State {
            summary: Summary {
                seed: campaign.seed,
                ..Summary::default()
            },
            statistics: Statistics::default(),
            reported: Instant::now(),
            progress: Progress::new(),
            narrowed: BTreeSet::new(),
        };
        Ok(Recorder {
            sink,
            run,
            limit: campaign.limit,
            verbose,
            state: Mutex::new(state),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub(super) fn finish(self, ending: Ending, tested: Tested) -> Result<Summary> {
        let mut state = self.state.into_inner();
        state.progress.clear();
        if !state.narrowed.is_empty() {
            say!(
                "note: this LLVM does not take all generated code for {}; --verbose says what is left out",
                counted(state.narrowed.len(), "target")
            );
        }
        let run = self.run.having_tested(tested.clone());
        state.summary.tested = tested;
        self.sink.end_run(&run, &state.statistics, ending)?;
        let flushed = self.sink.flush()?;
        flushed
            .receipts
            .iter()
            .for_each(|receipt| state.summary.add_late(receipt));
        state.summary.undelivered = flushed.waiting.min(state.summary.findings.len());
        if flushed.waiting > 0 {
            say!(
                "warning: the server is down; {} uploads wait for the next run",
                flushed.waiting
            );
        }
        Ok(state.summary)
    }
}

impl Observer for Recorder<'_> {
    type Error = anyhow::Error;

    fn crashed(&self, mut crash: Crash) -> Result<()> {
        crash.run = Some(self.run.id().to_owned());
        let receipt = self.sink.submit(&crash)?;
        let mut state = self.state();
        if let Some(line) = state.summary.add(&crash, receipt.as_ref()) {
            state.progress.say(&line);
        }
        Ok(())
    }

    fn repeated(&self, mut crash: Crash) -> Result<()> {
        crash.run = Some(self.run.id().to_owned());
        self.sink.submit(&crash)?;
        self.state().summary.add_repeat(&crash.failure.signature);
        Ok(())
    }

    fn smallest(&self, signature: &Signature, target: Option<&str>) -> Result<Option<u32>> {
        Ok(self.sink.smallest_reduced(signature, target)?)
    }

    fn progressed(&self, totals: &Totals, elapsed: Duration) -> Result<()> {
        let state = &mut *self.state();
        let mut total = Tally::default();
        state.summary.totals.clone_from(totals);
        totals.targets.values().for_each(|&tally| total += tally);
        let stored = |(name, (tally, findings)): (&str, (Tally, usize))| {
            (name.to_owned(), tally.with_findings(findings))
        };
        state.statistics.targets = state.summary.by_target().into_iter().map(stored).collect();
        state.statistics.oracles = state.summary.by_oracle().into_iter().map(stored).collect();
        let statistics = &mut state.statistics;
        (statistics.cases, statistics.rejected, statistics.crashes) =
            (total.cases, total.rejected, total.crashes);
        statistics.seconds = elapsed.as_secs_f64();
        (state.summary.total, state.summary.seconds) = (total, statistics.seconds);

        let done = match self.limit {
            Limit::Time(time) => elapsed.div_duration_f64(time),
            Limit::Cases(cases) => total.cases as f64 / cases as f64,
        };
        statistics.progress = Some(done.min(1.0));
        state.progress.show(&format!(
            "{:3.0}%  {}",
            done.min(1.0) * 100.0,
            state.summary.headline()
        ));
        if state.reported.elapsed() >= REPORT_EVERY {
            state.reported = Instant::now();
            self.sink.update_run(&self.run, statistics)?;
        }
        Ok(())
    }

    fn passed_over(&self, origin: &str, judgement: &Judgement) {
        let kind = if matches!(judgement, Judgement::Invalid(_)) {
            "invalid"
        } else {
            "skipped"
        };
        let reason = judgement.excuse().unwrap_or_default();
        let mut state = self.state();
        state.summary.excuse = Some(format!("{reason} ({origin})"));
        if self.verbose {
            state.progress.say(&format!("{kind} ({origin}): {reason}"));
        }
    }

    fn reached(&self, pass: &str, reach: Reach) {
        self.state().summary.passes.insert(pass.to_owned(), reach);
    }

    fn noticed(&self, notice: Notice<'_>) {
        let mut state = self.state();
        match notice {
            _ if !self.verbose && notice.is_detail() => {}
            Notice::Lost(dialect, loss)
                if !self.verbose && !matches!(loss, Loss::Unusable(_) | Loss::NoIntrinsics(_)) =>
            {
                state.narrowed.insert(dialect.target.name());
            }
            _ => state.progress.say(&format!("note: {notice}")),
        }
    }

    fn working(&self, task: &str, done: usize, total: usize) {
        self.state()
            .progress
            .show(&format!("{task}: {} of {total}", done + 1));
    }
}
