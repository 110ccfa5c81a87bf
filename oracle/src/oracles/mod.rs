//! The oracles. Each is one file, which opens with the property that it checks, and one row here.

mod debug;
mod determinism;
mod emission;
pub(crate) mod execution;
mod native;
mod pass_manager;
mod roundtrip;
mod split;
mod value_flow;
pub(crate) mod verifier;
pub(crate) mod version;

use std::time::Instant;

use mirfuzz_finding::script::Compile;
use mirfuzz_finding::{Failure, Oracle, Reproducer, Signature};
use mirfuzz_generator::{Setup, Target};
use mirfuzz_llvm::Llvm;

pub(crate) use determinism::{TWIN, twinned};

use crate::places::{self, Places};
use crate::reduce::{self, Reduction};
use crate::reproducer::Demonstration;
use crate::{Batch, Cases, Context, Error, Judgement, Obstacle, Suspicion};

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
    emission::DEFINITION,
    pass_manager::DEFINITION,
];

type Fallible<T> = Result<T, Error>;
type MakeCases = fn(Context<'_>, &Setup, &[&[u8]]) -> Fallible<Cases>;
type Judge = fn(Context<'_>, &Batch) -> Fallible<Vec<Judgement>>;
type Demonstrate = fn(Context<'_>, &Batch, &Failure) -> Fallible<Vec<Demonstration>>;
type Guess = fn(Context<'_>, &Batch, u64) -> Fallible<Option<Batch>>;
type ReduceIr = fn(Context<'_>, &Batch, &Failure, Option<Instant>) -> Fallible<Reproducer>;

/// What a scheduler of many cases must know of an oracle.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Traits {
    /// How often a campaign gives it a batch.
    pub share: u32,
    /// Whether it has cases for a target.
    pub covers: fn(Target) -> bool,
    /// It runs the code, and so takes only what mirfuzz generates.
    pub runs_code: bool,
    /// Its cases run the passes in one plain `llc`, so they show which passes are at work.
    pub shows_activity: bool,
    /// Whether it has cases that are [whole functions of IR](crate::cases_in_ir).
    pub takes_ir: bool,
    /// Whether a failure changes no code, and so is of interest only to those who ask for it.
    pub is_note: fn(&Failure) -> bool,
}

pub(crate) struct Definition {
    pub(crate) oracle: Oracle,
    pub(crate) traits: Traits,
    /// See [`crate::require`].
    pub(crate) require: fn(Context<'_>) -> Fallible<()>,
    /// Its own [`crate::cases`], if the usual ones do not suit it.
    pub(crate) cases: Option<MakeCases>,
    /// The places where a generated case may stop, if the oracle is about stopping.
    pub(crate) cuts: Option<fn(&Places<'_>) -> Vec<usize>>,
    /// See [`crate::prepare`].
    pub(crate) prepare: fn(Context<'_>, Batch) -> Fallible<Batch>,
    /// One judgement for each unit, before the gate.
    pub(crate) judge: Judge,
    /// See [`crate::checked_passes`].
    pub(crate) checked_passes: fn(Context<'_>, &Batch) -> Fallible<Vec<String>>,
    /// See [`crate::blame`].
    pub(crate) blame: fn(Context<'_>, &Batch, Suspicion) -> Fallible<Judgement>,
    /// The file in which a unit that failed in a batch is confirmed.
    pub(crate) witness: fn(Context<'_>, &Batch, usize) -> Fallible<Batch>,
    /// The LLVM whose one run of the command reports a failure, if one does.
    pub(crate) reporter: for<'a> fn(Context<'a>, &Signature) -> Option<&'a Llvm>,
    /// Ways to show a failure with LLVM's tools alone, the best first. The first `llc` of each has
    /// options under which the file fails this oracle.
    pub(crate) demonstrate: Demonstrate,
    /// See [`crate::explain`].
    pub(crate) explain: fn(Context<'_>, &Batch, &mut Failure) -> Fallible<()>,
    pub(crate) reduce: fn(&mut Reduction<'_>, &Batch) -> Result<(), reduce::Stop>,
    /// Whether a reduction may end the command after the pass at fault.
    pub(crate) may_stop_early: bool,
    /// Whether it can tell which function of a batch is wrong in assembly.
    pub(crate) divides_assembly: bool,
    /// IR that may fail as a file of MIR does, anew for each round of [`crate::lift`].
    pub(crate) lift: Option<Guess>,
    /// For what a lift has found.
    pub(crate) reduce_ir: ReduceIr,
}

impl Traits {
    const USUAL: Traits = Traits {
        share: 1,
        covers: |_| true,
        runs_code: false,
        shows_activity: false,
        takes_ir: false,
        is_note: |_| false,
    };
}

impl Definition {
    /// An oracle that is always on, takes its input as it comes, and shows in one run of `llc`.
    const fn new(oracle: Oracle, judge: Judge) -> Self {
        Definition {
            oracle,
            traits: Traits::USUAL,
            require: |_| Ok(()),
            cases: None,
            cuts: None,
            prepare: |_, batch| Ok(batch),
            judge,
            checked_passes: |_, _| Ok(Vec::new()),
            blame: |_, _, suspicion| Ok(suspicion.blaming(None).into()),
            witness: |_, batch, index| Ok(batch.alone(index)),
            reporter: |_, _| None,
            demonstrate: |cx, file, failure| {
                let compile = Compile::new(file.args.words());
                Ok(vec![Demonstration::of_report(cx, compile, failure)])
            },
            explain: |_, _, _| Ok(()),
            reduce: |reduction, file| reduction.both_forms(file),
            may_stop_early: true,
            divides_assembly: false,
            lift: None,
            reduce_ir: reduce::ir::by_llvm_reduce,
        }
    }
}

/// The oracles that can be asked for.
pub fn oracles() -> impl Iterator<Item = Oracle> {
    TABLE.iter().map(|definition| definition.oracle)
}

pub fn traits(oracle: Oracle) -> Option<Traits> {
    Some(definition(oracle).ok()?.traits)
}

pub(crate) fn definition(oracle: Oracle) -> Fallible<&'static Definition> {
    let found = TABLE.iter().find(|definition| definition.oracle == oracle);
    found.ok_or_else(|| Obstacle::NotForMir.to(oracle))
}

/// The `prepare` of an oracle that compares MIR.
fn print_mir(cx: Context<'_>, mut batch: Batch) -> Fallible<Batch> {
    batch.args = places::printing_mir(cx, &batch.args)?;
    Ok(batch)
}

/// The `require` of an oracle that reads the target's tables.
fn require_tables(cx: Context<'_>, oracle: Oracle) -> Fallible<()> {
    use mirfuzz_llvm::Error::{Changed, Interrupted};
    match cx.llvm.describer() {
        Ok(_) => Ok(()),
        Err(error @ (Interrupted | Changed { .. })) => Err(error.into()),
        Err(error) => Err(Obstacle::NoTables(error).to(oracle)),
    }
}

/// The same judgement on every unit.
fn skipped(batch: &Batch, reason: &str) -> Vec<Judgement> {
    vec![Judgement::Skipped(reason.to_owned()); batch.units.len()]
}
