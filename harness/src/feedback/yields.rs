//! Which traits of a batch have lately led to new blocks of LLVM, for the time that they cost.
//!
//! libFuzzer learns which inputs to mutate over millions of runs, but `llc` allows only a few each
//! second. Traits are far fewer than inputs, so they are learned in minutes. New blocks get rarer
//! all the time, so a batch's are valued at the seconds that so many take at present.

use std::collections::HashMap;

/// What is left of a trait's past after each batch that has it, and of all batches' past.
const TRAIT_MEMORY: f64 = 0.95;
const OVERALL_MEMORY: f64 = 0.9;
/// A trait starts with this much of an average past, so that one batch does not decide.
const PRIOR_SECONDS: f64 = 1.0;
/// A windfall, such as the first run of a pass, does not come twice.
const MOST_GAIN: f64 = 4.0;
/// What a trait that has never been tried promises.
const UNTRIED: f64 = 1.0;

#[derive(Default)]
pub(crate) struct Yields {
    of_trait: HashMap<String, Account>,
    /// Its earnings are in blocks.
    overall: Account,
}

#[derive(Clone, Copy, Default)]
struct Account {
    earned: f64,
    seconds: f64,
}

impl Account {
    fn add(&mut self, memory: f64, earned: f64, seconds: f64) {
        self.earned = self.earned * memory + earned;
        self.seconds = self.seconds * memory + seconds;
    }
}

impl Yields {
    pub(crate) fn record(&mut self, traits: &[String], blocks: usize, seconds: f64) {
        let usual_rate = (self.overall.earned + 1.0) / (self.overall.seconds + f64::EPSILON);
        let worth = match self.of_trait.is_empty() {
            true => seconds,
            false => (blocks as f64 / usual_rate).min(seconds * MOST_GAIN),
        };
        self.overall.add(OVERALL_MEMORY, blocks as f64, seconds);
        for name in traits {
            let account = self.of_trait.entry(name.clone()).or_default();
            account.add(TRAIT_MEMORY, worth, seconds);
        }
    }

    /// Zero for a batch whose traits are as good as the average of all.
    pub(crate) fn promise(&self, traits: &[String]) -> f64 {
        let gain = |account: &Account| {
            ((account.earned + PRIOR_SECONDS) / (account.seconds + PRIOR_SECONDS)).ln()
        };
        let average = self.of_trait.values().map(gain).sum::<f64>() / self.of_trait.len() as f64;
        let above_average = |name| {
            self.of_trait
                .get(name)
                .map_or(UNTRIED, |own| gain(own) - average)
        };
        traits.iter().map(above_average).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trait_that_is_dry_or_slow_promises_least() {
        let [dry, slow, rich, untried] =
            ["dry", "slow", "rich", "untried"].map(|name| [name.to_owned()]);
        let mut yields = Yields::default();
        for _ in 0..10 {
            yields.record(&dry, 0, 0.2);
            yields.record(&slow, 50, 3.0);
            yields.record(&rich, 50, 0.2);
        }
        assert!(yields.promise(&dry) < 0.0 && yields.promise(&slow) < yields.promise(&rich));
        assert!(yields.promise(&rich) > 0.0 && yields.promise(&untried) > 0.0);
    }
}
