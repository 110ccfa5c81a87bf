//! Given valid code, every pass ends in time and leaves valid code.
//!
//! The machine verifier runs after each pass, so the first complaint names the pass at fault. A
//! signal, an assertion, `UNREACHABLE`, a fatal error and a hang are failures too. An orderly
//! refusal, such as running out of registers, is not.

use mirfuzz_finding::{Failure, Oracle, Report};
use mirfuzz_llvm::Llvm;

use super::Definition;
use crate::runner::Want;
use crate::{Batch, Error, Harness, Verdict, code};

pub(super) const DEFINITION: Definition = Definition {
    share: 16,
    prepare,
    explain,
    ..Definition::new(Oracle::Verifier, |harness, batch| {
        judge(harness, &harness.llvm, batch)
    })
};

pub(super) fn prepare(_: &Harness, mut batch: Batch) -> Result<Batch, Error> {
    if !batch.args.has("verify-machineinstrs") {
        batch.args = batch.args.with("-verify-machineinstrs");
    }
    Ok(batch)
}

pub(super) fn judge(harness: &Harness, llvm: &Llvm, batch: &Batch) -> Result<Vec<Verdict>, Error> {
    let runs = harness.run(llvm, batch, Want::Verdicts)?;
    let verdict = |run| match run {
        Ok(_) => Verdict::Passed,
        Err(Report::Failed(failure)) => Verdict::Failed(failure),
        Err(report) => Verdict::of_prerequisite(&report),
    };
    Ok(runs.into_iter().map(verdict).collect())
}

fn explain(harness: &Harness, batch: &Batch, failure: &mut Failure) -> Result<(), Error> {
    if Report::is_hang(&failure.log) {
        return Ok(());
    }
    let pass = &failure.signature.pass;
    let dumps = harness.dumps(batch)?;
    if let [.., before, after] = &dumps[..]
        && after.pass == *pass
        && before.function == after.function
    {
        let labels = [format!("before {pass}"), format!("after {pass}")];
        failure.comparison = Some(code::comparison(
            (&labels[0], &before.body),
            (&labels[1], &after.body),
        ));
    }
    if !failure.log.contains("Bad machine code") {
        let input = batch.text();
        let time = harness.time_for(&input);
        let finished = harness
            .llvm
            .run_symbolized(&batch.args, batch.language, &input, time)?;
        // The first trace stays, since the signature is read from it.
        failure.log.push_str("\nWith symbols:\n");
        let frames = finished
            .stderr
            .lines()
            .filter(|line| line.trim_start().starts_with('#') && line.contains(" 0x"));
        failure.log.extend(frames.flat_map(|line| [line, "\n"]));
    }
    Ok(())
}
