//! Whether one build has a known failure, for finding when it came or went.
//!
//! Unlike a retest, which must never call a live bug fixed, a bisection must not take another bug
//! for this one. So a failure counts only if it is alike.

use std::collections::BTreeMap;

use mirfuzz_cases::InputFile;
use mirfuzz_finding::script::Script;
use mirfuzz_finding::{Form, Oracle, Signature};
use mirfuzz_oracle::Context;
use mirfuzz_service::{RetestOutcome, StoredReproducer};
use serde::Serialize;

use crate::Error;
use crate::on_build::Retester;
use crate::on_build::{OnBuild, are_alike, on_one_build};

/// The answer for several files is the least of theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    Fails,
    Flaky,
    /// In another pass, and with another message.
    FailsOtherwise,
    Passes,
    DoesNotParse,
    /// The build lacks the target, a pass or an option, or the oracle has nothing to say.
    Untested,
}

#[derive(Clone, Debug)]
pub struct Probe {
    pub answer: Answer,
    /// How it fails, and why any file gave no answer.
    pub notes: Vec<String>,
    /// For the store, by the id of the reproducer.
    pub outcomes: BTreeMap<String, RetestOutcome>,
}

/// `sought` has no title where any failure will do.
fn answer(outcome: &OnBuild, sought: &Signature) -> (Answer, Option<String>) {
    let is_other = |found| !are_alike(found, sought);
    let answer = match outcome {
        _ if outcome
            .failure()
            .is_some_and(|found| is_other(&found.signature)) =>
        {
            Answer::FailsOtherwise
        }
        OnBuild::Fails(_) => Answer::Fails,
        OnBuild::Flaky(_) => Answer::Flaky,
        OnBuild::Passes => Answer::Passes,
        OnBuild::NoLongerParses(reason) => return (Answer::DoesNotParse, Some(reason.clone())),
        OnBuild::Untested(reason) => return (Answer::Untested, Some(reason.clone())),
    };
    let signature = outcome.failure().map(|found| &found.signature);
    (
        answer,
        signature.map(|found| format!("{}: {}", found.pass, found.title)),
    )
}

/// A user's file, under llc's options in `words` or else its own. A reproducer must fail as it says.
pub fn file(
    cx: Context<'_>,
    input: &InputFile,
    words: &[String],
    oracle: Option<Oracle>,
) -> Result<Probe, Error> {
    let script = Script::read(&input.text);
    let declared = script
        .oracle
        .filter(|&declared| oracle.is_none_or(|asked| asked == declared));
    let failure = declared.and(script.failure).unwrap_or_default();
    let (pass, title) = failure.split_once(": ").unwrap_or_default();
    let sought = on_one_build(&Signature {
        oracle: oracle.or(declared).unwrap_or(Oracle::Verifier),
        pass: pass.to_owned(),
        title: title.to_owned(),
    });
    let file = input.commands(cx.llvm, words)?.swap_remove(0).file;
    Ok(Probe::of(answer(
        &OnBuild::of(cx, &sought, &file)?,
        &sought,
    )))
}

/// Each of a finding's reproducers, of which there is at least one.
pub fn finding(retester: Retester<'_>, reproducers: &[StoredReproducer]) -> Result<Probe, Error> {
    let mut answers = Vec::new();
    let mut outcomes = BTreeMap::new();
    for stored in reproducers {
        let sought = on_one_build(&stored.failure.signature);
        let outcome = retester.on_build(&sought, &stored.text)?;
        let (answer, note) = answer(&outcome, &sought);
        let outcome = outcome
            .outcome()
            .ok()
            .filter(|_| answer != Answer::FailsOtherwise);
        outcomes.extend(outcome.map(|outcome| (stored.id.clone(), outcome)));
        answers.push((answer, note, stored.form == Form::SinglePass));
    }
    answers.sort();
    let worst = |before_pass| {
        let mut answers = answers.iter();
        answers
            .find(|(.., is_single)| *is_single == before_pass)
            .map(|(answer, ..)| *answer)
    };
    let is_masked = worst(true) == Some(Answer::Fails) && worst(false) == Some(Answer::Passes);
    let answer = answers
        .first()
        .map_or(Answer::Untested, |(answer, ..)| *answer);
    let mut notes = Vec::from_iter(answers.into_iter().filter_map(|(_, note, _)| note));
    notes.dedup();
    notes.extend(is_masked.then(|| "only from the MIR just before the pass".to_owned()));
    Ok(Probe {
        answer,
        notes,
        outcomes,
    })
}

impl Probe {
    fn of((answer, note): (Answer, Option<String>)) -> Probe {
        Probe {
            answer,
            notes: Vec::from_iter(note),
            outcomes: BTreeMap::new(),
        }
    }
}
