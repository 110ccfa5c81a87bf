//! Confirms failing files on the LLVM under test, submits them, and reduces one of each finding.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::num::NonZero;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use mirfuzz_finding::{Crash, Signature};
use mirfuzz_generator::Target;
use mirfuzz_harness::guided::FuzzTarget;
use mirfuzz_harness::{Batch, Budget, Harness, declared_oracle, oracles};
use mirfuzz_llvm::interrupt;
use mirfuzz_service::{Receipt, Run, Sink};
use serde_json::json;

use super::{Reducing, is_mir, replay};
use crate::input::Input;

pub(crate) struct Importer<'a> {
    harness: &'a Harness,
    sink: &'a Sink,
    run: Option<&'a Run>,
    findings: BTreeMap<Signature, Found>,
    added: usize,
}

pub(crate) struct Found {
    pub(crate) id: String,
    pub(crate) signature: Signature,
    pub(crate) targets: BTreeSet<String>,
    pub(crate) count: u64,
    /// The store did not know it, or had it as fixed.
    pub(crate) is_new: bool,
    /// What is to be reduced.
    shortest: Option<(Crash, Batch)>,
}

impl<'a> Importer<'a> {
    pub(crate) fn new(harness: &'a Harness, sink: &'a Sink, run: Option<&'a Run>) -> Self {
        Importer {
            harness,
            sink,
            run,
            findings: BTreeMap::new(),
            added: 0,
        }
    }

    pub(crate) fn findings(&self) -> impl Iterator<Item = &Found> {
        self.findings.values()
    }

    pub(crate) fn into_findings(self) -> Vec<Found> {
        self.findings.into_values().collect()
    }

    /// The crashes that the store had not seen.
    pub(crate) fn added(&self) -> usize {
        self.added
    }

    /// Tells whether the file fails, under the oracle that it names or else under any.
    pub(crate) fn file(&mut self, path: &Path) -> Result<bool> {
        self.input(&Input::read(path)?)
    }

    /// Tells whether the artifact fails.
    pub(crate) fn artifact(&mut self, path: &Path, target: FuzzTarget) -> Result<bool> {
        let folder = tempfile::tempdir()?;
        let panic = replay::in_child(self.harness, target, path, folder.path())?;
        let mut fails = panic.is_some();
        if let Some(crash) = panic {
            self.submit(crash, None)?;
        }
        for entry in fs::read_dir(folder.path())? {
            let saved = entry?.path();
            if is_mir(&saved) {
                let name = path.display().to_string();
                fails |= self.input(&Input {
                    name,
                    ..Input::read(&saved)?
                })?;
            }
        }
        Ok(fails)
    }

    fn input(&mut self, input: &Input) -> Result<bool> {
        let (harness, batch) = (self.harness, input.batch(&[])?);
        let declared = declared_oracle(&input.text);
        declared.map(|oracle| harness.require(oracle)).transpose()?;
        if let Some(reason) = harness.gate(&batch)?.into_iter().flatten().next() {
            return Err(input.invalid(&reason));
        }
        let is_chosen = |&oracle: &_| {
            declared.map_or_else(|| harness.require(oracle).is_ok(), |only| only == oracle)
        };
        for oracle in oracles().filter(is_chosen) {
            let prepared = harness.prepare(oracle, batch.clone())?;
            if let Some((mut crash, file)) = harness.crash(oracle, &prepared, 0, "")? {
                crash.target = self.target_of(&file);
                crash.origin.clone_from(&input.name);
                if !self.findings.contains_key(&crash.failure.signature) {
                    harness.explain(&file, &mut crash.failure)?;
                    crash.reproducers[0].failure = Some(crash.failure.clone());
                }
                self.submit(crash, Some(file))?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn target_of(&self, file: &Batch) -> String {
        let Ok(description) = self.harness.llvm.describe(&file.args) else {
            return "unknown".to_owned();
        };
        let backend = [description.backend.to_string()];
        let ours = Target::all()
            .into_iter()
            .find(|target| target.is_among(&backend));
        ours.map_or(&*backend[0], |target| target.name()).to_owned()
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

    fn note(&mut self, receipt: &Receipt) {
        self.added += usize::from(receipt.counted);
        for found in self.findings.values_mut() {
            found.is_new |= found.id == receipt.finding && (receipt.new || receipt.reopened);
        }
    }

    /// Reduces each finding of which the store has no reduced reproducer.
    pub(crate) fn reduce(&self, reducing: &Reducing, jobs: NonZero<usize>) -> Result<()> {
        let shortest = self.findings().filter_map(|found| found.shortest.as_ref());
        for (crash, file) in shortest.filter(|_| !reducing.no_reduce && !interrupt::requested()) {
            let signature = &crash.failure.signature;
            if self.sink.smallest_reduced(signature, None)?.is_some() {
                continue;
            }
            eprintln!("Reducing {signature}");
            let deadline = Instant::now().checked_add(reducing.reduce_time);
            let budget = Budget { jobs, deadline };
            let reproducers = self.harness.reduce(file, &crash.failure, budget)?;
            self.sink.submit(&Crash {
                reproducers,
                ..crash.clone()
            })?;
        }
        Ok(())
    }

    /// Returns how many uploads still wait for the server.
    pub(crate) fn flush(&mut self) -> Result<usize> {
        let flushed = self.sink.flush()?;
        flushed
            .receipts
            .iter()
            .for_each(|receipt| self.note(receipt));
        Ok(flushed.waiting)
    }
}

impl Found {
    pub(super) fn as_text(&self) -> String {
        let news = if self.is_new { "new" } else { "seen" };
        format!("{}  {news:4}  {}", self.id, self.signature).replace(char::is_control, " ") + "\n"
    }

    pub(super) fn as_json(&self) -> serde_json::Value {
        let Signature {
            oracle,
            pass,
            title,
        } = &self.signature;
        json!({
            "id": self.id, "oracle": oracle, "pass": pass, "title": title,
            "targets": self.targets, "count": self.count, "new": self.is_new,
        })
    }
}
