//! Confirms failing files on the LLVM under test, submits them, and reduces one of each finding.

mod replay;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::num::NonZero;
use std::path::Path;
use std::time::{Duration, Instant};

use mirfuzz_cases::InputFile;
use mirfuzz_finding::{Crash, Signature};
use mirfuzz_llvm::interrupt;
use mirfuzz_oracle::{Batch, available, property, require};
use mirfuzz_service::{Receipt, Run, Sink};
use mirfuzz_triage::{Budget, Confirmed, Extent, Inspection, reduce};

use crate::guided::FuzzTarget;
use crate::{Error, Harness};

type Result<T> = std::result::Result<T, Error>;

/// Whether libFuzzer wrote this file for an input that failed.
pub fn is_artifact(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let kinds = ["crash-", "timeout-", "oom-", "minimized-from-"];
    path.extension().is_none() && kinds.iter().any(|kind| name.starts_with(kind))
}

/// Whether it is named as a file of MIR or of IR.
pub fn is_source(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == "mir" || extension == "ll")
}

pub struct Importer<'a> {
    harness: &'a Harness,
    sink: &'a Sink,
    run: Option<&'a Run>,
    findings: BTreeMap<Signature, Found>,
    added: usize,
}

pub struct Found {
    pub id: String,
    pub signature: Signature,
    pub targets: BTreeSet<String>,
    pub count: u64,
    /// The store did not know it, or had it as fixed.
    pub is_new: bool,
    /// What is to be reduced.
    shortest: Option<(Crash, Batch)>,
}

impl<'a> Importer<'a> {
    pub fn new(harness: &'a Harness, sink: &'a Sink, run: Option<&'a Run>) -> Self {
        Importer {
            harness,
            sink,
            run,
            findings: BTreeMap::new(),
            added: 0,
        }
    }

    pub fn findings(&self) -> impl Iterator<Item = &Found> {
        self.findings.values()
    }

    pub fn into_findings(self) -> Vec<Found> {
        self.findings.into_values().collect()
    }

    /// The crashes that the store had not seen.
    pub fn added(&self) -> usize {
        self.added
    }

    /// Tells whether the file fails, under the oracle that it names or else under any.
    pub fn file(&mut self, path: &Path) -> Result<bool> {
        self.input(&InputFile::read_for(&self.harness.llvm, path, &[])?)
    }

    /// Tells whether the artifact fails. It is run by this program's `replay` command.
    pub fn artifact(&mut self, path: &Path, target: FuzzTarget) -> Result<bool> {
        let folder = tempfile::tempdir()?;
        let panic = replay::in_child(self.harness, target, path, folder.path())?;
        let mut fails = panic.is_some();
        if let Some(crash) = panic {
            self.submit(crash, None)?;
        }
        for entry in fs::read_dir(folder.path())? {
            let saved = entry?.path();
            if is_source(&saved) {
                let name = path.display().to_string();
                fails |= self.input(&InputFile {
                    name,
                    ..InputFile::read(&saved)?
                })?;
            }
        }
        Ok(fails)
    }

    fn input(&mut self, input: &InputFile) -> Result<bool> {
        let cx = self.harness.context();
        let file = input.as_strangers(cx)?;
        let oracles = match input.oracle() {
            Some(only) => require(cx, only).map(|()| vec![only])?,
            None => available(cx),
        };
        let inspection = Inspection::of(cx, &file, &oracles, Extent::FirstFailure)?;
        let Some((file, failure)) = inspection
            .map_err(|reason| input.invalid(&reason))?
            .first_failure()
        else {
            return Ok(false);
        };
        let file = property(failure.signature.oracle)?.witness(cx, &file, 0)?;
        let mut confirmed = Confirmed::of(cx, file, failure)?;
        confirmed.crash.origin.clone_from(&input.name);
        if !self
            .findings
            .contains_key(&confirmed.crash.failure.signature)
        {
            confirmed.explain(cx)?;
        }
        self.submit(confirmed.crash, Some(confirmed.file))?;
        Ok(true)
    }

    fn submit(&mut self, mut crash: Crash, file: Option<Batch>) -> Result<()> {
        crash.run = self.run.map(|run| run.id().to_owned());
        let receipt = self.sink.submit(&crash)?;
        let signature = &crash.failure.signature;
        let found = self
            .findings
            .entry(signature.clone())
            .or_insert_with(|| Found {
                id: signature.id(),
                signature: signature.clone(),
                targets: BTreeSet::new(),
                count: 0,
                is_new: false,
                shortest: None,
            });
        found.count += 1;
        found.targets.insert(crash.target.clone());
        let size = |crash: &Crash| crash.reproducers[0].instructions;
        let shortest = found.shortest.as_ref();
        if shortest.is_none_or(|(other, _)| size(&crash) < size(other)) {
            found.shortest = file.map(|file| (crash, file));
        }
        if let Some(receipt) = receipt {
            found.id.clone_from(&receipt.finding);
            self.note(&receipt);
        }
        Ok(())
    }

    /// Counts the crashes that a fuzzer did not save, by id and target, for findings whose saved ones
    /// were imported. `fuzzer` tells it from the others of this run.
    pub(crate) fn count_repeats(
        &self,
        repeats: &BTreeMap<String, BTreeMap<String, u64>>,
        fuzzer: &Path,
    ) -> Result<()> {
        let run = self.run.map_or("", Run::id);
        for (like, _) in self.findings().filter_map(|found| found.shortest.as_ref()) {
            let id = like.failure.signature.id();
            for (target, &count) in repeats.get(&id).into_iter().flatten() {
                let mut crash = Crash {
                    target: target.clone(),
                    reproducers: Vec::new(),
                    ..like.clone()
                };
                for number in 0..count {
                    crash.key = format!("{run} {} {id} {target} {number}", fuzzer.display());
                    self.sink.submit(&crash)?;
                }
            }
        }
        Ok(())
    }

    fn note(&mut self, receipt: &Receipt) {
        self.added += usize::from(receipt.counted);
        for found in self.findings.values_mut() {
            found.is_new |= found.id == receipt.finding && (receipt.new || receipt.reopened);
        }
    }

    /// Reduces each finding of which the store has no reduced reproducer, for at most `time`.
    /// `begin` hears of each.
    pub fn reduce(
        &self,
        time: Duration,
        jobs: NonZero<usize>,
        begin: impl Fn(&Signature),
    ) -> Result<()> {
        let shortest = self.findings().filter_map(|found| found.shortest.as_ref());
        for (crash, file) in shortest.filter(|_| !interrupt::requested()) {
            let signature = &crash.failure.signature;
            if self.sink.smallest_reduced(signature, None)?.is_some() {
                continue;
            }
            begin(signature);
            let deadline = Instant::now().checked_add(time);
            let budget = Budget { jobs, deadline };
            let reproducers = reduce(self.harness.context(), file, &crash.failure, budget, None)?;
            self.sink.submit(&Crash {
                reproducers,
                ..crash.clone()
            })?;
        }
        Ok(())
    }

    /// Returns how many uploads still wait for the server.
    pub fn flush(&mut self) -> Result<usize> {
        let flushed = self.sink.flush()?;
        flushed
            .receipts
            .iter()
            .for_each(|receipt| self.note(receipt));
        Ok(flushed.waiting)
    }
}
