//! Leaves out most functions of IR that have an operation or a type on which their target keeps failing.
//!
//! A function that stops `llc` costs as much as a dozen that do not, and the second such failure is
//! mostly the first again. The rest of its batch has other operations, so only it is left out.

use std::collections::{BTreeSet, HashMap};

use mirfuzz_generator::{Dice, Target};
use mirfuzz_ir::{Instruction, Module, Type};
use mirfuzz_oracle::runner::RUNAWAY_COST;
use mirfuzz_oracle::{Batch, Judgement, Selector, Unit};

/// The share of failures at which an ingredient is drawn half as often.
const HALVING_RATE: f64 = 0.12;
/// Nothing is dropped for good, since it may hide a second failure.
const LEAST_ACCEPTANCE: f64 = 0.03;
/// Each ingredient starts with this many clean cases, so that one failure does not damn it.
const BENEFIT_OF_DOUBT: f64 = 8.0;

/// What fails on the other targets is likely to be in shared code, and counts this much.
const HEARSAY: f64 = 0.5;

/// Without a target, it is of all.
type Key = (Option<Target>, Selector, String);

#[derive(Default)]
pub(crate) struct Spoilers {
    /// The functions with each ingredient, and what the failures among them have cost.
    counts: HashMap<Key, (f64, f64)>,
}

/// Each operation with the shape and with the element of each of its types, and each of those types.
fn ingredients(unit: &Unit) -> BTreeSet<String> {
    let of = |instruction: &Instruction| {
        let (operation, mut names) = (instruction.operation(), Vec::new());
        let operands = instruction
            .arguments()
            .iter()
            .chain(instruction.operands.first());
        for ty in operands.map(|operand| &operand.ty).chain([&instruction.ty]) {
            let shape = match ty {
                Type::Void | Type::Label | Type::Pointer(_) => continue,
                _ if ty.is_scalable() => "scalable",
                _ if ty.is_vector() => "vector",
                _ => "scalar",
            };
            names.extend([
                format!("{operation} {shape}"),
                format!("{operation} {}", ty.scalar()),
                ty.to_string(),
            ]);
        }
        names
    };
    let module = Module::parse(&unit.ir);
    let instructions = module
        .functions()
        .flat_map(|function| function.instructions());
    instructions.flat_map(of).collect()
}

fn keys(target: Target, batch: &Batch, unit: &Unit) -> impl Iterator<Item = Key> {
    let selector = Selector::of(&batch.args);
    let names = ingredients(unit).into_iter();
    names.flat_map(move |name| {
        [
            (Some(target), selector, name.clone()),
            (None, selector, name),
        ]
    })
}

impl Spoilers {
    pub(crate) fn record(&mut self, target: Target, batch: &Batch, judgements: &[Judgement]) {
        for (unit, judgement) in batch.units.iter().zip(judgements) {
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
            for key in keys(target, batch, unit) {
                let counts = self.counts.entry(key).or_default();
                *counts = (counts.0 + 1.0, counts.1 + cost);
            }
        }
    }

    /// `batch` without the functions that are likely to fail as others have. The worst ingredient decides.
    pub(crate) fn sifted(&self, target: Target, batch: &Batch) -> Batch {
        let is_kept = |unit: &&Unit| {
            let rates = keys(target, batch, unit).filter_map(|key| {
                let (cases, cost) = self.counts.get(&key)?;
                Some(key.0.map_or(HEARSAY, |_| 1.0) * cost / (cases + BENEFIT_OF_DOUBT))
            });
            let worst = rates.fold(0.0, f64::max) / HALVING_RATE;
            let acceptance = (1.0 + worst.powi(3)).recip().max(LEAST_ACCEPTANCE);
            Dice::of_bytes(unit.ir.as_bytes()).chance(acceptance)
        };
        batch.with_units(batch.units.iter().filter(is_kept).cloned().collect())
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
            Batch::of_ir(Args::default(), "", (0..200).map(function))
        };
        let [one, other] = Target::all()[..2] else {
            unreachable!()
        };
        let (mut spoilers, refusal) = (Spoilers::default(), Judgement::Skipped("error: no".into()));
        spoilers.record(one, &batch("add"), &vec![Judgement::Passed; 200]);
        spoilers.record(one, &batch("sdiv"), &vec![refusal; 6]);
        let kept = |target, operation| spoilers.sifted(target, &batch(operation)).units.len();
        assert!((1..20).contains(&kept(one, "sdiv")));
        assert!(kept(one, "add") > 190);
        assert!((20..100).contains(&kept(other, "sdiv")));
        assert!(kept(other, "add") > 190);
    }
}
