//! The steps of a nightly run, in their order.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Result, ensure};
use mirfuzz_generator::Menu;
use mirfuzz_harness::Harness;
use mirfuzz_harness::guided::{FuzzTarget, Guidance, Settings};
use mirfuzz_llvm::interrupt;
use mirfuzz_service::{Ending, Run, Sink, Statistics};

use super::corpus::Corpus;
use super::report::{Report, Turn};
use super::worker::Worker;
use super::{Options, binaries};
use crate::import::{Importer, is_artifact};
use crate::retest::Retester;
use crate::{store, toolchain};

/// How often the workers are looked at, and the store hears how they do.
const TICK: Duration = Duration::from_millis(500);
/// How long past its time a worker may take over its first batch.
const GRACE: Duration = Duration::from_secs(300);
/// A target that crashes this often will find nothing else tonight.
const MOST_RESTARTS: usize = 10;
/// libFuzzer's own limit follows the corpus, and would drift.
const MAX_LEN: &str = "-max_len=4096";

struct Night<'a> {
    options: &'a Options,
    harness: &'a Harness,
    sink: &'a Sink,
    run: &'a Run,
    importer: Importer<'a>,
    report: &'a mut Report,
    binaries: PathBuf,
    settings: Settings,
    jobs: NonZero<usize>,
    started: Instant,
    statistics: Statistics,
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

pub(super) fn run(
    options: &Options,
    toolchain: &toolchain::Options,
    report: &mut Report,
) -> Result<()> {
    let harness = toolchain.harness(options.against.as_deref())?;
    let build = harness.llvm.build();
    report.llvm = format!("LLVM {}", build.version);
    let menu = toolchain::menu(&harness.llvm, &options.targets, &[])?;
    let sink = options.store.sink()?;
    store::date_build(&sink, &harness.llvm)?;
    let binaries = options.binaries.clone().map_or_else(binaries::build, Ok)?;

    eprintln!(
        "Learning {} ({})",
        report.llvm,
        harness.llvm.llc().display()
    );
    for dialect in menu.dialects() {
        harness.study(dialect)?;
    }
    let mut settings = Settings::of(&harness, PathBuf::new());
    settings.targets.clone_from(&options.targets);
    settings.keep_going = true;
    settings.stream = options.shard.unwrap_or_default().index();
    if let Err(error) = harness.llvm.with_coverage() {
        eprintln!("warning: {error}; fuzzing unguided");
        report.unguided = Some(error.to_string());
        settings.guidance = Guidance::Off;
    }

    let run = sink.start_run(&format!("nightly, shard {}", settings.stream), build)?;
    let mut night = Night {
        options,
        harness: &harness,
        sink: &sink,
        run: &run,
        importer: Importer::new(&harness, &sink, Some(&run)),
        report,
        binaries,
        settings,
        jobs: options
            .jobs
            .map_or_else(thread::available_parallelism, Ok)?,
        started: Instant::now(),
        statistics: Statistics::default(),
        workers_started: 0,
    };
    let result = night.steps(&menu);
    night.finish(store::ending(&result)).and(result)
}

impl Night<'_> {
    fn steps(&mut self, menu: &Menu) -> Result<()> {
        let chosen = &self.options.fuzz_targets;
        let mut targets = FuzzTarget::ALL.to_vec();
        targets.retain(|target| chosen.is_empty() || chosen.contains(target));
        let unit = self.options.time / targets.iter().copied().map(share).sum();
        for &target in &targets {
            let corpus = self.corpus(target)?;
            if target.takes_text() && corpus.files()?.is_empty() {
                corpus.seed_with_text(self.harness, menu)?;
            }
            self.fuzz(target, &corpus, unit * share(target))?;
        }

        self.importer.reduce(&self.options.reducing, self.jobs)?;
        for (index, &target) in targets.iter().enumerate() {
            let corpus = self.corpus(target)?;
            self.prune(target, &corpus)?;
            self.report.turns[index].kept = Some(corpus.files()?.len());
        }
        if self.options.shard.unwrap_or_default().index() == 0 {
            self.retest()?;
        }
        Ok(())
    }

    fn corpus(&self, target: FuzzTarget) -> Result<Corpus> {
        Corpus::open(self.options.state.join("corpus").join(target.name()))
    }

    fn fuzz(&mut self, target: FuzzTarget, corpus: &Corpus, time: Duration) -> Result<()> {
        let (name, restored) = (target.name(), corpus.files()?.len());
        eprintln!(
            "Fuzzing {name} for {} s, from {restored} inputs",
            time.as_secs()
        );
        self.report.turns.push(Turn::new(target, restored));
        let began = Instant::now();
        let first = (0..self.jobs.get()).map(|_| self.fuzzer(target, corpus, time));
        let (mut running, mut ended) = (first.collect::<Result<Vec<_>>>()?, Vec::new());
        loop {
            let is_due = began.elapsed() >= time;
            while running.len() < self.jobs.get() && ended.len() < MOST_RESTARTS && !is_due {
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
                if let Some(ending) = ending {
                    ensure!(
                        worker.has_left_artifact() || ending.success() && has_begun,
                        "{name} ended with {ending}: {} (see {})",
                        worker.last_words(),
                        worker.log().display()
                    );
                }
                if has_ended { &mut ended } else { &mut running }.push(worker);
            }
            self.report
                .update(running.iter().chain(&ended).map(Worker::progress));
            self.statistics = self.report.statistics(self.started);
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
                Err(error) => self.report.problems.push(format!("{error:#}")),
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
        eprintln!("Pruning the {} inputs of {}", files.len(), target.name());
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
        ensure!(
            ending.success() && (files.is_empty() || fs::read_dir(&merged)?.next().is_some()),
            "pruning the corpus of {} failed (see {})",
            target.name(),
            worker.log().display()
        );
        Corpus::keep_merged(&files, merged.path())
    }

    fn retest(&mut self) -> Result<()> {
        let mut findings = self.sink.findings()?;
        findings.retain(|finding| finding.state.is_open());
        eprintln!("Retesting {} open findings", findings.len());
        let retester = Retester::new(self.harness, self.sink, false)?;
        let results = retester.all(&findings, self.jobs.get(), |_| Ok(()))?;
        self.report.retested = Some(results.len());
        let fixed = results.iter().filter(|result| !result.state.is_open());
        self.report.fixed = fixed.map(|result| result.finding.clone()).collect();
        Ok(())
    }

    fn finish(mut self, ending: Ending) -> Result<()> {
        let finished = self.sink.end_run(self.run, &self.statistics, ending);
        let waiting = self.importer.flush();
        self.report.findings = self.importer.into_findings();
        finished?;
        let waiting = waiting?;
        ensure!(
            waiting == 0,
            "the server is down; {waiting} uploads wait for the next run"
        );
        Ok(())
    }
}

fn pause() -> Result<()> {
    thread::sleep(TICK);
    ensure!(!interrupt::requested(), "interrupted");
    Ok(())
}
