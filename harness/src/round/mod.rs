//! One plan, from its making to its crashes: the one loop of campaigns and fuzz targets.

mod crashes;
mod credit;
mod judging;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use mirfuzz_cases::{Maker, Plan};
use mirfuzz_finding::{Crash, Failure, Oracle, Signature};
use mirfuzz_llvm::spending::Task;
use mirfuzz_oracle::{Context, Judgement, Selector};
use mirfuzz_triage::Confirmed;
use parking_lot::Mutex;

use crate::feedback::{Feedback, Gain};
use crate::pursuit::Pursuit;
use crate::{Activity, Error, Tally};
use judging::Judged;

/// In one batch.
pub(crate) const FUNCTIONS_OF_IR: usize = 128;
/// A batch with this many failures has one that nearly all of its functions hit.
pub(crate) const MOST_FAILURES: usize = 5;
/// Each function of IR has another pair or another edit, so one that fails says little of the next.
pub(crate) const MOST_FAILURES_IN_IR: usize = 40;

/// Of the batches of an oracle that takes IR, so many are whole functions of it.
pub(crate) const LIFTED_SHARE: f64 = 0.3;

/// Where what comes of cases goes.
pub(crate) trait Ledger {
    type Error: From<Error>;

    /// Whether a finding's first crash gets a stack trace with symbols, and the code around its pass.
    const EXPLAINS: bool;

    fn keep(&mut self, confirmed: Confirmed) -> Result<(), Self::Error>;

    /// A failure that is well known, and so is only counted.
    fn count_again(&mut self, crash: Crash) -> Result<(), Self::Error>;

    /// A case that was rejected or skipped.
    fn pass_over(&mut self, _origin: &str, _judgement: &Judgement) {}

    fn tally(&mut self, target: &str, oracle: Oracle, tally: Tally) -> Result<(), Self::Error>;
}

/// What earlier rounds have found.
#[derive(Default)]
pub(crate) struct History {
    /// How many crashes of each finding were kept on each target, and the length of the shortest.
    kept: HashMap<(Signature, String), (u64, usize)>,
    crashes: HashMap<Signature, u64>,
    /// The wrong code on each target that its title blames on one operation, with the selector and that
    /// operation as IR spells it.
    culprits: HashMap<String, Vec<(Selector, String, Failure)>>,
    pub(crate) feedback: Feedback,
    pub(crate) activity: Activity,
    /// The time of all rounds, and the part of it for samples of what passes do.
    played: Duration,
    sampling: Duration,
}

pub(crate) struct Round<'a, L> {
    maker: Maker<'a>,
    history: &'a Mutex<History>,
    ledger: &'a mut L,
    /// Whether every failure is confirmed, so that the same seed gives the same crashes.
    pub(crate) is_exact: bool,
    /// Whether a regression that `version` sees is left to the `verifier` oracle, lest it be two findings.
    pub(crate) has_verifier: bool,
    /// Whether functions are kept, to make later batches of.
    pub(crate) is_guided: bool,
    /// Whether every pass is watched on some functions of each batch.
    pub(crate) samples_all: bool,
    pub(crate) pursuit: Option<&'a Pursuit>,
    gain: Gain,
}

/// Where some cases are filed, and where they came from.
#[derive(Clone, Copy)]
pub(crate) struct Label<'a> {
    pub(crate) target: &'a str,
    pub(crate) origin: &'a str,
}

impl<'a, L: Ledger> Round<'a, L> {
    pub(crate) fn new(maker: Maker<'a>, history: &'a Mutex<History>, ledger: &'a mut L) -> Self {
        Round {
            maker,
            history,
            ledger,
            is_exact: false,
            has_verifier: false,
            is_guided: false,
            samples_all: false,
            pursuit: None,
            gain: Gain::default(),
        }
    }

    /// Makes the plan's cases, and judges them on `judge`, which may measure coverage. Each failure
    /// that repeats in a plain `llc` goes to the ledger.
    pub(crate) fn play(
        mut self,
        plan: &Plan,
        judge: Context<'_>,
        origin: &str,
    ) -> Result<Vec<Judged>, L::Error> {
        let (began, target, mut made) = (Instant::now(), plan.setup.dialect.target, 0);
        let judged = self.maker.make(plan).and_then(|all| {
            made = all.iter().map(|cases| cases.batch.units.len() as u64).sum();
            let judged = all
                .into_iter()
                .map(|cases| Ok(self.judged(plan, judge, cases)?));
            judged.collect::<Result<Vec<_>, _>>()
        });
        let (judged, excuse) = match judged {
            // Options that one LLVM takes together, another may not.
            Err(error) if error.is_about_options() => {
                made = 0;
                (Vec::new(), error.to_string())
            }
            judged => (
                judged.map_err(Error::from)?,
                "none could be made that LLVM takes".to_owned(),
            ),
        };
        for one @ Judged {
            cases, judgements, ..
        } in &judged
        {
            self.credit(plan, one).map_err(Error::from)?;
            let origin = cases
                .parent
                .as_ref()
                .map_or(origin.to_owned(), |name| format!("a mutant of {name}"));
            let label = Label {
                target: &cases.target,
                origin: &origin,
            };
            let mut tally =
                Task::Confirming.of(|| self.batch(plan.oracle, cases, judgements, label))?;
            let early = self.files(&cases.early_failures, label)?;
            made += early;
            (tally.cases, tally.crashes) = (tally.cases + early, tally.crashes + early);
            self.gain.cases += tally.cases;
            self.ledger.tally(&cases.target, plan.oracle, tally)?;
        }
        let lost = (plan.functions.len() as u64).saturating_sub(made);
        // There are only so many mutants of a small function.
        if lost > 0 && !plan.source.is_kept() {
            let own = if plan.source.is_users() {
                "corpus"
            } else {
                target.name()
            };
            let target = judged.first().map_or(own, |one| &one.cases.target);
            self.ledger.pass_over(
                &format!("{target}, {}, {origin}", plan.oracle),
                &Judgement::Skipped(excuse),
            );
            self.ledger
                .tally(target, plan.oracle, Tally::of_skipped(lost as usize))?;
        }
        let vocabulary = self.maker.studies.at_hand_for(plan.setup.dialect);
        let opcodes = vocabulary
            .iter()
            .flat_map(|vocabulary| vocabulary.opcodes());
        let mut history = self.history.lock();
        history.played += began.elapsed();
        (history.feedback).record(plan, self.gain, began.elapsed(), opcodes);
        Ok(judged)
    }
}
