//! The `RUN:` lines of a failure. The reproducer holds one function, and its driver in comments.

use mirfuzz_execute::Symptom;
use mirfuzz_finding::Failure;
use mirfuzz_finding::script::{Compile, DRIVER, Input, Step};
use mirfuzz_llvm::Language;

use super::functions::Function;
use super::survey::Finding;
use crate::demonstration::{Demonstration, Evidence};
use crate::runner::{self, documents};
use crate::{Batch, Context, Error, code};

/// Fails for as long as the command of `file` prints the MIR that it does now.
pub(super) fn of_printed_code(
    cx: Context<'_>,
    file: &Batch,
    failure: &Failure,
) -> Result<Demonstration, Error> {
    let printed = runner::output(cx, file)?.unwrap_or_default();
    let bodies = String::from_iter(
        documents(&printed).map(|(_, text)| format!("body:\n{}\n...\n", code::body(text))),
    );
    Ok(Demonstration::of_wrong_code(
        Vec::new(),
        Compile::new(file.args.words()),
        &bodies,
        failure,
    ))
}

pub(super) fn of(
    cx: Context<'_>,
    file: &Batch,
    function: &Function,
    finding: &Finding,
    failure: &Failure,
) -> Result<Vec<Demonstration>, Error> {
    let wrong = match finding {
        Finding::Run(wrong) => wrong,
        Finding::Static(found) => {
            let is_ir = file.language == Language::Ir;
            let alone = if is_ir {
                Function::file(file, &function.alone())
            } else {
                file.clone()
            };
            let demonstration = of_printed_code(cx, &alone.with_args(found.args.clone()), failure)?;
            return Ok(vec![Demonstration {
                source: is_ir.then(|| alone.text()),
                ..demonstration
            }]);
        }
    };
    // In a file of many it had another name.
    let subject = wrong.subject.tagged(&wrong.platform, None);
    let recipe = wrong.mismatch.recipe(&wrong.platform, &subject);
    let steps = vec![
        Compile::new(wrong.platform.args.words()).writing("tested.o"),
        Compile::new(wrong.platform.plain_args().words())
            .reading(Input::DriverInIr)
            .writing("driver.o"),
        Step::Execute {
            name: "tested".to_owned(),
            link: recipe.link,
            emulator: recipe.emulator,
        },
    ];
    let is_death = matches!(wrong.mismatch.symptom, Symptom::Crash | Symptom::Hang);
    let mut demonstration = Demonstration::new(
        steps,
        if is_death {
            Evidence::Death
        } else {
            Evidence::Silence
        },
    );
    let agreement = failure.log.lines().last().unwrap_or_default();
    let account = wrong.mismatch.account(&wrong.platform, &subject);
    demonstration.script.explanation = account
        .lines()
        .chain([agreement])
        .map(str::to_owned)
        .collect();
    let driver = recipe
        .driver
        .lines()
        .filter(|line| !line.is_empty())
        .map(|line| format!("; {DRIVER} {line}\n"));
    demonstration.source = Some(format!("{}\n{}", subject.module, String::from_iter(driver)));
    Ok(vec![demonstration])
}
