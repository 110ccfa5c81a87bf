//! Draws less of what keeps hitting failures that are already well known.
//!
//! Each such hit costs two more runs of `llc`, and hides whatever else its case would have found.

use std::collections::HashMap;

use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Setup, Target};

/// The share of cases with known failures at which an ingredient is drawn half as often.
const HALVING_RATE: f64 = 0.02;
/// Nothing is dropped for good, since it may hide a second failure.
const LEAST_ACCEPTANCE: f64 = 0.05;
/// Each ingredient starts with this many clean cases, so that one bad batch does not damn it.
const BENEFIT_OF_DOUBT: u64 = 200;

#[derive(Default)]
pub(super) struct Damping {
    /// The cases with each ingredient, and the known failures among them.
    counts: HashMap<(Target, Oracle, String), (u64, u64)>,
}

fn keys(setup: &Setup, oracle: Oracle) -> impl Iterator<Item = (Target, Oracle, String)> {
    let ingredients = setup.ingredients().into_iter();
    ingredients.map(move |ingredient| (setup.dialect.target, oracle, ingredient))
}

impl Damping {
    pub(super) fn record(&mut self, setup: &Setup, oracle: Oracle, cases: u64, known: u64) {
        for key in keys(setup, oracle) {
            let counts = self.counts.entry(key).or_default();
            *counts = (counts.0 + cases, counts.1 + known);
        }
    }

    /// How likely a plan that was drawn is to be run. Its worst ingredient decides.
    pub(super) fn acceptance(&self, setup: &Setup, oracle: Oracle) -> f64 {
        let rate = |&(cases, known): &(u64, u64)| known as f64 / (cases + BENEFIT_OF_DOUBT) as f64;
        let worst = keys(setup, oracle)
            .filter_map(|key| self.counts.get(&key).map(rate))
            .fold(0.0, f64::max);
        (HALVING_RATE / (HALVING_RATE + worst)).max(LEAST_ACCEPTANCE)
    }
}
