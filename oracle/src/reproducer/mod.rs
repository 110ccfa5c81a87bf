//! A failing input as a file that needs only LLVM, and whose `RUN:` lines have been seen to fail.

mod trial;

use mirfuzz_finding::script::{self, Compile, Part, Script, Step, Wrapper};
use mirfuzz_finding::{Failure, Form, Oracle, Reproducer};
use mirfuzz_llvm::Language;

use crate::oracles::definition;
use crate::{Batch, Confirmed, Context, Error};
pub(crate) use trial::Evidence;
use trial::Trial;

/// Steps that may show a failure, and what the failing one must say.
pub(crate) struct Demonstration {
    pub(crate) script: Script,
    pub(crate) evidence: Evidence,
}

impl Demonstration {
    pub(crate) fn new(steps: Vec<Step>, evidence: Evidence) -> Demonstration {
        let script = Script::new(steps);
        Demonstration { script, evidence }
    }

    /// For a failure that `llc` itself reports.
    pub(crate) fn of_report(cx: Context<'_>, compile: Compile, failure: &Failure) -> Demonstration {
        let timeout = Wrapper::Timeout(cx.time_limit.as_secs().max(1));
        let compile = compile.wrapped(failure.is_runaway().then_some(timeout));
        Demonstration::new(vec![compile.into()], Evidence::Report)
    }

    /// Steps that fail while `last`, which prints MIR, makes `code`. The file carries that code.
    pub(crate) fn of_wrong_code(
        mut steps: Vec<Step>,
        last: Compile,
        code: &str,
        failure: &Failure,
    ) -> Demonstration {
        let (found, wrong) = ("found.mir".to_owned(), "wrong.mir".to_owned());
        steps.push(last.writing(&found));
        steps.push(Step::Extract {
            part: Part::WrongCode,
            to: wrong.clone(),
        });
        steps.push(Step::Refute { found, wrong });
        let mut demonstration = Demonstration::new(steps, Evidence::Silence);
        let lines = code
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with(';'));
        demonstration.script.wrong_code = lines.map(str::to_owned).collect();
        demonstration.script.explanation = failure.log.lines().map(str::to_owned).collect();
        demonstration
    }
}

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
) -> Result<Option<Confirmed>, Error> {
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
            let (file, failure) = (file.clone(), *failure);
            return Ok(Some(Confirmed {
                file,
                failure,
                original,
            }));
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
    let definition = definition(signature.oracle)?;
    let failing = (definition.reporter)(cx, signature).unwrap_or(cx.llvm);
    let mut demonstrations = (definition.demonstrate)(cx, file, failure)?;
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
