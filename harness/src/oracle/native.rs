//! LLVM's machine verifier and ours agree on whether a function is valid.
//!
//! Generated functions are valid, so some get one deliberate violation. What only ours rejects is a
//! hole in LLVM's verifier. What only LLVM's rejects is a hole in ours, unless the rule is one of
//! the target's own.

use mirfuzz_finding::{Failure, Oracle, Report, Signature};
use mirfuzz_generator::Dice;
use mirfuzz_llvm::Language;
use mirfuzz_mir::{Module, Outline};
use mirfuzz_verifier::{Origin, Verifier};

use super::Definition;
use crate::runner::{Run, Want};
use crate::{Batch, Error, Harness, Verdict, violations};

pub(super) const DEFINITION: Definition = Definition {
    obstacle: |harness| {
        harness
            .llvm
            .describer()
            .err()
            .map(|error| error.to_string())
    },
    prepare,
    run_lines,
    ..Definition::new(Oracle::Native, judge)
};

/// Each function that LLVM rejects costs a run of `llc`, where the others share one.
const VIOLATED_SHARE: f64 = 0.2;

/// What our verifier says: the first error's message, and the whole account of it.
type Ours = Option<(String, String)>;

fn prepare(harness: &Harness, batch: Batch) -> Result<Batch, Error> {
    let mut batch = harness.selected(batch)?;
    batch.args = batch
        .args
        .target()
        .with("-run-pass=none")
        .with("-verify-machineinstrs");
    // A user's file is judged as it is.
    if batch.is_file() {
        return Ok(batch);
    }
    let target = harness.llvm.describe(&batch.args)?;
    for unit in &mut batch.units {
        let mut dice = Dice::new(&unit.text.bytes().map(u64::from).collect::<Vec<_>>());
        if dice.chance(VIOLATED_SHARE)
            && let Ok(mut module) = Module::parse(&unit.text)
            && let [function] = &mut module.functions[..]
        {
            violations::plant(function, &target, &mut dice);
            unit.text = module.to_string();
        }
    }
    Ok(batch)
}

fn judge(harness: &Harness, batch: &Batch) -> Result<Vec<Verdict>, Error> {
    if batch.language == Language::Ir {
        return Ok(vec![
            Verdict::Skipped(
                "the IR does not get through instruction selection".to_owned()
            );
            batch.units.len()
        ]);
    }
    let quiet = batch.with_args(batch.args.with("-filetype=null"));
    let runs = harness
        .run(&harness.llvm, &quiet, Want::Verdicts)?
        .into_iter()
        .enumerate();
    runs.map(|(index, theirs)| Ok(compare(verify(harness, &batch.alone(index))?, theirs)))
        .collect()
}

fn verify(harness: &Harness, file: &Batch) -> Result<Ours, Error> {
    const FILE_NAME: &str = "input.mir";
    let text = file.text();
    let module = match Module::parse(&text) {
        Ok(module) => module,
        Err(error) => {
            return Ok(Some((
                error.message.clone(),
                error.render(FILE_NAME, &text),
            )));
        }
    };
    let ir = Outline::of(&module);
    let verifier = Verifier::default().with_ir(&ir).strict(true);
    let errors = verifier.module(&module, |function| {
        harness
            .llvm
            .describe_function(&file.args, &ir, &function.name)
    })?;
    // LLVM allows some of what `--strict` rejects, such as copying lanes that are undefined.
    let mut certain = errors
        .iter()
        .filter(|error| error.origin != Origin::Strict || violations::provokes(&error.message));
    Ok(certain.next().map(|error| {
        let note = error.note.iter().map(|note| format!("\nnote: {note}"));
        (
            error.to_string(),
            error.diagnostic(&text).render(FILE_NAME, &text) + &note.collect::<String>(),
        )
    }))
}

fn compare(ours: Ours, theirs: Run) -> Verdict {
    let failed = |pass, message: &str, log: String| {
        let signature = Signature::new(Oracle::Native, pass, &format!("misses: {message}"));
        Verdict::Failed(Box::new(Failure {
            signature,
            log,
            instruction: None,
            comparison: None,
        }))
    };
    match (ours, theirs) {
        (None, Ok(_)) | (Some(_), Err(Report::Invalid(_))) => Verdict::Passed,
        (Some((message, account)), Ok(_)) => failed(
            "Machine Verifier",
            &message,
            format!("LLVM accepts what `mirfuzz verify --strict` rejects:\n{account}\n"),
        ),
        (None, Err(Report::Invalid(reason))) => match reason.strip_prefix("Bad machine code: ") {
            Some(message) if violations::provokes(message) => failed(
                "mirfuzz verify",
                message,
                format!("`mirfuzz verify` accepts what LLVM rejects:\n{reason}\n"),
            ),
            _ => Verdict::Skipped(format!("only LLVM has the rule: {reason}")),
        },
        (_, Err(report)) => Verdict::of_prerequisite(&report),
    }
}

/// The line fails as long as LLVM disagrees with us.
fn run_lines(harness: &Harness, batch: &Batch) -> Result<Vec<String>, Error> {
    let wrapper = if verify(harness, batch)?.is_some() {
        "not --crash "
    } else {
        ""
    };
    Ok(vec![format!("{wrapper}llc {} -o /dev/null %s", batch.args)])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn when_only_llvm_says(message: &str) -> Verdict {
        compare(
            None,
            Err(Report::Invalid(format!("Bad machine code: {message}"))),
        )
    }

    #[test]
    fn a_common_rule_that_we_miss_is_our_failure() {
        let verdict = when_only_llvm_says("Missing PHI operand");
        assert_eq!(verdict.failure().unwrap().signature.pass, "mirfuzz verify");
    }

    #[test]
    fn a_rule_of_the_target_is_no_disagreement() {
        let verdict = when_only_llvm_says("Invalid SDWA selection");
        assert!(matches!(verdict, Verdict::Skipped(_)));
    }
}
