//! Debug instructions and locations neither change the code nor make a pass fail.
//!
//! LLVM promises that `-g` does not affect code generation. The input is compiled as it is and with
//! its debug information taken out. An input that has none is given some first.

use mirfuzz_finding::{Oracle, Report, Signature};
use mirfuzz_mir::Instruction;
use mirfuzz_mir::target::Traits;

use super::{Definition, disagreement, print_mir, recast, survivors};
use crate::runner::UNJUDGED;
use crate::{Batch, Error, Harness, Verdict, code, debug_info};

pub(super) const DEFINITION: Definition = Definition {
    share: 2,
    prepare,
    run_lines,
    ..Definition::new(Oracle::Debug, judge)
};

fn prepare(harness: &Harness, batch: Batch) -> Result<Batch, Error> {
    let batch = print_mir(harness, harness.selected(batch)?)?;
    let lacks_any = |index| {
        batch
            .module(index)
            .is_ok_and(|module| !module.functions.iter().any(debug_info::is_present))
    };
    if !(0..batch.units.len()).any(lacks_any) {
        return Ok(batch);
    }
    // Without the target's tables, an instruction that names a block or defines nothing may be one.
    let target = harness.llvm.describe(&batch.args).ok();
    let is_terminator = |instruction: &Instruction| match target
        .as_ref()
        .and_then(|target| target.opcodes.get(&instruction.opcode))
    {
        Some(opcode) => opcode.is(Traits::TERMINATOR),
        None => {
            let names_block = instruction
                .operands
                .iter()
                .any(|operand| operand.as_block().is_some());
            !instruction.is_phi() && (names_block || instruction.leading_defs() == 0)
        }
    };
    Ok(debug_info::add(&batch, &is_terminator))
}

fn judge(harness: &Harness, batch: &Batch) -> Result<Vec<Verdict>, Error> {
    let mut plain = batch.clone();
    let mut unreadable = Vec::new();
    for (index, unit) in plain.units.iter_mut().enumerate() {
        match batch.module(index) {
            Ok(mut module) => {
                module.functions.iter_mut().for_each(debug_info::strip);
                unit.text = module.to_string();
            }
            Err(message) => unreadable.push((index, message)),
        }
    }
    let (mut verdicts, expected) = survivors(harness.outputs(&plain)?);
    let runs = harness.outputs(&batch.subset(expected.iter().map(|(index, _)| *index)))?;
    let mut differences = 0;
    for ((index, expected), run) in expected.into_iter().zip(runs) {
        verdicts[index] = match run.map(|actual| (code::of_mir(&expected), code::of_mir(&actual))) {
            Ok((expected, actual)) if expected == actual => Verdict::Passed,
            Ok(_) if differences == batch.patience => Verdict::Skipped(UNJUDGED.to_owned()),
            Ok((expected, actual)) => {
                differences += 1;
                let pass = harness.blamed_pass(batch, &plain.alone(index), &batch.alone(index))?;
                let signature =
                    Signature::new(Oracle::Debug, &pass, "debug information changes the code");
                let sides = [
                    ("without debug information", &*expected),
                    ("with debug information", &*actual),
                ];
                disagreement(signature, code::comparison(sides[0], sides[1]))
            }
            Err(Report::Failed(failure)) => {
                recast(failure, Oracle::Debug, "only with debug information")
            }
            Err(report) => Verdict::of_prerequisite(&report),
        };
    }
    for (index, message) in unreadable {
        if verdicts[index] == Verdict::Passed {
            verdicts[index] = Verdict::Skipped(format!("mirfuzz cannot read it: {message}"));
        }
    }
    Ok(verdicts)
}

fn run_lines(_: &Harness, batch: &Batch) -> Result<Vec<String>, Error> {
    let args = &batch.args;
    let strip = format!(
        "llc {} -run-pass=mir-strip-debug -mir-strip-debugify-only=0",
        args.target()
    );
    Ok(vec![
        format!("llc {args} -o %t.with.mir %s"),
        format!("{strip} -o %t.input.mir %s"),
        format!("llc {args} -o %t.without.mir %t.input.mir"),
        format!("{strip} -o %t.with.code %t.with.mir"),
        format!("{strip} -o %t.without.code %t.without.mir"),
        "diff -I ModuleID %t.without.code %t.with.code".to_owned(),
    ])
}
