//! What becomes of each function of a batch.

use std::cell::RefCell;
use std::rc::Rc;

use mirfuzz_execute::{Mismatch, Platform, Runner, Subject, Symptom, Verdict};
use mirfuzz_finding::Oracle;
use mirfuzz_llvm::Language;

use super::functions::{self, Function};
use super::statics::{self, Static};
use super::{compiler, runnable};
use crate::{Batch, Context, Error, Suspicion};

/// So many functions share a program.
const MOST_AT_ONCE: usize = 256;

pub(super) enum Outcome {
    Right,
    Wrong(Finding),
    /// `llc` fails on it, or refuses it.
    Uncompiled,
    Unchecked(String),
}

pub(super) enum Finding {
    Run(Box<Wrong>),
    Static(Static),
}

pub(super) struct Wrong {
    pub(super) platform: Platform,
    pub(super) subject: Subject,
    pub(super) mismatch: Mismatch,
    /// The compilation that it differs from, where the reference does not know the value.
    pub(super) peer: Option<String>,
}

pub(super) type Survey = Rc<Vec<(Function, Outcome)>>;

impl Outcome {
    pub(super) fn finding(&self) -> Option<&Finding> {
        match self {
            Outcome::Wrong(finding) => Some(finding),
            _ => None,
        }
    }

    pub(super) fn excuse(&self) -> Option<&str> {
        match self {
            Outcome::Unchecked(reason) => Some(reason),
            Outcome::Uncompiled => Some("llc fails on it, or refuses it"),
            Outcome::Right | Outcome::Wrong(_) => None,
        }
    }
}

impl Wrong {
    /// Where a machine pass is at fault. Stored findings have these in their signatures.
    pub(super) fn title(&self) -> &'static str {
        match self.mismatch.symptom {
            Symptom::Result | Symptom::Memory | Symptom::Calls => {
                "the optimised code computes another result"
            }
            Symptom::Register => "the optimised code does not preserve a register",
            Symptom::Crash => "the optimised code crashes",
            Symptom::Hang => "the optimised code does not return",
        }
    }
}

impl Finding {
    pub(super) fn suspicion(&self) -> Suspicion {
        match self {
            Finding::Run(wrong) => Suspicion::new(
                Oracle::Execution,
                wrong.title(),
                wrong.mismatch.account(&wrong.platform, &wrong.subject),
            ),
            Finding::Static(found) => {
                Suspicion::new(Oracle::Execution, found.title, found.account.clone())
            }
        }
    }
}

pub(super) fn findings(survey: &Survey) -> impl Iterator<Item = (&Function, &Finding)> {
    survey
        .iter()
        .filter_map(|(function, outcome)| Some((function, outcome.finding()?)))
}

thread_local! {
    /// A file is judged, blamed and demonstrated in turn, and need not be run for each.
    static LAST: RefCell<Option<(String, Batch, Survey)>> = const { RefCell::new(None) };
}

fn builds(cx: Context<'_>) -> String {
    [cx.llvm]
        .into_iter()
        .chain(cx.against)
        .map(|llvm| &*llvm.build().id)
        .collect()
}

/// That of the last judgement, if it was of this file.
pub(super) fn of(cx: Context<'_>, file: &Batch) -> Result<Survey, Error> {
    match LAST.with_borrow(Clone::clone) {
        Some((own, batch, survey)) if own == builds(cx) && batch == *file => Ok(survey),
        _ => afresh(cx, file),
    }
}

pub(super) fn afresh(cx: Context<'_>, batch: &Batch) -> Result<Survey, Error> {
    let survey = Rc::new(match batch.language {
        Language::Mir => statics::of_mir(cx, batch)?,
        Language::Ir => {
            let functions = functions::of(cx, batch)?;
            let mut outcomes = run(cx, batch, &functions)?;
            statics::of_ir(cx, batch, &functions, &mut outcomes)?;
            functions.into_iter().zip(outcomes).collect()
        }
    });
    LAST.set(
        batch
            .is_file()
            .then(|| (builds(cx), batch.clone(), survey.clone())),
    );
    Ok(survey)
}

fn run(cx: Context<'_>, batch: &Batch, functions: &[Function]) -> Result<Vec<Outcome>, Error> {
    let platform = match runnable(Platform::new(compiler(cx), &batch.args))? {
        Ok(platform) => platform,
        Err(reason) => {
            return Ok(functions
                .iter()
                .map(|_| Outcome::Unchecked(reason.clone()))
                .collect());
        }
    };
    let mut outcomes = Vec::new();
    for functions in functions.chunks(MOST_AT_ONCE) {
        let (mut places, mut subjects) = (Vec::new(), Vec::new());
        for (tag, function) in functions.iter().enumerate() {
            // A function that is alone keeps its names, as it does in a reproducer.
            outcomes.push(
                match function.subject(&platform, Some(tag).filter(|_| functions.len() > 1))? {
                    Err(reason) => Outcome::Unchecked(reason),
                    Ok(subject) => {
                        places.push(outcomes.len());
                        subjects.push(subject);
                        Outcome::Right
                    }
                },
            );
        }
        let mut own = verdicts(cx, &platform, &Vec::from_iter(&subjects))?;
        let peer = compare_opaque(cx, &platform, &subjects, &mut own)?;
        for ((place, subject), verdict) in places.into_iter().zip(subjects).zip(own) {
            outcomes[place] = match verdict {
                Verdict::Right(_) => Outcome::Right,
                Verdict::Uncompiled => Outcome::Uncompiled,
                Verdict::NotRun(reason) => Outcome::Unchecked(reason),
                Verdict::Wrong(mismatch) => {
                    let peer = peer
                        .clone()
                        .filter(|_| mismatch.is_of_opaque_value(&subject));
                    Outcome::Wrong(Finding::Run(
                        Wrong {
                            platform: platform.clone(),
                            subject,
                            mismatch: *mismatch,
                            peer,
                        }
                        .into(),
                    ))
                }
            };
        }
    }
    Ok(outcomes)
}

pub(super) fn verdicts(
    cx: Context<'_>,
    platform: &Platform,
    subjects: &[&Subject],
) -> Result<Vec<Verdict>, Error> {
    let runner = Runner {
        compiler: compiler(cx),
        platform,
        support: &platform.plain_args(),
    };
    Ok(runnable(runner.run(subjects))?
        .unwrap_or_else(|reason| vec![Verdict::NotRun(reason); subjects.len()]))
}

/// Compares what the reference does not know with the other build, or else with SelectionDAG at the
/// other end of the levels. Returns the name of that peer.
fn compare_opaque(
    cx: Context<'_>,
    platform: &Platform,
    subjects: &[Subject],
    own: &mut [Verdict],
) -> Result<Option<String>, Error> {
    let opaque = Vec::from_iter(
        (0..own.len())
            .filter(|&index| matches!(&own[index], Verdict::Right(values) if !values.is_empty())),
    );
    if opaque.is_empty() {
        return Ok(None);
    }
    let is_unoptimised = platform.args.has("O0");
    let (name, other, args) = match cx.against {
        Some(other) => (
            format!("LLVM {}", other.build().version),
            cx.on(other),
            other.adapted(&platform.args)?,
        ),
        None if is_unoptimised => (
            "SelectionDAG at -O2".to_owned(),
            cx,
            platform.plain_args().without(&["O0"]),
        ),
        None => ("SelectionDAG at -O0".to_owned(), cx, platform.plain_args()),
    };
    let expected = verdicts(
        other,
        &platform.with_args(args),
        &Vec::from_iter(opaque.iter().map(|&index| &subjects[index])),
    )?;
    for (index, expected) in opaque.into_iter().zip(expected) {
        match own[index].difference(&expected, &subjects[index]) {
            Some(mismatch) => own[index] = Verdict::Wrong(mismatch.into()),
            None if matches!(expected, Verdict::Right(_)) => {}
            None => {
                own[index] = Verdict::NotRun(format!(
                    "the reference does not know its result, and {name} gives none"
                ))
            }
        }
    }
    Ok(Some(name))
}
