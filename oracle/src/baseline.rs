//! Keeps only regressions: the failures on input that the other LLVM passes.

use mirfuzz_finding::Oracle;

use crate::{Batch, Context, Contrast, Error, Judgement, judge};

/// Turns into `Skipped` each other failure.
pub(crate) fn keep_regressions(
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
        .with_patience(usize::MAX);
    (before.args, before.sought) = (old.adapted(&batch.args)?, None);
    let old_cx = Context {
        against: None,
        ..cx.on(old)
    };
    for (index, earlier) in failing.into_iter().zip(judge(old_cx, oracle, &before)?) {
        let reason = match earlier.excuse() {
            None if earlier == Judgement::Passed => continue,
            None => "fails on it too".to_owned(),
            Some(reason) => format!("says nothing of it: {reason}"),
        };
        judgements[index] = Judgement::Skipped(format!("the other LLVM {reason}"));
    }
    Ok(())
}
