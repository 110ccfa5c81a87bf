//! A failing input as a file that needs only LLVM, and whose `RUN:` lines have been seen to fail.

mod trial;

use mirfuzz_finding::script::{self, Script};
use mirfuzz_finding::{Failure, Form, Oracle, Reproducer};
use mirfuzz_llvm::Language;
use mirfuzz_oracle::{Batch, Context, Demonstration, property};

use crate::Error;
use trial::Trial;

/// The file for a one-unit batch that fails with `failure`. Its `RUN:` lines take the place of any
/// that the input had. They are the first of the oracle's that fail as they should when they are
/// run, and the file says so if none do.
pub fn reproducer(
    cx: Context<'_>,
    file: &Batch,
    failure: &Failure,
    form: Form,
) -> Result<Reproducer, Error> {
    let (cx, demonstrations) = demonstrations(cx, file, failure)?;
    let mut first = None;
    for Demonstration {
        mut script,
        evidence,
    } in demonstrations
    {
        let text = script.write(&file.text());
        match trial::run(cx, &script.steps, &text, &evidence, failure)? {
            Trial::Shown(_) => return Ok(written(&script, file, failure, form)),
            Trial::NotShown(reason) => script.unconfirmed = Some(reason),
        }
        first.get_or_insert(script);
    }
    Ok(written(&first.unwrap_or_default(), file, failure, form))
}

/// As [`reproducer`], for a step of a reduction. Its lines are not run, and it says so.
pub(crate) fn draft(
    cx: Context<'_>,
    file: &Batch,
    failure: &Failure,
    form: Form,
) -> Result<Reproducer, Error> {
    let first = demonstrations(cx, file, failure)?.1.into_iter().next();
    let mut script = first.map(|first| first.script).unwrap_or_default();
    script.unconfirmed = Some("its reduction ended before its RUN lines were tried".to_owned());
    Ok(written(&script, file, failure, form))
}

/// Where one `llc` reports the failure, trying the `RUN:` line is also the run that confirms it.
pub(crate) fn as_confirmation(
    cx: Context<'_>,
    file: &Batch,
    seen: &Failure,
) -> Result<Option<(Failure, Reproducer)>, Error> {
    // `timeout` counts the clock, so it would confirm a hang on any busy machine.
    if seen.signature.oracle != Oracle::Verifier || seen.is_runaway() {
        return Ok(None);
    }
    for Demonstration { script, evidence } in demonstrations(cx, file, seen)?.1 {
        let text = script.write(&file.text());
        if let Trial::Shown(Some(failure)) = trial::run(cx, &script.steps, &text, &evidence, seen)?
            && failure.signature == seen.signature
        {
            let original = written(&script, file, &failure, Form::Original);
            return Ok(Some((*failure, original)));
        }
    }
    Ok(None)
}

/// With the build that they fail on.
fn demonstrations<'a>(
    cx: Context<'a>,
    file: &Batch,
    failure: &Failure,
) -> Result<(Context<'a>, Vec<Demonstration>), Error> {
    let signature = &failure.signature;
    let property = property(signature.oracle)?;
    let failing = property.reporter(cx, signature).unwrap_or(cx.llvm);
    let mut demonstrations = property.demonstrate(cx, file, failure)?;
    for Demonstration { script, .. } in &mut demonstrations {
        script.oracle = Some(signature.oracle);
        script.failure = Some(format!("{}: {}", signature.pass, signature.title));
        script.needs(failing.build());
    }
    Ok((cx.on(failing), demonstrations))
}

fn written(script: &Script, file: &Batch, failure: &Failure, form: Form) -> Reproducer {
    let instructions = match file.language {
        Language::Mir => file
            .module(0)
            .map_or(0, |module| module.instruction_count()),
        Language::Ir => script::instructions_of_ir(&file.text()),
    };
    Reproducer {
        form,
        text: script.write(&file.text()),
        instructions: u32::try_from(instructions).unwrap_or(u32::MAX),
        failure: Some(failure.clone()),
    }
}
