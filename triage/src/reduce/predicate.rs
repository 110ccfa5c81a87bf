//! The built-in predicate: the candidate is valid, and fails with the same signature.
//!
//! Starting `llc` costs more than compiling a candidate, so candidates go side by side in one module.
//! `llc` stops at the first that fails, which is just the one that the search asks for.

use std::slice;

use mirfuzz_finding::{Failure, Report};
use mirfuzz_llvm::{Language, Llvm};
use mirfuzz_oracle::{Batch, Unit, gate, judge, property, runner, verifier};
use mirfuzz_reducer::{Candidate, Copies, Predicate};

use super::goal::{Confirmation, Failing, Goal, Stop};
use super::twin::Twin;

/// `llc` parses a whole batch before it compiles any of it. This many instructions take about as
/// long to parse as `llc` takes to start.
const BATCH_INSTRUCTIONS: usize = 1500;
const BATCH_CANDIDATES: usize = 48;
/// Where `llc` dies under an oracle that judges all of a batch, each failure costs a further run.
const FATAL_CANDIDATES: usize = 4;

pub(super) struct SameFailure<'a> {
    goal: Goal<'a>,
    /// The file that the search starts from, which has the command.
    start: Batch,
    twin: Option<Twin>,
    /// The LLVM whose one run shows the failure, if one does.
    failing: Option<&'a Llvm>,
    is_hang: bool,
    /// Whether the failure is a difference between outputs.
    is_difference: bool,
    /// Whether the native verifier has seen each candidate.
    is_filtered: bool,
    confirmation: Confirmation,
}

impl<'a> SameFailure<'a> {
    pub(super) fn new(
        goal: Goal<'a>,
        start: &Failing,
        twin: Option<Twin>,
        is_filtered: bool,
        confirmation: Confirmation,
    ) -> Result<Self, Stop> {
        let failing = property(goal.signature.oracle)?.reporter(goal.cx, goal.signature);
        Ok(SameFailure {
            goal,
            start: start.file.clone(),
            twin,
            failing,
            is_hang: Report::is_hang(&start.failure.log),
            is_difference: start.failure.comparison.is_some(),
            is_filtered,
            confirmation,
        })
    }

    pub(super) fn file(&self, candidate: &Candidate) -> Batch {
        let text = match &self.twin {
            Some(twin) => twin.restored(candidate.module()).to_string(),
            None => candidate.text().to_owned(),
        };
        self.start.with_mir(self.start.args.clone(), text)
    }

    fn side_by_side(&self, candidates: &[Candidate]) -> Option<Batch> {
        if let [only] = candidates {
            return Some(self.file(only));
        }
        let copies = Copies::of(candidates)?;
        let units = copies.functions.into_iter().map(|copy| Unit {
            name: copy.name,
            ir: copy.ir,
            text: copy.text,
        });
        let prelude = copies.shared.as_deref().map(Into::into);
        Some(Batch {
            prelude,
            ..self.start.with_units(units.collect())
        })
    }

    fn search(&self, candidates: &[Candidate]) -> Result<Option<usize>, Stop> {
        if candidates.is_empty() {
            return Ok(None);
        }
        self.goal.heed_deadline()?;
        let outcome = match (self.side_by_side(candidates), self.failing) {
            (None, _) => BatchResult::Unclear,
            (Some(batch), Some(llvm)) => self.compile(llvm, &batch)?,
            (Some(batch), None) => self.compare(batch)?,
        };
        let from = |start: usize| Ok(self.search(&candidates[start..])?.map(|at| start + at));
        let (end, resume) = match outcome {
            BatchResult::Passed => return Ok(None),
            BatchResult::Hit(index) if self.holds(&candidates[index])? => return Ok(Some(index)),
            BatchResult::Hit(index) | BatchResult::Miss(index) => return from(index + 1),
            BatchResult::Unclear if candidates.len() == 1 => return Ok(None),
            BatchResult::Unclear => (candidates.len() / 2, candidates.len() / 2),
            BatchResult::Unloadable(index) => (index, index + 1),
        };
        match self.search(&candidates[..end])? {
            None => from(resume),
            found => Ok(found),
        }
    }

    /// One run of `llc`, up to the first function that stops it.
    fn compile(&self, llvm: &Llvm, batch: &Batch) -> Result<BatchResult, Stop> {
        let input = batch.text();
        let time = self.goal.hasty().time_for(&input);
        let mut args = self.start.args.clone();
        if args.prints_mir() && !self.goal.signature.pass.contains("MIR") {
            args = args.with("-filetype=null");
        }
        let finished = if self.is_signal() {
            llvm.run_forked(&args, Language::Mir, &input, time)?
        } else {
            llvm.run_without_trace(&args, Language::Mir, &input, time)?
        };
        if finished.succeeded() {
            return Ok(BatchResult::Passed);
        }
        let (log, report) = runner::read(batch, &finished);
        let all: Vec<usize> = (0..batch.units.len()).collect();
        let Some(index) = runner::culprit(batch, &all, &report, &log) else {
            return Ok(BatchResult::Unclear);
        };
        Ok(match report {
            Report::Failed(failure) if self.is_sought(&failure) => BatchResult::Hit(index),
            Report::Invalid(_) => BatchResult::Unloadable(index),
            _ => BatchResult::Miss(index),
        })
    }

    /// Whether the stack trace is what tells this failure from others.
    fn is_signal(&self) -> bool {
        let mut parts = self.goal.signature.title.split(": ");
        parts.any(|part| part.starts_with("SIG") || part.starts_with("crash"))
    }

    /// An oracle may put a word of its own before the title, and may trace a failure further.
    fn is_sought(&self, found: &Failure) -> bool {
        let (sought, title) = (self.goal.signature, &found.signature.title);
        (found.signature.pass == sought.pass
            || verifier::needs_tracing(found)
            || self.start.args.has("verify-each"))
            && (sought.title == *title || sought.title.ends_with(&format!(": {title}")))
    }

    fn compare(&self, mut batch: Batch) -> Result<BatchResult, Stop> {
        let signature = self.goal.signature;
        batch.sought = Some(signature.clone().into());
        let judgements = judge(self.goal.cx, signature.oracle, &batch)?;
        let hit = judgements
            .iter()
            .position(|judgement| judgement.may_be(signature));
        Ok(hit.map_or(BatchResult::Passed, BatchResult::Hit))
    }

    fn holds(&self, candidate: &Candidate) -> Result<bool, Stop> {
        let (cx, file) = (self.goal.cx, self.file(candidate));
        // The run of one LLVM does not show what the other does.
        let is_half_tested = self.failing.is_some() && cx.against.is_some();
        if self.confirmation == Confirmation::Immediate || is_half_tested {
            return Ok(self.goal.confirm(file)?.is_some());
        }
        // The other oracles have been through the gate.
        if self.failing.is_none() || self.is_filtered {
            return Ok(true);
        }
        let mut functions = candidate.module().functions.iter();
        if !functions.any(gate::has_left_ssa) {
            return Ok(true);
        }
        Ok(gate(cx, &file)?.iter().all(Option::is_none))
    }
}

/// What one test says of a batch. An index is that of a candidate.
enum BatchResult {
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
        if !self.is_signal() || candidates.len() < 2 || !Copies::can_pair(best, &candidates[0]) {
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

    fn is_batched(&self) -> bool {
        // Assembly cannot be shared out among the functions of a batch.
        let is_divisible = self.failing.is_some()
            || self.start.args.prints_mir()
            || property(self.goal.signature.oracle).is_ok_and(|own| own.reads_final_code());
        is_divisible && !self.is_hang && self.twin.is_none()
    }

    fn joins(&self, batch: &[Candidate], next: &Candidate) -> bool {
        let most = match self.failing {
            _ if !self.is_batched() => 1,
            None if !self.is_difference => FATAL_CANDIDATES,
            _ => BATCH_CANDIDATES,
        };
        let instructions: usize = batch.iter().map(|one| one.size().instructions).sum();
        batch.len() < most && instructions < BATCH_INSTRUCTIONS && Copies::can_pair(&batch[0], next)
    }
}
