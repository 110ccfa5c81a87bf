//! From a batch to its judgements: the oracle's own, and then what may excuse a failure.

use mirfuzz_finding::Oracle;

use crate::{
    Batch, Context, Contrast, Error, Judgement, Obstacle, Suspicion, control, gate, lacks, oracles,
    property,
};

/// Fails with the reason if `oracle` cannot run here. A regression shows only if it runs on both builds.
pub fn require(cx: Context<'_>, oracle: Oracle) -> Result<(), Error> {
    property(oracle)?.require(cx)?;
    let old = cx.against.filter(|_| cx.contrast == Contrast::Regressions);
    match old.map(|old| property(oracle)?.require(cx.on(old))) {
        Some(Err(Error::Off { obstacle, .. })) => {
            Err(Obstacle::OfOther(obstacle.into()).to(oracle))
        }
        result => result.unwrap_or(Ok(())),
    }
}

/// Those that can run here.
pub fn available(cx: Context<'_>) -> Vec<Oracle> {
    oracles()
        .filter(|&oracle| require(cx, oracle).is_ok())
        .collect()
}

/// See [`crate::Property::prepare`].
pub fn prepare(cx: Context<'_>, oracle: Oracle, batch: Batch) -> Result<Batch, Error> {
    let batch = if batch.is_file() {
        batch.with_triple()
    } else {
        batch
    };
    property(oracle)?.prepare(cx, batch)
}

/// One judgement for each unit. A unit that fails has passed the validity gate, but has not been
/// run alone unless it is the only one.
pub fn judge(cx: Context<'_>, oracle: Oracle, batch: &Batch) -> Result<Vec<Judgement>, Error> {
    let property = property(oracle)?;
    let mut judgements = property.judge(cx, batch)?;
    gate::failures(cx, batch, &mut judgements)?;
    lacks::failures(cx, batch, &mut judgements)?;
    if !property.is_about_resuming() {
        control::failures(cx, batch, &mut judgements)?;
    }
    keep_regressions(cx, oracle, batch, &mut judgements)?;
    Ok(judgements)
}

/// The judgement of a plain `llc` on a batch of one unit, which is never a mere suspicion.
pub fn check(cx: Context<'_>, oracle: Oracle, file: &Batch) -> Result<Judgement, Error> {
    blamed(cx, file, judge(cx.plainly(), oracle, file)?)
}

/// As [`check`], but a plain `llc` is started only for what fails in a fork. A hang is not waited for again.
pub fn check_in_forks_first(
    cx: Context<'_>,
    oracle: Oracle,
    file: &Batch,
) -> Result<Judgement, Error> {
    let judgements = judge(cx, oracle, file)?;
    // The blame in a module runs its function again anyway.
    let is_settled = |judgement: &Judgement| match judgement {
        Judgement::Suspect(suspicion) => file.is_module() && !suspicion.functions.is_empty(),
        Judgement::Failed(failure) => {
            failure.is_runaway() || property(oracle).is_ok_and(|own| own.is_note(failure))
        }
        _ => true,
    };
    match judgements.iter().all(is_settled) {
        true => blamed(cx, file, judgements),
        false => check(cx, oracle, file),
    }
}

/// As [`check`], but a fork will do if `cx` says so.
pub fn check_as_started(cx: Context<'_>, oracle: Oracle, file: &Batch) -> Result<Judgement, Error> {
    blamed(cx, file, judge(cx, oracle, file)?)
}

fn blamed(cx: Context<'_>, file: &Batch, mut only: Vec<Judgement>) -> Result<Judgement, Error> {
    match only.pop() {
        Some(Judgement::Suspect(suspicion))
            if file.is_module() && !suspicion.functions.is_empty() =>
        {
            function_by_function(cx, file, *suspicion)
        }
        Some(Judgement::Suspect(suspicion)) => {
            property(suspicion.oracle)?.blame(cx, file, *suspicion)
        }
        judgement => Ok(judgement.unwrap_or(Judgement::Passed)),
    }
}

/// Blame runs `llc` many times, so it gets one function. One that is excused is left unchecked.
fn function_by_function(
    cx: Context<'_>,
    file: &Batch,
    suspicion: Suspicion,
) -> Result<Judgement, Error> {
    const MOST_BLAMED: usize = 12;
    let (first, rest) = suspicion
        .functions
        .split_at(suspicion.functions.len().min(MOST_BLAMED));
    for name in first {
        let quietly = Context {
            unchecked: None,
            ..cx
        };
        let part = file.keeping(|own| own == name);
        match part
            .map(|part| check(quietly, suspicion.oracle, &part))
            .transpose()?
        {
            Some(Judgement::Failed(mut failure)) => {
                failure.name_function(name);
                return Ok(Judgement::Failed(failure));
            }
            Some(Judgement::Skipped(reason)) => cx.leave_unchecked(name, &reason),
            _ => return property(suspicion.oracle)?.blame(cx, file, suspicion.clone()),
        }
    }
    for name in rest {
        cx.leave_unchecked(
            name,
            "it was not looked into, after so many like it that are no fault",
        );
    }
    Ok(Judgement::Passed)
}

/// Under [`Contrast::Regressions`], skips each failure on input that the other LLVM does not pass.
fn keep_regressions(
    cx: Context<'_>,
    oracle: Oracle,
    batch: &Batch,
    judgements: &mut [Judgement],
) -> Result<(), Error> {
    let failing = Vec::from_iter((0..judgements.len()).filter(|&index| judgements[index].is_bad()));
    let is_asked = cx.contrast == Contrast::Regressions && !failing.is_empty();
    let Some(old) = cx.against.filter(|_| is_asked) else {
        return Ok(());
    };
    let mut before = batch
        .subset(failing.iter().copied())
        .giving_up_after(usize::MAX);
    (before.args, before.sought) = (old.adapted(&batch.args)?, None);
    let old_cx = Context {
        against: None,
        ..cx.on(old)
    };
    let earlier = match judge(old_cx, oracle, &before) {
        Err(error) if error.is_about_headers() => {
            vec![Judgement::Skipped(error.to_string()); failing.len()]
        }
        earlier => earlier?,
    };
    for (index, earlier) in failing.into_iter().zip(earlier) {
        let reason = match earlier.excuse() {
            None if earlier == Judgement::Passed => continue,
            None => "fails on it too".to_owned(),
            Some(reason) => format!("says nothing of it: {reason}"),
        };
        judgements[index] = Judgement::Skipped(format!("the other LLVM {reason}"));
    }
    Ok(())
}
