//! The built-in predicate: the candidate is valid, and fails with the same signature.
//!
//! Starting `llc` costs more than compiling a candidate, so candidates go side by side in one module.
//! `llc` stops at the first that fails, which is just the one that the search asks for.

use std::slice;

use mirfuzz_finding::{Oracle, Report};
use mirfuzz_llvm::{Args, Language};
use mirfuzz_reducer::{Candidate, Copies, Predicate};

use super::goal::{Failing, Goal, Stop};
use super::twin::Twin;
use crate::{Batch, Unit, Verdict};

/// `llc` parses a whole batch before it compiles any of it. This many instructions take about as
/// long to parse as `llc` takes to start.
const BATCH_INSTRUCTIONS: usize = 1500;
const BATCH_CANDIDATES: usize = 48;
/// The other oracles judge all of a batch, and each failure costs them further runs.
const COMPARED_CANDIDATES: usize = 6;
/// Each step towards a hang waits for the time limit, so a quick test waits only this share of it.
const HANG_SHARE: u32 = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Care {
    /// A candidate that fails among others is taken to fail alone.
    Quick,
    /// Each is confirmed.
    Full,
}

pub(super) struct SameFailure<'a> {
    goal: Goal<'a>,
    args: Args,
    twin: Option<Twin>,
    is_hang: bool,
    care: Care,
}

impl<'a> SameFailure<'a> {
    pub(super) fn new(goal: Goal<'a>, start: &Failing, twin: Option<Twin>, care: Care) -> Self {
        SameFailure {
            goal,
            args: start.file.args.clone(),
            twin,
            is_hang: Report::is_hang(&start.failure.log),
            care,
        }
    }

    pub(super) fn file(&self, candidate: &Candidate) -> Batch {
        let text = match &self.twin {
            Some(twin) => twin.restored(candidate.module()).to_string(),
            None => candidate.text().to_owned(),
        };
        Batch::file(self.args.clone(), Language::Mir, text)
    }

    fn side_by_side(&self, candidates: &[Candidate]) -> Option<Batch> {
        if let [only] = candidates {
            return Some(self.file(only));
        }
        let copies = Copies::of(candidates)?;
        let units = copies.functions.iter();
        let units = units.map(|(function, ir)| Unit::of(function, ir));
        let prelude = copies.shared.as_deref().map(Into::into);
        Some(Batch::new(self.args.clone(), prelude, units.collect()))
    }

    fn search(&self, candidates: &[Candidate]) -> Result<Option<usize>, Stop> {
        if candidates.is_empty() {
            return Ok(None);
        }
        self.goal.heed_deadline()?;
        let outcome = match self.side_by_side(candidates) {
            None => Outcome::Unclear,
            Some(batch) if self.goal.signature.oracle == Oracle::Verifier => {
                self.compile(&batch)?
            }
            Some(batch) => self.compare(&batch)?,
        };
        let from = |start: usize| Ok(self.search(&candidates[start..])?.map(|at| start + at));
        let (end, resume) = match outcome {
            Outcome::Passed => return Ok(None),
            Outcome::Hit(index) if self.holds(&candidates[index])? => return Ok(Some(index)),
            Outcome::Hit(index) | Outcome::Miss(index) => return from(index + 1),
            Outcome::Unclear if candidates.len() == 1 => return Ok(None),
            Outcome::Unclear => (candidates.len() / 2, candidates.len() / 2),
            Outcome::Unloadable(index) => (index, index + 1),
        };
        match self.search(&candidates[..end])? {
            None => from(resume),
            found => Ok(found),
        }
    }

    /// One run of `llc`, up to the first function that stops it.
    fn compile(&self, batch: &Batch) -> Result<Outcome, Stop> {
        let harness = self.goal.harness;
        let input = batch.text();
        let mut time = harness.time_for(&input);
        if self.is_hang {
            time /= HANG_SHARE;
        }
        let mut args = self.args.clone();
        if args.prints_mir() && !self.goal.signature.pass.contains("MIR") {
            args = args.with("-filetype=null");
        }
        let finished = harness.llvm.run(&args, Language::Mir, &input, time)?;
        if finished.succeeded() {
            return Ok(Outcome::Passed);
        }
        let log = Report::log(&finished.stderr, finished.ending);
        let report = Report::read(&log);
        let all: Vec<usize> = (0..batch.units.len()).collect();
        let Some(index) = crate::runner::culprit(batch, &all, &report, &log) else {
            return Ok(Outcome::Unclear);
        };
        Ok(match report {
            Report::Failed(failure) if failure.signature == *self.goal.signature => {
                Outcome::Hit(index)
            }
            Report::Invalid(_) => Outcome::Unloadable(index),
            _ => Outcome::Miss(index),
        })
    }

    fn compare(&self, batch: &Batch) -> Result<Outcome, Stop> {
        let Goal {
            harness, signature, ..
        } = self.goal;
        let verdicts = harness.check(signature.oracle, batch)?;
        let is_same =
            |verdict: &Verdict| verdict.failure().is_some_and(|f| f.signature == *signature);
        let hit = verdicts.iter().position(is_same);
        Ok(hit.map_or(Outcome::Passed, Outcome::Hit))
    }

    fn holds(&self, candidate: &Candidate) -> Result<bool, Stop> {
        let (harness, file) = (self.goal.harness, self.file(candidate));
        if self.care == Care::Full {
            return Ok(self.goal.confirm(file)?.is_some());
        }
        // The other oracles have been through the gate.
        if self.goal.signature.oracle != Oracle::Verifier {
            return Ok(true);
        }
        let mut functions = candidate.module().functions.iter();
        if !functions.any(crate::gate::has_left_ssa) {
            return Ok(true);
        }
        Ok(harness.gate(&file)?.iter().all(Option::is_none))
    }
}

/// What one test says of a batch. An index is that of a candidate.
enum Outcome {
    Passed,
    /// It fails as the goal says, and none before it does.
    Hit(usize),
    /// It stops `llc` in another way, and none before it fails.
    Miss(usize),
    /// It kept all of them from being compiled.
    Unloadable(usize),
    Unclear,
}

impl Predicate for SameFailure<'_> {
    type Error = Stop;

    fn first_interesting(
        &self,
        best: &Candidate,
        candidates: &[Candidate],
    ) -> Result<Option<usize>, Stop> {
        let is_wild = self.goal.signature.title.starts_with("SIG");
        if !is_wild || candidates.len() < 2 || !Copies::can_pair(best, &candidates[0]) {
            return self.search(candidates);
        }
        // A stray read may crash only in a fresh heap. The best so far goes last, as a control.
        if let Some(hit) = self.search(&[candidates, slice::from_ref(best)].concat())? {
            return Ok(Some(hit).filter(|&hit| hit < candidates.len()));
        }
        for (index, candidate) in candidates.iter().enumerate().skip(1) {
            if self.search(slice::from_ref(candidate))?.is_some() {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn joins(&self, batch: &[Candidate], next: &Candidate) -> bool {
        let most = match self.goal.signature.oracle {
            _ if self.is_hang => 1,
            Oracle::Verifier => BATCH_CANDIDATES,
            // These say something else of a function that has company, or cannot give it any.
            Oracle::Determinism | Oracle::Debug => 1,
            _ => COMPARED_CANDIDATES,
        };
        let instructions: usize = batch.iter().map(|one| one.size().instructions).sum();
        batch.len() < most && instructions < BATCH_INSTRUCTIONS && Copies::can_pair(&batch[0], next)
    }
}
