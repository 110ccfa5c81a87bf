//! The limits on what is accepted and kept. `docs/api.md` states them.

use std::time::Duration;

use mirfuzz_finding::{Build, Crash, Failure, Reproducer};

use crate::units::{KIB, MIB};
use crate::{Rejection, Result};

pub(crate) const BODY_BYTES: usize = 32 * MIB;
pub(crate) const FILE_BYTES: usize = 8 * MIB;
/// Of a log or a compared output. The middle of a longer one is dropped.
pub(crate) const LOG_BYTES: usize = 256 * KIB;
pub(crate) const NOTE_BYTES: usize = 16 * KIB;
pub(crate) const LINE_BYTES: usize = 4 * KIB;
pub(crate) const NAME_BYTES: usize = 256;
pub(crate) const REPRODUCERS_IN_A_CRASH: usize = 8;
/// Reproducers of each language and form, for each signature and target. The most credible and
/// the best to hand out are kept as well.
pub(crate) const SMALLEST_KEPT: usize = 2;
/// Findings that one request joins or triages.
pub(crate) const FINDINGS_AT_ONCE: usize = 1000;
const LONGEST_SECONDS: f64 = 10.0 * 365.0 * 24.0 * 3600.0;
pub(crate) const RUNS_LISTED: u32 = 200;

/// Checks a field that may be empty.
pub(crate) fn at_most(field: &str, text: &str, limit: usize) -> Result<()> {
    if text.len() > limit {
        return Err(Rejection::TooLarge {
            field: field.to_owned(),
            limit,
        }
        .into());
    }
    Ok(())
}

/// Checks a field that may not be empty.
pub(crate) fn required(field: &str, text: &str, limit: usize) -> Result<()> {
    if text.trim().is_empty() {
        return Err(Rejection::Empty {
            field: field.to_owned(),
        }
        .into());
    }
    at_most(field, text, limit)
}

/// Checks a field that identifies something.
pub(crate) fn name(field: &str, text: &str) -> Result<()> {
    if text.contains(char::is_control) {
        return Err(Rejection::ControlCharacter {
            field: field.to_owned(),
        }
        .into());
    }
    required(field, text, NAME_BYTES)
}

/// Checks the length of a run, or the age of an upload.
pub(crate) fn duration(seconds: f64) -> Result<Duration> {
    match (0.0..LONGEST_SECONDS).contains(&seconds) {
        true => Ok(Duration::from_secs_f64(seconds)),
        false => Err(Rejection::ImpossibleLength { seconds }.into()),
    }
}

pub(crate) fn check_build(build: &Build) -> Result<()> {
    name("the build's id", &build.id)?;
    name("the build's version", &build.version)
}

/// The crash as it will be stored: within the limits, with long logs clipped.
pub(crate) fn admit(mut crash: Crash) -> Result<Crash> {
    required("the key", &crash.key, LINE_BYTES)?;
    name("the target", &crash.target)?;
    at_most("the origin", &crash.origin, LINE_BYTES)?;
    at_most(
        "the run",
        crash.run.as_deref().unwrap_or_default(),
        NAME_BYTES,
    )?;
    check_build(&crash.build)?;
    admit_failure(&mut crash.failure)?;
    if crash.reproducers.len() > REPRODUCERS_IN_A_CRASH {
        let limit = REPRODUCERS_IN_A_CRASH;
        return Err(Rejection::TooManyReproducers { limit }.into());
    }
    crash
        .reproducers
        .iter_mut()
        .try_for_each(admit_reproducer)?;
    Ok(crash)
}

pub(crate) fn admit_reproducer(reproducer: &mut Reproducer) -> Result<()> {
    required("a reproducer", &reproducer.text, FILE_BYTES)?;
    reproducer.failure.iter_mut().try_for_each(admit_failure)
}

fn admit_failure(failure: &mut Failure) -> Result<()> {
    at_most("the pass", &failure.signature.pass, LINE_BYTES)?;
    required("the title", &failure.signature.title, LINE_BYTES)?;
    clip(&mut failure.log, LOG_BYTES);
    if let Some(instruction) = &mut failure.instruction {
        clip(instruction, NOTE_BYTES);
    }
    if let Some(comparison) = &mut failure.comparison {
        for output in [&mut comparison.left, &mut comparison.right] {
            at_most("a label", &output.label, LINE_BYTES)?;
            clip(&mut output.text, LOG_BYTES);
        }
    }
    Ok(())
}

/// Drops the middle, since LLVM names the pass at the start of a log and the fault at its end.
pub(crate) fn clip(text: &mut String, limit: usize) {
    const GAP: &str = "\n[...]\n";
    if text.len() > limit {
        let half = (limit - GAP.len()) / 2;
        let middle = text.floor_char_boundary(half)..text.ceil_char_boundary(text.len() - half);
        text.replace_range(middle, GAP);
    }
}
