//! A failing input as a file that needs only LLVM, and whose `RUN:` lines have been seen to fail.

mod trial;

use mirfuzz_finding::script::{self, Script};
use mirfuzz_finding::{Failure, Form, Oracle, Reproducer};
use mirfuzz_llvm::Language;
use mirfuzz_oracle::{Batch, Context, Contrast, Demonstration, Evidence, property};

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
    for mut demonstration in demonstrations {
        let written = written(Some(&demonstration), file, failure, form);
        let Demonstration {
            script, evidence, ..
        } = &mut demonstration;
        // The same command has just used up its limit of CPU time or of memory, which takes seconds.
        if failure.is_runaway() && matches!((&script.steps[..], &evidence), ([_], Evidence::Report))
        {
            return Ok(written);
        }
        match trial::run(cx, &script.steps, &written.text, evidence, failure)? {
            Trial::Shown(_) => return Ok(written),
            Trial::NotShown(reason) => script.unconfirmed = Some(reason),
        }
        first.get_or_insert(demonstration);
    }
    Ok(written(first.as_ref(), file, failure, form))
}

/// As [`reproducer`], for a step of a reduction. Its lines are not run, and it says so.
pub(crate) fn draft(
    cx: Context<'_>,
    file: &Batch,
    failure: &Failure,
    form: Form,
) -> Result<Reproducer, Error> {
    let mut first = demonstrations(cx, file, failure)?.1.into_iter().next();
    if let Some(first) = &mut first {
        first.script.unconfirmed =
            Some("its reduction ended before its RUN lines were tried".to_owned());
    }
    Ok(written(first.as_ref(), file, failure, form))
}

/// Where one `llc` reports the failure, trying the `RUN:` line is also the run that confirms it.
pub(crate) fn as_confirmation(
    cx: Context<'_>,
    file: &Batch,
    seen: &Failure,
) -> Result<Option<(Failure, Reproducer)>, Error> {
    // `timeout` counts the clock, so it would confirm a hang on any busy machine.
    if seen.signature.oracle != Oracle::Verifier || seen.is_runaway() || seen.needs_operation() {
        return Ok(None);
    }
    // What has only blocked another oracle has not been tried on the old build.
    if cx.contrast == Contrast::Regressions {
        return Ok(None);
    }
    for demonstration in demonstrations(cx, file, seen)?.1 {
        let Demonstration {
            script, evidence, ..
        } = &demonstration;
        let text = script.write(&file.text());
        if let Trial::Shown(Some(failure)) = trial::run(cx, &script.steps, &text, evidence, seen)?
            && let Some(failure) = failure.as_repeat_of(seen)
        {
            let original = written(Some(&demonstration), file, &failure, Form::Original);
            return Ok(Some((failure, original)));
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

fn written(
    demonstration: Option<&Demonstration>,
    file: &Batch,
    failure: &Failure,
    form: Form,
) -> Reproducer {
    let source = demonstration
        .and_then(|own| own.source.clone())
        .unwrap_or_else(|| file.text());
    let script = demonstration.map_or_else(Script::default, |own| own.script.clone());
    let instructions = match file.language {
        Language::Mir => file
            .module(0)
            .map_or(0, |module| module.instruction_count()),
        Language::Ir => script::instructions_of_ir(&source),
    };
    Reproducer {
        form,
        text: script.write(&source),
        instructions: u32::try_from(instructions).unwrap_or(u32::MAX),
        failure: Some(failure.clone()),
    }
}
