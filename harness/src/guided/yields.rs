//! Which traits of a batch have lately led to new blocks of LLVM.
//!
//! libFuzzer learns which inputs to mutate over millions of runs, but `llc` allows only ten or so a
//! second. Traits are far fewer than inputs, so they are learned in minutes. Yields fall as LLVM is
//! explored, so a trait that has not been tried for long looks good, and gets its turn again.

use std::collections::HashMap;

/// The weight of the latest batch in a trait's yield, and in that of all batches.
const TRAIT_WEIGHT: f64 = 0.3;
const OVERALL_WEIGHT: f64 = 0.1;
/// What a trait that has never been tried promises.
const UNTRIED: f64 = 2.0;

/// Moving averages of the logarithm of new blocks in a second.
#[derive(Default)]
pub(super) struct Yields {
    of_trait: HashMap<String, f64>,
    overall: Option<f64>,
}

impl Yields {
    pub(super) fn record(&mut self, traits: &[String], blocks_in_second: f64) {
        let latest = blocks_in_second.ln_1p();
        let overall = self.overall.get_or_insert(latest);
        *overall += OVERALL_WEIGHT * (latest - *overall);
        for name in traits {
            let average = self.of_trait.entry(name.clone()).or_insert(latest);
            *average += TRAIT_WEIGHT * (latest - *average);
        }
    }

    /// Zero for a batch that is as good as the latest ones.
    pub(super) fn promise(&self, traits: &[String]) -> f64 {
        let overall = self.overall.unwrap_or_default();
        let above_average = |name| self.of_trait.get(name).map_or(UNTRIED, |own| own - overall);
        traits.iter().map(above_average).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trait_that_has_run_dry_promises_least() {
        let [dry, rich, untried] = ["dry", "rich", "untried"].map(|name| [name.to_owned()]);
        let mut yields = Yields::default();
        for _ in 0..10 {
            yields.record(&dry, 0.0);
            yields.record(&rich, 50.0);
        }
        assert!(yields.promise(&dry) < 0.0);
        assert!(yields.promise(&rich) > 0.0 && yields.promise(&untried) > 0.0);
    }
}
