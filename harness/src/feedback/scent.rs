//! Gives the time to the targets, and to the kind of case, that reach most of a patch.

use std::collections::HashMap;

use mirfuzz_generator::Target;

/// What is left of the past after each batch.
const MEMORY: f64 = 0.6;
const LEAST_ACCEPTANCE: f64 = 0.02;
/// For so many batches, a target that has had none comes first. Operations in IR try one soonest, since
/// nothing is learned for them.
const SURVEY: u32 = 40;
const OF_OTHERS_IN_SURVEY: f64 = 0.1;
const MOST_FOR_A_KIND: f64 = 0.9;

#[derive(Default)]
pub(crate) struct Scent {
    /// By the target, and whether the cases were valid IR.
    shares: HashMap<(Target, bool), f64>,
    batches: u32,
}

impl Scent {
    pub(crate) fn record(&mut self, target: Target, is_typed: bool, share: f64) {
        let known = self.shares.entry((target, is_typed)).or_insert(share);
        *known = *known * MEMORY + share * (1.0 - MEMORY);
        self.batches += 1;
    }

    fn best(&self, is_typed: bool) -> Option<f64> {
        let own = self.shares.iter().filter(|(key, _)| key.1 == is_typed);
        own.map(|(_, &share)| share).reduce(f64::max)
    }

    /// Its part of what the best target reaches with that kind of case.
    fn standing(&self, target: Target, is_typed: bool) -> Option<f64> {
        let (own, best) = (self.shares.get(&(target, is_typed))?, self.best(is_typed)?);
        Some(if best > 0.0 { own / best } else { 1.0 })
    }

    pub(super) fn acceptance(&self, target: Target, is_typed: bool) -> f64 {
        let standing = self.standing(target, is_typed);
        let known = standing.or(self.standing(target, !is_typed));
        let acceptance = known.map_or(1.0, |standing| standing.powi(3).max(LEAST_ACCEPTANCE));
        let waits = self.batches < SURVEY && known.is_some() == is_typed;
        acceptance * if waits { OF_OTHERS_IN_SURVEY } else { 1.0 }
    }

    /// The part of the time for operations in IR, if one kind reaches more than the other.
    pub(super) fn share_of_operations(&self) -> Option<f64> {
        let (Some(typed), Some(others)) = (self.best(true), self.best(false)) else {
            return Some(MOST_FOR_A_KIND);
        };
        let share = typed.powi(3) / (typed.powi(3) + others.powi(3));
        (!share.is_nan()).then(|| share.clamp(1.0 - MOST_FOR_A_KIND, MOST_FOR_A_KIND))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_target_and_the_kind_that_reach_the_patch_get_the_time() {
        let [near, far, untried] = Target::all()[..3] else {
            unreachable!()
        };
        let mut scent = Scent::default();
        scent.record(near, true, 0.9);
        assert!(scent.acceptance(untried, true) > scent.acceptance(near, true));
        for _ in 0..SURVEY {
            scent.record(far, true, 0.0);
            scent.record(near, false, 0.1);
        }
        assert!(scent.acceptance(near, true) > 20.0 * scent.acceptance(far, true));
        assert!(scent.acceptance(near, false) > 20.0 * scent.acceptance(far, false));
        assert_eq!(scent.share_of_operations(), Some(MOST_FOR_A_KIND));
    }
}
