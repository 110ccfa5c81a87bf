//! The functions that reached a patch or a pass, of which later batches are made.

use std::sync::Arc;
use std::time::Duration;

use mirfuzz_cases::{Cases, Needs, Plan, Source};
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dice, STEP_BYTES, Setup, Turn};

use crate::round::{FUNCTIONS_OF_IR, MOST_FAILURES, MOST_FAILURES_IN_IR};

/// The part of the time for their mutants.
const SHARE: f64 = 0.6;
const MOST_FAMILIES: usize = 256;
const MOST_IN_FAMILY: usize = 6;
/// A function joins the best of its batch if it has this part of that one's worth.
const LEAST_WORTH: f64 = 0.25;
const MACHINE_FUNCTIONS: usize = 24;

#[derive(Default)]
pub(crate) struct Parents {
    families: Vec<Family>,
    /// That of their mutants, and that of all batches.
    spent: Duration,
    total: Duration,
    batches: u32,
}

/// What is kept of one batch.
struct Family {
    cases: Arc<Cases>,
    source: Source,
    oracle: Oracle,
    setup: Setup,
    worth: f64,
    /// The batches that were made of it.
    visits: u32,
}

impl Family {
    fn promise(&self) -> f64 {
        self.worth / f64::from(1 + self.visits).powi(2)
    }
}

impl Parents {
    /// `worths` has the index of a unit with what it is worth, and `time` is that of their batch.
    pub(crate) fn keep(
        &mut self,
        plan: &Plan,
        cases: &Cases,
        mut worths: Vec<(usize, f64)>,
        time: Duration,
    ) {
        worths.sort_by(|one, other| other.1.total_cmp(&one.1));
        let (Some(source), Some(&(_, best))) = (cases.heir(plan), worths.first()) else {
            return;
        };
        worths.truncate(MOST_IN_FAMILY);
        worths.retain(|&(_, worth)| worth > best * LEAST_WORTH);
        if worths.is_empty() {
            return;
        }
        self.families.push(Family {
            cases: Arc::new(cases.only(worths.iter().map(|&(index, _)| index))),
            source,
            oracle: plan.oracle,
            setup: plan.setup.clone(),
            worth: worths.iter().map(|(_, worth)| worth).sum::<f64>() * self.thrift(time),
            visits: 0,
        });
        self.sort();
        self.families.truncate(MOST_FAMILIES);
    }

    fn sort(&mut self) {
        (self.families).sort_by(|one, other| other.promise().total_cmp(&one.promise()));
    }

    /// 1 for a batch that took no longer than most. A rare block is often reached by a huge type, whose
    /// mutants are slow too.
    fn thrift(&self, time: Duration) -> f64 {
        let usual = (self.total + time) / (self.batches + 1);
        usual.div_duration_f64(time).min(1.0).powi(2)
    }

    pub(super) fn record(&mut self, plan: &Plan, time: Duration) {
        let thrift = self.thrift(time);
        let is_played =
            |one: &&mut Family| plan.parents.iter().any(|own| Arc::ptr_eq(own, &one.cases));
        for family in self.families.iter_mut().filter(is_played) {
            family.worth *= thrift;
        }
        self.sort();
        (self.total, self.batches) = (self.total + time, self.batches + 1);
        self.spent += time * u32::from(plan.source.is_kept());
    }

    /// Mutants of the most promising family, if those have had less than their share of the time.
    pub(crate) fn due(&mut self, oracles: &[Oracle], dice: &mut Dice) -> Option<Plan> {
        let has_room = self.spent < self.total.mul_f64(SHARE);
        let family = self.families.first_mut().filter(|_| has_room)?;
        let (oracle, count, most_failures) = match family.source {
            Source::KeptIr => {
                let target = family.cases.target.parse().ok();
                let share = |&oracle: &Oracle| {
                    let needs = Needs::of(oracle);
                    needs.typed_share * u32::from(target.is_some_and(needs.covers))
                };
                let oracle = dice.weighted(oracles, share).unwrap_or(&family.oracle);
                (*oracle, FUNCTIONS_OF_IR, MOST_FAILURES_IN_IR)
            }
            _ => (family.oracle, MACHINE_FUNCTIONS, MOST_FAILURES),
        };
        let functions = Vec::from_iter((0..count).map(|_| dice.bytes(STEP_BYTES)));
        let plan = Plan {
            source: family.source,
            turn: Turn {
                series: 0,
                number: family.visits.into(),
            },
            most_failures,
            parents: Some(family.cases.clone()),
            ..Plan::new(oracle, &family.setup, &functions)
        };
        family.visits += 1;
        self.sort();
        Some(plan)
    }
}
