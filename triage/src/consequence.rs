//! What a release compiler, which does not verify, makes of code that a verifier rejects.
//!
//! That is what a user meets, and it ranges from nothing at all to a silent miscompile.

use mirfuzz_finding::{Failure, Oracle};
use mirfuzz_llvm::{Language, interrupt};
use mirfuzz_oracle::{Batch, Context, Judgement, check_as_started, prepare, require};

use crate::Error;

/// To the end of the pipeline, and with the verifier off whatever an oracle asks. None for a list of passes.
pub(crate) fn as_released(file: &Batch) -> Option<Batch> {
    let args = file
        .args
        .to_end()
        .without(&["filetype", "simplify-mir"])
        .with("-verify-machineinstrs=false");
    file.args.runs_pipeline().then(|| file.with_args(args))
}

/// None where that cannot be told here.
fn judged(cx: Context<'_>, oracle: Oracle, file: &Batch) -> Result<Option<Judgement>, Error> {
    let cx = Context {
        against: None,
        ..cx
    };
    let prepared = require(cx, oracle).and_then(|()| match oracle {
        Oracle::Execution => prepare(cx, oracle, file.clone()),
        _ => Ok(file.clone()),
    });
    match prepared.and_then(|file| check_as_started(cx, oracle, &file)) {
        Err(error) if interrupt::requested() => Err(error.into()),
        judgement => Ok(judgement.ok()),
    }
}

/// What goes wrong when the code of a symbolic finding is run, if anything does.
pub(crate) fn when_run(
    cx: Context<'_>,
    oracle: Oracle,
    file: &Batch,
) -> Result<Option<Failure>, Error> {
    if oracle != Oracle::ValueFlow {
        return Ok(None);
    }
    Ok(match judged(cx, Oracle::Execution, file)? {
        Some(Judgement::Failed(run)) if run.signature.oracle == Oracle::Execution => Some(*run),
        _ => None,
    })
}

/// `failure`, whose log then ends with the consequence, if it has one that is known.
pub(crate) fn noted(cx: Context<'_>, file: &Batch, mut failure: Failure) -> Result<Failure, Error> {
    if let Some(run) = when_run(cx, failure.signature.oracle, file)? {
        failure.log += &format!("{}\n{}", Failure::WHEN_RUN, run.log);
    }
    let is_verifiers =
        failure.signature.oracle == Oracle::Verifier && failure.log.contains("Bad machine code");
    let Some(file) = as_released(file).filter(|_| is_verifiers) else {
        return Ok(failure);
    };
    let check = |oracle| judged(cx, oracle, &file);
    let (evidence, consequence) = match check(Oracle::Emission)? {
        Some(Judgement::Failed(own) | Judgement::Blocked(own, _)) if own.comparison.is_none() => (
            format!("{}\n", own.signature.title),
            Failure::BROKEN_IN_RELEASE,
        ),
        _ if file.language == Language::Mir => return Ok(failure),
        _ => match check(Oracle::Execution)? {
            Some(Judgement::Failed(own)) => (own.log, Failure::WRONG_IN_RELEASE),
            Some(Judgement::Passed) => (String::new(), Failure::HARMLESS_IN_RELEASE),
            _ => return Ok(failure),
        },
    };
    failure.log += &format!("\nWithout the verifier:\n{evidence}{consequence}\n");
    Ok(failure)
}
