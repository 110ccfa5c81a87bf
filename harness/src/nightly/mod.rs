//! The steps of a nightly run, in their order.

mod binaries;
mod corpus;

mod report;
mod worker;

use std::hash::{BuildHasher, RandomState};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{fs, thread};

use mirfuzz_generator::{Menu, Target};
use mirfuzz_llvm::interrupt;
use mirfuzz_service::{Ending, Run, Sink, Statistics, Tested};
use mirfuzz_triage::Retester;
use rayon::prelude::*;

use crate::error::Breakdown;
use crate::guided::{FuzzTarget, Guidance, Settings};
use crate::import::{Importer, is_artifact};
use crate::retest::retest;
use crate::{Activity, Error, Harness, Notice, Shard};
use corpus::Corpus;

pub use report::Report;
use report::Turn;
use worker::Worker;

type Result<T> = std::result::Result<T, Error>;

/// How often the workers are looked at, and the store hears how they do.
const TICK: Duration = Duration::from_millis(500);
/// How long past its time a worker may take over its first batch.
const GRACE: Duration = Duration::from_secs(300);
/// A target that crashes this often will find nothing else tonight.
const MOST_RESTARTS: usize = 10;
/// libFuzzer's own limit follows the corpus, and would drift.
const MAX_LEN: &str = "-max_len=4096";

pub struct Nightly<'a> {
    pub time: Duration,
    pub menu: Menu,
    /// Those that were asked for. An empty list stands for all, here and in `fuzz_targets`.
    pub targets: &'a [Target],
    /// The folder of tests to learn from.
    pub learn: Option<&'a Path>,
    pub fuzz_targets: &'a [FuzzTarget],
    pub jobs: NonZero<usize>,
    pub shard: Shard,
    /// The folder that holds `corpus/` and `artifacts/`.
    pub state: &'a Path,
    /// The folder of the fuzz targets' programs. Without it they are built.
    pub binaries: Option<&'a Path>,
    /// For each finding. With none, nothing is reduced.
    pub reduction_time: Option<Duration>,
    /// Hears what is being done.
    pub say: &'a dyn Fn(&str),
}

struct Night<'a> {
    options: &'a Nightly<'a>,
    harness: &'a Harness,
    sink: &'a Sink,
    run: &'a Run,
    importer: Importer<'a>,
    report: &'a mut Report,
    binaries: PathBuf,
    settings: Settings,
    started: Instant,
    statistics: Statistics,
    activity: Activity,
    workers_started: usize,
}

fn share(target: FuzzTarget) -> u32 {
    match target {
        FuzzTarget::Passes => 16,
        FuzzTarget::Differential => 12,
        FuzzTarget::Roundtrip => 2,
        _ => 1,
    }
}

impl Nightly<'_> {
    /// `report` holds what was done, whatever the result.
    pub fn run(&self, harness: &Harness, sink: &Sink, report: &mut Report) -> Result<()> {
        let (build, say) = (harness.llvm.build(), self.say);
        report.llvm = format!("LLVM {}", build.version);
        let binaries = self
            .binaries
            .map_or_else(binaries::build, |folder| Ok(folder.to_owned()))?;

        say(&format!(
            "Learning {} ({})",
            report.llvm,
            harness.llvm.llc().display()
        ));
        for dialect in harness.dialects(&self.menu) {
            let losses = match harness.studies.study(harness.context(), dialect) {
                Err(error) if error.is_about_dialect() && self.targets.is_empty() => {
                    vec![mirfuzz_cases::Loss::Unusable(error)]
                }
                study => study?.losses,
            };
            for loss in losses {
                say(&format!("note: {}", Notice::Lost(dialect, &loss)));
            }
        }
        let mut settings = Settings::of(harness, PathBuf::new());
        settings.targets = self.targets.to_vec();
        settings.learn = self.learn.map(std::path::absolute).transpose()?;
        settings.keep_going = true;
        settings.stream = self.shard.index();
        if let Err(error) = harness.llvm.with_coverage() {
            say(&format!("warning: {error}; fuzzing unguided"));
            report.unguided = Some(error.to_string());
            settings.guidance = Guidance::Off;
        }

        let run = sink.start_run(&format!("nightly, shard {}", settings.stream), build)?;
        let mut night = Night {
            options: self,
            harness,
            sink,
            run: &run,
            importer: Importer::new(harness, sink, Some(&run)),
            report,
            binaries,
            settings,
            started: Instant::now(),
            statistics: Statistics::default(),
            activity: Activity::default(),
            workers_started: 0,
        };
        let result = night.steps();
        let ending = match &result {
            _ if interrupt::requested() => Ending::Stopped,
            Ok(()) => Ending::Completed,
            Err(error) => Ending::Failed(error.to_string()),
        };
        night.finish(ending).and(result)
    }
}

impl Night<'_> {
    fn steps(&mut self) -> Result<()> {
        let chosen = self.options.fuzz_targets;
        let mut targets = FuzzTarget::ALL.to_vec();
        targets.retain(|target| chosen.is_empty() || chosen.contains(target));
        let unit = self.options.time / targets.iter().copied().map(share).sum();
        for &target in &targets {
            let corpus = self.corpus(target)?;
            if target.takes_text() && corpus.files()?.is_empty() {
                corpus.seed_with_text(self.harness, &self.options.menu)?;
            }
            self.fuzz(target, &corpus, unit * share(target))?;
        }

        if let Some(time) = self.options.reduction_time {
            let begin = |signature: &_| self.say(format_args!("Reducing {signature}"));
            self.importer.reduce(time, self.options.jobs, begin)?;
        }
        for (index, &target) in targets.iter().enumerate() {
            let corpus = self.corpus(target)?;
            self.prune(target, &corpus)?;
            self.report.turns[index].kept = Some(corpus.files()?.len());
        }
        if self.options.shard.index() == 0 {
            self.retest()?;
        }
        Ok(())
    }

    fn say(&self, line: std::fmt::Arguments<'_>) {
        (self.options.say)(&line.to_string());
    }

    fn corpus(&self, target: FuzzTarget) -> Result<Corpus> {
        Corpus::open(self.options.state.join("corpus").join(target.name()))
    }

    fn fuzz(&mut self, target: FuzzTarget, corpus: &Corpus, time: Duration) -> Result<()> {
        let (name, restored) = (target.name(), corpus.files()?.len());
        self.say(format_args!(
            "Fuzzing {name} for {} s, from {restored} inputs",
            time.as_secs()
        ));
        self.report.turns.push(Turn::new(target, restored));
        let began = Instant::now();
        let first = (0..self.options.jobs.get()).map(|_| self.fuzzer(target, corpus, time));
        let (mut running, mut ended) = (first.collect::<Result<Vec<_>>>()?, Vec::new());
        loop {
            let is_due = began.elapsed() >= time;
            while running.len() < self.options.jobs.get() && ended.len() < MOST_RESTARTS && !is_due
            {
                running.push(self.fuzzer(target, corpus, time)?);
            }
            if running.is_empty() {
                return Ok(());
            }
            pause()?;
            for mut worker in std::mem::take(&mut running) {
                let has_begun = target.takes_text() || worker.progress().batches > 0;
                let ending = worker.ending()?;
                if is_due && has_begun {
                    worker.stop();
                }
                let has_ended = worker.ending()?.is_some();
                self.collect(target, &mut worker)?;
                let is_orderly = |status: &ExitStatus| {
                    worker.has_left_artifact() || status.success() && has_begun
                };
                if let Some(status) = ending.filter(|status| !is_orderly(status)) {
                    let (last_words, log) = (worker.last_words(), worker.log());
                    return Err(Breakdown::Fuzzer {
                        target: name,
                        status,
                        last_words,
                        log,
                    }
                    .into());
                }
                if has_ended {
                    self.activity.add(worker.activity());
                    self.importer
                        .count_repeats(&worker.progress().repeats, &worker.log())?;
                }
                if has_ended { &mut ended } else { &mut running }.push(worker);
            }
            self.report
                .update(running.iter().chain(&ended).map(Worker::progress));
            self.statistics = self
                .report
                .statistics(self.started, &Vec::from_iter(self.importer.findings()));
            self.statistics.progress = Some(
                self.started
                    .elapsed()
                    .div_duration_f64(self.options.time)
                    .min(1.0),
            );
            self.sink.update_run(self.run, &self.statistics)?;
        }
    }

    fn fuzzer(&mut self, target: FuzzTarget, corpus: &Corpus, time: Duration) -> Result<Worker> {
        let seed = RandomState::new().hash_one(()) as u32;
        let mut command = self.command(target);
        command.arg(&corpus.folder).args([
            format!("-seed={seed}"),
            // So that it ends even if we are killed.
            format!("-max_total_time={}", (time + GRACE).as_secs()),
            // Running what the other workers find would take as long as finding it.
            format!("-reload={}", u8::from(target.takes_text())),
        ]);
        self.start(target, command)
    }

    fn command(&self, target: FuzzTarget) -> Command {
        let mut command = Command::new(self.binaries.join(target.name()));
        command.arg(MAX_LEN);
        if target.takes_text() {
            let limit = self.harness.time_limit * 5;
            command.arg(format!("-timeout={}", limit.as_secs()));
        }
        command
    }

    fn start(&mut self, target: FuzzTarget, command: Command) -> Result<Worker> {
        self.workers_started += 1;
        let artifacts = self.options.state.join("artifacts").join(target.name());
        self.settings.folder =
            artifacts.join(format!("{}-{}", self.run.id(), self.workers_started));
        Worker::start(command, &self.settings)
    }

    /// Crashes are uploaded as they come, so that a machine that is taken away loses none.
    fn collect(&mut self, target: FuzzTarget, worker: &mut Worker) -> Result<()> {
        for path in worker.collect()? {
            let imported = match is_artifact(&path) {
                true => self.importer.artifact(&path, target),
                false => self.importer.file(&path),
            };
            match imported {
                Ok(true) => {}
                Ok(false) => self.report.unrepeated.push(path),
                Err(error) if interrupt::requested() => return Err(error),
                Err(error) => self.report.problems.push(error.to_string()),
            }
        }
        Ok(())
    }

    /// Keeps the inputs that add to the coverage. Without coverage, that would be none.
    fn prune(&mut self, target: FuzzTarget, corpus: &Corpus) -> Result<()> {
        let Some(_lock) = corpus.lock()? else {
            return Ok(());
        };
        if !target.takes_text() {
            if self.settings.guidance == Guidance::Off {
                return Ok(());
            }
            corpus.keep_newest_batches()?;
        }
        let files = corpus.files()?;
        self.say(format_args!(
            "Pruning the {} inputs of {}",
            files.len(),
            target.name()
        ));
        let merged = tempfile::tempdir()?;
        let mut command = self.command(target);
        command
            .arg("-merge=1")
            .arg(merged.path())
            .arg(&corpus.folder);
        let mut worker = self.start(target, command)?;
        let ending = loop {
            match worker.ending()? {
                Some(ending) => break ending,
                None => pause()?,
            }
        };
        if !ending.success() || !files.is_empty() && fs::read_dir(&merged)?.next().is_none() {
            let (target, log) = (target.name(), worker.log());
            return Err(Breakdown::Pruning { target, log }.into());
        }
        Corpus::keep_merged(&files, merged.path())
    }

    fn retest(&mut self) -> Result<()> {
        let mut findings = self.sink.findings()?;
        findings.retain(|finding| finding.state.is_open());
        self.say(format_args!("Retesting {} open findings", findings.len()));
        let (retester, sink) = (
            Retester {
                cx: self.harness.context(),
                execute: false,
            },
            self.sink,
        );
        let results = findings
            .par_iter()
            .with_max_len(1)
            .map(|finding| retest(retester, sink, finding));
        let results = results.collect::<Result<Vec<_>>>()?;
        self.report.retested = Some(results.len());
        let fixed = results.iter().filter(|result| !result.state.is_open());
        self.report.fixed = fixed.map(|result| result.finding.clone()).collect();
        Ok(())
    }

    fn finish(mut self, ending: Ending) -> Result<()> {
        let run = self.run.having_tested(Tested {
            targets: self.activity.touched(self.harness.context()),
            ..Tested::default()
        });
        let finished = self.sink.end_run(&run, &self.statistics, ending);
        let waiting = self.importer.flush();
        self.report.findings = self.importer.into_findings();
        finished?;
        match waiting? {
            0 => Ok(()),
            waiting => Err(Breakdown::Undelivered(waiting).into()),
        }
    }
}

fn pause() -> Result<()> {
    thread::sleep(TICK);
    match interrupt::requested() {
        true => Err(mirfuzz_llvm::Error::Interrupted.into()),
        false => Ok(()),
    }
}
