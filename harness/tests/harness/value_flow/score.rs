//! How many planted faults the checker catches in what the passes of one batch make.

use std::ops::AddAssign;

use mirfuzz_generator::Dice;
use mirfuzz_harness::Harness;
use mirfuzz_llvm::{Boundary, Language, Passes};
use mirfuzz_mir::{Module, Outline};
use mirfuzz_oracle::{Batch, Unit};
use mirfuzz_value_flow::{Changes, Checker, Comparison, label};

use super::plant::{FAULTS, Planter};

#[derive(Clone, Debug, Default)]
pub(crate) struct Score {
    pub(crate) planted: usize,
    /// The kind of each fault that was missed, with the checker's answer.
    pub(crate) missed: Vec<(&'static str, Comparison)>,
}

impl AddAssign for Score {
    fn add_assign(&mut self, other: Score) {
        self.planted += other.planted;
        self.missed.extend(other.missed);
    }
}

/// The first pass that a generated batch is checked over.
pub(crate) fn pass_of(batch: &Batch) -> Option<&str> {
    match batch.args.passes() {
        Passes::Pipeline {
            start: Some(Boundary::Before(pass)),
            ..
        } => pass.split(',').next(),
        _ => None,
    }
}

impl Score {
    /// Plants a fault of each kind, one at a time, in each function that passes without.
    pub(crate) fn of(harness: &Harness, batch: &Batch, dice: &mut Dice) -> Score {
        let mut score = Score::default();
        let changes = pass_of(batch)
            .and_then(Changes::of_pass)
            .unwrap_or(Changes::Allocation);
        let mut before = Module::parse(&batch.text()).unwrap();
        let tables = harness.llvm.describe(&batch.args).unwrap();
        for function in &mut before.functions {
            label(function, &tables);
        }
        let units = before.functions.iter().zip(&batch.units);
        let units = units.map(|(function, unit)| Unit::of(function, &*unit.ir));
        let text = Batch::new(batch.args.clone(), batch.prelude.clone(), units.collect()).text();
        let time = harness.context().time_for(&text);
        let finished = harness
            .llvm
            .run(&batch.args, Language::Mir, &text, time)
            .unwrap();
        if !finished.succeeded() {
            return score;
        }
        let (after, ir) = (
            Module::parse(&finished.stdout_text()).unwrap(),
            Outline::of(&before),
        );
        for (before, after) in before.functions.iter().zip(&after.functions) {
            let target = &*harness
                .llvm
                .describe_function(&batch.args, &ir, &before.name)
                .unwrap();
            let checker = Checker::new(target, changes).with_ir(&ir);
            if checker.compare(before, after) != Comparison::Same {
                continue;
            }
            for (kind, plant) in FAULTS {
                let mut planter = Planter {
                    before,
                    after: after.clone(),
                    target,
                    changes,
                    dice,
                };
                if plant(&mut planter).is_some() {
                    score.planted += 1;
                    match checker.compare(before, &planter.after) {
                        Comparison::Wrong(_) => {}
                        answer => score.missed.push((kind, answer)),
                    }
                }
            }
        }
        score
    }

    pub(crate) fn caught(&self) -> usize {
        self.planted - self.missed.len()
    }
}
