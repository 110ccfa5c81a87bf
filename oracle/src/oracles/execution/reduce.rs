//! Reduces a case of the `execution` oracle by taking steps out of its program.
//!
//! An edit of the MIR could leave a loop unbounded or a register undefined. What is left of a
//! program is as well defined as the whole.

use mirfuzz_finding::Form;
use mirfuzz_generator::Program;

use super::{cases, with_driver};
use crate::reduce::{Failing, Goal, Reduction, Stop};
use crate::{Batch, judge};

/// Candidates in one batch. Most of the cost of a test is the same for one as for these.
const CANDIDATES: usize = 24;

pub(super) fn program(reduction: &mut Reduction<'_>, file: &Batch) -> Result<(), Stop> {
    let (goal, program) = (reduction.goal, cases::program(&file.args, &file.text()));
    let Some((mut program, mut best)) = program.zip(goal.confirm(file.clone())?) else {
        return Ok(());
    };
    reduction.record(&best, Form::Reduced)?;
    let mut length = program.steps.len().div_ceil(2);
    while length > 0 {
        match without_steps(goal, &program, length, &best)? {
            Some(smaller) => {
                (program, best) = smaller;
                reduction.record(&best, Form::Reduced)?;
            }
            None => length /= 2,
        }
    }
    reduction.record(&goal.with_fewest_options(best)?, Form::Reduced)
}

/// The first program that fails with `length` neighbouring steps taken out.
fn without_steps(
    goal: Goal<'_>,
    program: &Program,
    length: usize,
    best: &Failing,
) -> Result<Option<(Program, Failing)>, Stop> {
    let without = |start: usize| {
        let mut smaller = program.clone();
        smaller
            .steps
            .drain(start..program.steps.len().min(start + length));
        smaller
    };
    let candidates = Vec::from_iter((0..program.steps.len()).step_by(length).rev().map(without));
    for candidates in candidates.chunks(CANDIDATES) {
        goal.heed_deadline()?;
        let programs = candidates.iter().cloned().enumerate();
        let batch = cases::select(goal.cx, &best.file.args, programs)?.batch;
        let judgements = judge(goal.cx, goal.signature.oracle, &batch)?;
        let hits = (0..judgements.len()).filter(|&index| judgements[index].may_be(goal.signature));
        if let Some(failing) = goal.first(hits.map(|index| with_driver(&batch, index)))? {
            return Ok(cases::program(&batch.args, &failing.file.text()).zip(Some(failing)));
        }
    }
    Ok(None)
}
