//! Reduction from IR to IR, under an oracle or the user's script.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};
use mirfuzz_cases::InputFile;
use mirfuzz_finding::Form;
use mirfuzz_finding::script::{Compile, Script, instructions_of_ir};
use mirfuzz_harness::Harness;
use mirfuzz_llvm::{Confinement, Language, interrupt};
use mirfuzz_oracle::Batch;
use mirfuzz_oracle::{self as oracle, Judgement};
use mirfuzz_triage::IrReduction;

use super::destination::Destination;
use super::{Options, failure_of};
use crate::output::say;

/// Whether its oracle runs it. Only IR has a reference, so it is then reduced as IR.
pub(super) fn is_program(input: &InputFile) -> bool {
    input
        .oracle()
        .is_some_and(|own| oracle::property(own).is_ok_and(|property| property.runs_code()))
}

pub(super) fn under_oracle(
    harness: &Harness,
    input: &InputFile,
    options: &Options,
    destination: &mut Destination,
) -> Result<()> {
    let file = input
        .commands(&harness.llvm, &options.llc_args)?
        .swap_remove(0)
        .file
        .with_triple();
    let (start, failure) = failure_of(harness, input, std::slice::from_ref(&file), options.oracle)?;
    let (signature, oracle) = (&failure.signature, failure.signature.oracle);
    say!("reducing {signature}");
    let cx = harness.context();
    if start.language == Language::Ir {
        let reduced = mirfuzz_triage::reduce_as_ir(cx, &start, &failure, None)?;
        return destination.save(Form::Reduced, &reduced.text, reduced.instructions as usize);
    }
    // Some oracles judge the MIR that selection makes.
    let prepared = |text: String| {
        oracle::prepare(
            cx,
            oracle,
            Batch::file(file.args.clone(), Language::Ir, text),
        )
    };
    let reduced = mirfuzz_triage::llvm_reduce(&harness.llvm, &input.text, None, |text| {
        let judgement = oracle::check_as_started(cx, oracle, &prepared(text)?)?;
        Ok(matches!(judgement, Judgement::Failed(again) if again.signature == *signature))
    })?;

    let mut script = Script::new(vec![Compile::new(file.args.words()).into()]);
    script.oracle = Some(oracle);
    script.unconfirmed = Some("`mirfuzz check` on this file shows the failure".to_owned());
    let text = script.write(&reduced);
    if !interrupt::requested() {
        let prepared = prepared(reduced.clone())?;
        let verdict = oracle::check(harness.context(), oracle, &prepared)?;
        let again = verdict
            .failure()
            .filter(|again| again.signature == *signature);
        ensure!(
            again.is_some(),
            "{} is flaky: the result failed once, and now does not",
            input.name
        );
    }
    destination.save(Form::Reduced, &text, instructions_of_ir(&reduced))
}

pub(super) fn under_script(
    harness: &Harness,
    script: &Path,
    input: &InputFile,
    options: &Options,
    destination: &mut Destination,
) -> Result<()> {
    let reduction = IrReduction {
        test: &std::path::absolute(script)?,
        arguments: &Vec::from_iter(options.test_arg.iter().map(OsString::from)),
        confinement: Confinement::none(),
        jobs: options.jobs(),
        deadline: None,
    };
    let reduced = reduction.run(&harness.llvm, &input.text)?;
    destination.save(Form::Reduced, &reduced, instructions_of_ir(&reduced))
}
