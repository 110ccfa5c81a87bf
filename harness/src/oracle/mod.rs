//! The oracles. Each is one file, which opens with the property that it checks, and one row here.

mod debug;
mod determinism;
pub(crate) mod execution;
mod native;
mod roundtrip;
mod split;
mod value_flow;
mod verifier;
mod version;

use mirfuzz_finding::{Comparison, Failure, Oracle, Signature};
use mirfuzz_generator::{Setup, Target};

pub(crate) use determinism::{TWIN, twinned};

use crate::runner::Run;
use crate::slice::Places;
use crate::{Batch, Error, Harness, Verdict, code};

const TABLE: &[Definition] = &[
    verifier::DEFINITION,
    roundtrip::DEFINITION,
    split::DEFINITION,
    debug::DEFINITION,
    determinism::DEFINITION,
    version::DEFINITION,
    native::DEFINITION,
    value_flow::DEFINITION,
    execution::DEFINITION,
];

type Cases = fn(&Harness, &Setup, &[&[u8]]) -> Result<Batch, Error>;

pub(crate) struct Definition {
    pub(crate) oracle: Oracle,
    /// How often a campaign gives it a batch.
    pub(crate) share: u32,
    /// Whether it has cases for a target.
    pub(crate) covers: fn(Target) -> bool,
    /// Its own [`Harness::cases`], if the usual ones do not suit it.
    pub(crate) cases: Option<Cases>,
    /// The places where a generated case may stop, if the oracle is about stopping.
    pub(crate) cuts: Option<fn(&Places<'_>) -> Vec<usize>>,
    /// Why the oracle cannot run with this harness, if it cannot.
    pub(crate) obstacle: fn(&Harness) -> Option<String>,
    /// See [`Harness::prepare`].
    pub(crate) prepare: fn(&Harness, Batch) -> Result<Batch, Error>,
    /// One verdict for each unit, before the gate.
    pub(crate) judge: fn(&Harness, &Batch) -> Result<Vec<Verdict>, Error>,
    /// The file in which a unit that failed in a batch is confirmed.
    pub(crate) witness: fn(&Harness, &Batch, usize) -> Result<Batch, Error>,
    /// Commands in lit's syntax, of which one fails if the property does not hold. The first holds
    /// the batch's options.
    pub(crate) run_lines: fn(&Harness, &Batch) -> Result<Vec<String>, Error>,
    /// See [`Harness::explain`].
    pub(crate) explain: fn(&Harness, &Batch, &mut Failure) -> Result<(), Error>,
}

impl Definition {
    /// An oracle that is always on, takes its input as it comes, and shows in one run of `llc`.
    const fn new(
        oracle: Oracle,
        judge: fn(&Harness, &Batch) -> Result<Vec<Verdict>, Error>,
    ) -> Self {
        Definition {
            oracle,
            share: 1,
            covers: |_| true,
            cases: None,
            cuts: None,
            obstacle: |_| None,
            prepare: |_, batch| Ok(batch),
            judge,
            witness: |_, batch, index| Ok(batch.alone(index)),
            run_lines: |_, batch| Ok(vec![format!("llc {} -o /dev/null %s", batch.args)]),
            explain: |_, _, _| Ok(()),
        }
    }
}

/// The oracles that can be asked for.
pub fn oracles() -> impl Iterator<Item = Oracle> {
    TABLE.iter().map(|definition| definition.oracle)
}

pub(crate) fn definition(oracle: Oracle) -> Result<&'static Definition, Error> {
    let found = TABLE.iter().find(|definition| definition.oracle == oracle);
    found.ok_or_else(|| Error::OracleOff {
        oracle,
        reason: "it does not judge MIR files".to_owned(),
    })
}

impl Harness {
    /// Fails with the reason if `oracle` cannot run here.
    pub fn require(&self, oracle: Oracle) -> Result<(), Error> {
        match (definition(oracle)?.obstacle)(self) {
            Some(reason) => Err(Error::OracleOff { oracle, reason }),
            None => Ok(()),
        }
    }
}

/// The `prepare` of an oracle that compares MIR.
fn print_mir(harness: &Harness, mut batch: Batch) -> Result<Batch, Error> {
    batch.args = harness.printing_mir(&batch.args)?;
    Ok(batch)
}

/// A failure that `llc` reported, as a failure of the property `oracle`.
fn recast(mut failure: Box<Failure>, oracle: Oracle, circumstance: &str) -> Verdict {
    failure.signature.oracle = oracle;
    failure.signature.title = format!("{circumstance}: {}", failure.signature.title);
    Verdict::Failed(failure)
}

/// The failure of two outputs that should be the same.
fn disagreement(signature: Signature, comparison: Comparison) -> Verdict {
    let Comparison { left, right } = &comparison;
    let (one, other) = code::first_difference(&left.text, &right.text).unwrap_or_default();
    let log = format!(
        "{}: {}\nThe first line that differs:\n  {}: {one}\n  {}: {other}\n",
        signature.pass, signature.title, left.label, right.label
    );
    Verdict::Failed(Box::new(Failure {
        signature,
        log,
        instruction: None,
        comparison: Some(comparison),
    }))
}

/// Splits the runs of a first stage into verdicts, which are `Passed` so far where it succeeded,
/// and the outputs of those units.
fn survivors(runs: Vec<Run>) -> (Vec<Verdict>, Vec<(usize, String)>) {
    let verdict = |run: &Run| {
        run.as_ref()
            .map_or_else(Verdict::of_prerequisite, |_| Verdict::Passed)
    };
    let verdicts = runs.iter().map(verdict).collect();
    let outputs = runs
        .into_iter()
        .enumerate()
        .filter_map(|(index, run)| Some((index, run.ok()?)));
    (verdicts, outputs.collect())
}
