//! The steps from a batch to a confirmed failure. Each asks the oracle's row for its own part.

use std::ops::RangeInclusive;

use mirfuzz_finding::{Failure, Form, Oracle, Reproducer};

use crate::oracles::definition;
use crate::{Batch, Context, Error, Judgement, Suspicion, baseline, control, gate, reproducer};

/// Fails with the reason if `oracle` cannot run here.
pub fn require(cx: Context<'_>, oracle: Oracle) -> Result<(), Error> {
    (definition(oracle)?.require)(cx)
}

/// Makes `batch` what `oracle` needs, such as a function with debug instructions, or a command that
/// stops and prints. Checks and reproducers start from the result.
pub fn prepare(cx: Context<'_>, oracle: Oracle, batch: Batch) -> Result<Batch, Error> {
    let batch = if batch.is_file() {
        batch.with_triple()
    } else {
        batch
    };
    (definition(oracle)?.prepare)(cx, batch)
}

/// One judgement for each unit. A unit that fails has passed the validity gate, but has not been
/// run alone unless it is the only one.
pub fn judge(cx: Context<'_>, oracle: Oracle, batch: &Batch) -> Result<Vec<Judgement>, Error> {
    let mut judgements = (definition(oracle)?.judge)(cx, batch)?;
    gate::failures(cx, batch, &mut judgements)?;
    // These are about printing and resuming themselves.
    if !matches!(oracle, Oracle::Split | Oracle::Roundtrip) {
        control::failures(cx, batch, &mut judgements)?;
    }
    baseline::keep_regressions(cx, oracle, batch, &mut judgements)?;
    Ok(judgements)
}

/// The passes that a `Passed` on this file speaks of, if the oracle does not check all that run.
pub fn checked_passes(cx: Context<'_>, oracle: Oracle, file: &Batch) -> Result<Vec<String>, Error> {
    (definition(oracle)?.checked_passes)(cx, file)
}

/// Finds the pass at fault in a batch of one unit. That may also show the suspicion to be unfounded.
pub fn blame(cx: Context<'_>, file: &Batch, suspicion: Suspicion) -> Result<Judgement, Error> {
    (definition(suspicion.oracle)?.blame)(cx, file, suspicion)
}

/// The judgement of a plain `llc` on a batch of one unit, which is never a mere suspicion.
pub fn check(cx: Context<'_>, oracle: Oracle, file: &Batch) -> Result<Judgement, Error> {
    blamed(cx, file, judge(cx.plainly(), oracle, file)?)
}

/// As [`check`], but a fork will do if `cx` says so.
pub fn check_as_started(cx: Context<'_>, oracle: Oracle, file: &Batch) -> Result<Judgement, Error> {
    blamed(cx, file, judge(cx, oracle, file)?)
}

fn blamed(cx: Context<'_>, file: &Batch, mut only: Vec<Judgement>) -> Result<Judgement, Error> {
    match only.pop() {
        Some(Judgement::Suspect(suspicion)) => blame(cx, file, *suspicion),
        judgement => Ok(judgement.unwrap_or(Judgement::Passed)),
    }
}

/// A file that has failed in an `llc` of its own.
#[derive(Clone, Debug)]
pub struct Confirmed {
    pub file: Batch,
    pub failure: Failure,
    pub original: Reproducer,
}

/// Runs the last of `units` by itself, after it got the judgement `seen` in a batch. If it does not
/// fail so, it may need the others, which `llc` compiled just before it.
pub fn confirm(
    cx: Context<'_>,
    oracle: Oracle,
    batch: &Batch,
    units: RangeInclusive<usize>,
    seen: Option<&Judgement>,
) -> Result<Option<Confirmed>, Error> {
    let alone = (definition(oracle)?.witness)(cx, batch, *units.end())?;
    let mut files = vec![alone];
    if let Some(Judgement::Failed(failure)) = seen {
        if let Some(confirmed) = reproducer::as_confirmation(cx, &files[0], failure)? {
            return Ok(Some(confirmed));
        }
        if units.start() < units.end() {
            files.push(batch.joined(units));
        }
    }
    for file in files {
        if let Judgement::Failed(failure) = check(cx, oracle, &file)? {
            let original = reproducer(cx, &file, &failure, Form::Original)?;
            let failure = *failure;
            return Ok(Some(Confirmed {
                file,
                failure,
                original,
            }));
        }
    }
    Ok(None)
}

/// Adds to the failure of a file what is too slow to gather for every crash: a symbolized stack
/// trace, and the code before and after the pass.
pub fn explain(cx: Context<'_>, file: &Batch, failure: &mut Failure) -> Result<(), Error> {
    (definition(failure.signature.oracle)?.explain)(cx, file, failure)
}
