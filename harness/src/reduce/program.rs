//! Reduces a case of the `execution` oracle by taking steps out of its program.
//!
//! An edit of the MIR could leave a loop unbounded or a register undefined. What is left of a
//! program is as well defined as the whole.

use mirfuzz_finding::Form;
use mirfuzz_generator::Program;

use super::Reduction;
use super::goal::{Failing, Stop};
use crate::Batch;
use crate::oracle::execution;

/// Candidates in one batch. Most of the cost of a test is the same for one as for these.
const CANDIDATES: usize = 24;

impl Reduction<'_> {
    pub(super) fn program(&mut self, file: &Batch) -> Result<(), Stop> {
        let program = execution::program(&file.args, &file.text());
        let Some((mut program, mut best)) = program.zip(self.goal.confirm(file.clone())?) else {
            return Ok(());
        };
        self.record(&best, Form::Reduced)?;
        let mut length = program.steps.len().div_ceil(2);
        while length > 0 {
            match self.without_steps(&program, length, &best)? {
                Some(smaller) => {
                    (program, best) = smaller;
                    self.record(&best, Form::Reduced)?;
                }
                None => length /= 2,
            }
        }
        let best = self.goal.with_fewest_options(best)?;
        self.record(&best, Form::Reduced)
    }

    /// The first program that fails with `length` neighbouring steps taken out.
    fn without_steps(
        &self,
        program: &Program,
        length: usize,
        best: &Failing,
    ) -> Result<Option<(Program, Failing)>, Stop> {
        let (harness, signature) = (self.goal.harness, self.goal.signature);
        let without = |start: usize| {
            let mut smaller = program.clone();
            smaller
                .steps
                .drain(start..program.steps.len().min(start + length));
            smaller
        };
        let candidates =
            Vec::from_iter((0..program.steps.len()).step_by(length).rev().map(without));
        for candidates in candidates.chunks(CANDIDATES) {
            self.goal.heed_deadline()?;
            let mut batch = execution::select(
                harness,
                &best.file.args,
                candidates.iter().cloned().enumerate(),
            )?;
            batch.sought = Some(signature.clone().into());
            let verdicts = harness.check(signature.oracle, &batch)?;
            batch.sought = None;
            let hits = verdicts.iter().enumerate();
            let hits = hits.filter(|(_, verdict)| {
                verdict
                    .failure()
                    .is_some_and(|failure| failure.signature == *signature)
            });
            if let Some(failing) = self
                .goal
                .first(hits.map(|(index, _)| execution::with_driver(&batch, index)))?
            {
                return Ok(execution::program(&batch.args, &failing.file.text()).zip(Some(failing)));
            }
        }
        Ok(None)
    }
}
