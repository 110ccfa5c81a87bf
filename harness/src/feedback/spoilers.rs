//! Leaves out most functions of IR that have an operation or a type on which their target keeps failing.
//!
//! A function that stops `llc` costs as much as a dozen that do not, and the second such failure is
//! mostly the first again. The rest of its batch has other operations, so only it is left out.

use std::collections::HashMap;

use mirfuzz_generator::{Dice, Target};
use mirfuzz_oracle::runner::RUNAWAY_COST;
use mirfuzz_oracle::{Batch, Judgement, Selector};

use super::Ingredients;

/// The share of failures at which an ingredient is drawn half as often.
const HALVING_RATE: f64 = 0.12;
/// Nothing is dropped for good, since it may hide a second failure.
const LEAST_ACCEPTANCE: f64 = 0.03;
/// Each ingredient starts with this many clean cases, so that one failure does not damn it.
const BENEFIT_OF_DOUBT: f64 = 8.0;

/// What fails on the other targets is likely to be in shared code, and counts this much.
const HEARSAY: f64 = 0.5;

/// Without a target, it is of all.
type Key = (Option<Target>, Selector, u64);

#[derive(Default)]
pub(crate) struct Spoilers {
    /// The functions with each ingredient, and what the failures among them have cost.
    counts: HashMap<Key, (f64, f64)>,
}

fn keys(target: Target, selector: Selector, own: &Ingredients) -> impl Iterator<Item = Key> {
    let parts = own.parts.iter();
    parts.flat_map(move |&part| [(Some(target), selector, part), (None, selector, part)])
}

impl Spoilers {
    /// `ingredients` has those of each unit, here and below.
    pub(crate) fn record(
        &mut self,
        target: Target,
        batch: &Batch,
        ingredients: &[Ingredients],
        judgements: &[Judgement],
    ) {
        let selector = Selector::of(&batch.args);
        for (own, judgement) in ingredients.iter().zip(judgements) {
            let cost = match judgement {
                Judgement::Unjudged => continue,
                Judgement::Failed(failure) | Judgement::Blocked(failure, _)
                    if failure.is_runaway() =>
                {
                    RUNAWAY_COST as f64 / BENEFIT_OF_DOUBT
                }
                Judgement::Failed(_) | Judgement::Blocked(..) | Judgement::Suspect(_) => 1.0,
                Judgement::Skipped(reason) if reason.to_lowercase().contains("error: ") => 1.0,
                _ => 0.0,
            };
            for key in keys(target, selector, own) {
                let counts = self.counts.entry(key).or_default();
                *counts = (counts.0 + 1.0, counts.1 + cost);
            }
        }
    }

    /// The units that are not likely to fail as others have. The worst ingredient decides.
    pub(crate) fn sifted(
        &self,
        target: Target,
        batch: &Batch,
        ingredients: &[Ingredients],
    ) -> Vec<usize> {
        let selector = Selector::of(&batch.args);
        let is_kept = |&index: &usize| {
            let rates = keys(target, selector, &ingredients[index]).filter_map(|key| {
                let (cases, cost) = self.counts.get(&key)?;
                Some(key.0.map_or(HEARSAY, |_| 1.0) * cost / (cases + BENEFIT_OF_DOUBT))
            });
            let worst = rates.fold(0.0, f64::max) / HALVING_RATE;
            let acceptance = (1.0 + worst.powi(3)).recip().max(LEAST_ACCEPTANCE);
            Dice::of_bytes(batch.units[index].ir.as_bytes()).chance(acceptance)
        };
        (0..batch.units.len()).filter(is_kept).collect()
    }
}

#[cfg(test)]
mod tests {
    use mirfuzz_llvm::Args;

    use super::*;

    #[test]
    fn an_operation_that_keeps_failing_becomes_rare_and_on_other_targets_less_so() {
        let batch = |operation: &str| {
            let function = |index| {
                let body = format!("  %r = {operation} i32 %a, {index}\n  ret i32 %r");
                (
                    format!("f{index}"),
                    format!("define i32 @f{index}(i32 %a) {{\n{body}\n}}\n"),
                )
            };
            let batch = Batch::of_ir(Args::default(), "", (0..200).map(function));
            let ingredients = Vec::from_iter(batch.units.iter().map(Ingredients::of));
            (batch, ingredients)
        };
        let [one, other] = Target::all()[..2] else {
            unreachable!()
        };
        let (mut spoilers, refusal) = (Spoilers::default(), Judgement::Skipped("error: no".into()));
        for (operation, judgements) in [
            ("add", vec![Judgement::Passed; 200]),
            ("sdiv", vec![refusal; 6]),
        ] {
            let (batch, ingredients) = batch(operation);
            spoilers.record(one, &batch, &ingredients, &judgements);
        }
        let kept = |target, operation| {
            let (batch, ingredients) = batch(operation);
            spoilers.sifted(target, &batch, &ingredients).len()
        };
        assert!((1..20).contains(&kept(one, "sdiv")));
        assert!(kept(one, "add") > 190);
        assert!((20..100).contains(&kept(other, "sdiv")));
        assert!(kept(other, "add") > 190);
    }
}
