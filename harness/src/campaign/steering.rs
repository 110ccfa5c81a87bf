//! Steers a campaign towards the cases that one pass changes: their bytes are kept, and mutated.

use arbitrary::Unstructured;
use mirfuzz_cases::{Aim, Effect, Needs};
use mirfuzz_generator::{Dice, STEP_BYTES, Setup};

use super::planner::Draw;
use super::{Campaign, Limit};

/// The share of batches that are mutants. The others look for new ways to make the pass act.
const MUTANT_SHARE: f64 = 0.75;
/// The oldest families go, so that the search moves on.
const MOST_FAMILIES: usize = 64;
const MOST_CHANGES: usize = 4;

/// What one pass did in a campaign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reach {
    /// The cases that it ran on.
    pub reached: u64,
    pub changed: u64,
}

#[derive(Default)]
pub(super) struct Steering {
    families: Vec<Family>,
    pub(super) reach: Reach,
}

/// What is kept of one batch.
struct Family {
    setup: Setup,
    /// The bytes of each function.
    parents: Vec<Vec<u8>>,
}

impl Steering {
    /// Gives `draw` a setup in which the pass runs, and returns the bytes of its functions.
    pub(super) fn steer(&self, aim: &Aim, campaign: &Campaign, draw: &mut Draw) -> Vec<Vec<u8>> {
        let dice = &mut draw.dice;
        let family = dice
            .pick(&self.families)
            .filter(|_| dice.chance(MUTANT_SHARE));
        if let Some(Family { setup, .. }) = family {
            let slice = draw.setup.slice;
            draw.setup = setup.clone();
            draw.setup.slice = slice;
        }
        while family.is_none() && !aim.dialects.contains(&draw.setup.dialect) {
            draw.setup = Setup::draw(
                &mut Unstructured::new(&dice.bytes(Setup::BYTES)),
                &campaign.menu,
            );
        }
        if let Limit::Time(_) = campaign.limit {
            draw.count = draw.setup.batch_size();
        }
        let suits = |&oracle: &_| {
            let own = Needs::of(oracle);
            let takes_mutants = family.is_none() || !own.takes_programs;
            (own.covers)(draw.setup.dialect.target)
                && takes_mutants
                && (own.shows_activity || !aim.runs_alone())
        };
        let mut oracles = [draw.oracle]
            .into_iter()
            .chain(campaign.oracles.iter().copied());
        draw.oracle = oracles.find(suits).unwrap_or(draw.oracle);
        match family {
            Some(Family { parents, .. }) => (0..draw.count)
                .map(|_| mutant(parents, &mut draw.dice))
                .collect(),
            None => draw.functions(),
        }
    }

    pub(super) fn count(&mut self, effects: &[Effect]) {
        let at_least = |least| effects.iter().filter(|&&effect| effect >= least).count() as u64;
        self.reach.reached += at_least(Effect::Unchanged);
        self.reach.changed += at_least(Effect::Changed);
    }

    /// The cases of one batch that the pass changed become a family. `bytes` gives those of a case by
    /// its index.
    pub(super) fn keep(
        &mut self,
        setup: &Setup,
        effects: &[Effect],
        bytes: impl Fn(usize) -> Option<Vec<u8>>,
    ) {
        let changed = (0..effects.len()).filter(|&index| effects[index] == Effect::Changed);
        let family = Family {
            setup: setup.clone(),
            parents: changed.filter_map(bytes).collect(),
        };
        if family.parents.is_empty() {
            return;
        }
        if self.families.len() == MOST_FAMILIES {
            self.families.remove(0);
        }
        self.families.push(family);
    }
}

/// A parent in which a few steps are new, or are taken from another.
fn mutant(parents: &[Vec<u8>], dice: &mut Dice) -> Vec<u8> {
    let mut child = parents[dice.below(parents.len())].clone();
    let steps = child.len() / STEP_BYTES;
    for _ in 0..=dice.below(MOST_CHANGES) {
        let donor = &parents[dice.below(parents.len())];
        let step = match dice.chance(0.5) {
            true => dice.bytes(STEP_BYTES),
            false => donor[dice.below(steps) * STEP_BYTES..][..STEP_BYTES].to_vec(),
        };
        child[dice.below(steps) * STEP_BYTES..][..STEP_BYTES].copy_from_slice(&step);
    }
    child
}
