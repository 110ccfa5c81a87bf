//! Two builds of LLVM fail on the same inputs.
//!
//! An input that fails in one and passes in the other shows a regression or a fix. An input that
//! either cannot load, or turns down, shows only a difference of dialect.

use mirfuzz_finding::Oracle;
use mirfuzz_llvm::{Args, Llvm};

use super::{Definition, recast, verifier};
use crate::runner::UNJUDGED;
use crate::{Batch, Error, Harness, Verdict};

const NO_OTHER: &str = "it needs a second LLVM: pass --against LLC";

pub(super) const DEFINITION: Definition = Definition {
    share: 8,
    obstacle: |harness| harness.against.is_none().then(|| NO_OTHER.to_owned()),
    prepare: verifier::prepare,
    run_lines,
    ..Definition::new(Oracle::Version, judge)
};

fn other(harness: &Harness) -> Result<&Llvm, Error> {
    harness.against.as_ref().ok_or_else(|| Error::OracleOff {
        oracle: Oracle::Version,
        reason: NO_OTHER.to_owned(),
    })
}

fn judge(harness: &Harness, batch: &Batch) -> Result<Vec<Verdict>, Error> {
    let other = other(harness)?;
    let ours = verifier::judge(harness, &harness.llvm, batch)?;
    let mut theirs = verifier::judge(harness, other, batch)?;
    harness.gate_failures(other, batch, &mut theirs)?;
    // Between two builds of one release, the one under test counts as the newer.
    let (only_ours, only_theirs) = if harness.llvm.major() >= other.major() {
        ("regression", "fixed")
    } else {
        ("fixed", "regression")
    };
    let verdict = |pair| match pair {
        (Verdict::Failed(failure), Verdict::Passed) => recast(failure, Oracle::Version, only_ours),
        (Verdict::Passed, Verdict::Failed(failure)) => {
            recast(failure, Oracle::Version, only_theirs)
        }
        (ours @ (Verdict::Invalid(_) | Verdict::Skipped(_)), _) => ours,
        (_, Verdict::Skipped(reason)) if reason == UNJUDGED => Verdict::Skipped(reason),
        (_, Verdict::Invalid(reason) | Verdict::Skipped(reason)) => Verdict::Skipped(format!(
            "LLVM {} does not take it: {reason}",
            other.build().version
        )),
        _ => Verdict::Passed,
    };
    Ok(ours.into_iter().zip(theirs).map(verdict).collect())
}

fn run_lines(harness: &Harness, batch: &Batch) -> Result<Vec<String>, Error> {
    let other = Args::quote(&other(harness)?.llc().to_string_lossy());
    let command = |llc| format!("{llc} {} -o /dev/null %s", batch.args);
    Ok(vec![command("llc"), command(&other)])
}
