//! Judges the cases of one batch, and keeps what those runs show besides.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use mirfuzz_cases::{Cases, Plan, Source};
use mirfuzz_finding::Oracle;
use mirfuzz_oracle::{self as oracle, Batch, Context, Judgement, Selections};

use super::{Ledger, Round};
use crate::feedback::Ingredients;

pub(crate) struct Judged {
    pub(crate) cases: Cases,
    pub(crate) judgements: Vec<Judgement>,
    /// The opcodes that each function of IR was selected to, by its name.
    pub(super) selected: HashMap<String, Vec<String>>,
    /// The blocks that were reached, of those that are pursued.
    pub(super) seen: BTreeSet<u32>,
    pub(super) time: Duration,
}

impl<L: Ledger> Round<'_, L> {
    pub(super) fn judged(
        &self,
        plan: &Plan,
        cx: Context<'_>,
        mut cases: Cases,
    ) -> Result<Judged, oracle::Error> {
        let is_sifted =
            matches!(plan.source, Source::Operations | Source::KeptIr) && !self.is_exact;
        let sifted_for = cases.target.parse().ok().filter(|_| is_sifted);
        let mut ingredients = Vec::new();
        if let Some(target) = sifted_for {
            let mut all = Vec::from_iter(cases.batch.units.iter().map(Ingredients::of));
            let spoilers = &self.history.lock().feedback.spoilers;
            let kept = spoilers.sifted(target, &cases.batch, &all);
            ingredients.extend(kept.iter().map(|&at| std::mem::take(&mut all[at])));
            cases.batch = cases.batch.subset(kept);
        }
        let (batch, selections, began) = (&cases.batch, Selections::default(), Instant::now());
        let (judgements, seen) = match self.pursuit {
            Some(pursuit) => {
                pursuit.during(|llvm| judgements(cx.on(llvm), plan, batch, &selections))
            }
            None => (judgements(cx, plan, batch, &selections), BTreeSet::new()),
        };
        let judgements = judgements?;
        if let Some(target) = sifted_for {
            let spoilers = &mut self.history.lock().feedback.spoilers;
            spoilers.record(target, batch, &ingredients, &judgements);
        }
        Ok(Judged {
            cases,
            judgements,
            selected: selections.into_map(),
            seen,
            time: began.elapsed(),
        })
    }
}

/// A few of each hundred functions of valid IR stop `llc`, and some never end. The `verifier` oracle sheds
/// those at least cost, so any other sees only what that has passed.
fn judgements(
    cx: Context<'_>,
    plan: &Plan,
    batch: &Batch,
    selections: &Selections,
) -> Result<Vec<Judgement>, oracle::Error> {
    let selecting = Context {
        selections: Some(selections),
        ..cx
    };
    if !plan.source.is_typed() || plan.oracle == Oracle::Version {
        let is_plain = plan.oracle == Oracle::Verifier;
        return oracle::judge(if is_plain { selecting } else { cx }, plan.oracle, batch);
    }
    let quiet = batch.with_args(batch.args.with("-filetype=null"));
    let verified = oracle::prepare(cx, Oracle::Verifier, quiet)?;
    let mut judgements = oracle::judge(selecting.hasty(), Oracle::Verifier, &verified)?;
    if plan.oracle == Oracle::Verifier {
        return Ok(judgements);
    }
    let passed = Vec::from_iter(
        (0..judgements.len()).filter(|&index| judgements[index] == Judgement::Passed),
    );
    for (index, judgement) in judgements.iter_mut().enumerate() {
        let failure = match judgement {
            Judgement::Failed(failure) => failure.clone(),
            Judgement::Suspect(suspicion) => suspicion.clone().blaming(None).into(),
            _ => continue,
        };
        *judgement = Judgement::Blocked(failure, batch.alone(index).into());
    }
    let own = oracle::judge(cx, plan.oracle, &batch.subset(passed.iter().copied()))?;
    passed
        .into_iter()
        .zip(own)
        .for_each(|(index, judgement)| judgements[index] = judgement);
    Ok(judgements)
}
