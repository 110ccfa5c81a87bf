//! Which batch comes next. A batch follows from the campaign's seed and its own number alone.

use std::collections::{HashMap, HashSet};
use std::str::FromStr;

use arbitrary::Unstructured;
use mirfuzz_cases::{Needs, Source};
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dialect, Dice, STEP_BYTES, Setup, Target, Turn};
use mirfuzz_llvm::Language;

use super::{Campaign, Limit, Operations};
use crate::feedback::Feedback;
use crate::round::{FUNCTIONS_OF_IR, LIFTED_SHARE};

/// Of the batches of a file of IR, so many are mutants of the IR itself.
const AS_IR: f64 = 0.7;
/// Of generated batches, so many are operations, unless what they find decides.
const OPERATIONS_SHARE: f64 = 0.3;
const MUTANTS_OF_A_FILE: usize = 6;
/// Against the clock, a batch is this many times smaller. A setup that can show a bug mostly does so
/// in its first functions, so more setups find more than longer batches do.
const BREVITY: usize = 4;
/// The first batches keep to the recipes and to MIR, which need the least learning.
pub(super) const PLAIN_BATCHES: u64 = 24;
/// A short campaign makes smaller batches, so that it still draws this many setups.
const FEWEST_BATCHES: u64 = 20;

/// One of several machines that share a seed. No two run the same batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Default for Shard {
    fn default() -> Shard {
        Shard { index: 0, count: 1 }
    }
}

impl Shard {
    /// The number that its own turn with this number has among those of all shards.
    pub(super) fn spread(self, number: u64) -> u64 {
        number * self.count + self.index
    }

    /// From 0.
    pub fn index(self) -> u64 {
        self.index
    }
}

/// `I/N`. Some engines count from 0 and some from 1, so `N/N` is `0/N`.
impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| {
            Some((index.parse::<u32>().ok()?, count.parse::<u32>().ok()?))
        });
        match numbers {
            Some((index, count)) if count > 0 && index <= count => Ok(Shard {
                index: (index % count).into(),
                count: count.into(),
            }),
            _ => Err("expected I/N with I at most N, such as 0/4"),
        }
    }
}

/// A plan, but for its functions.
pub(super) struct Draw {
    pub(super) number: u64,
    pub(super) setup: Setup,
    pub(super) oracle: Oracle,
    pub(super) count: usize,
    pub(super) source: Source,
    pub(super) turn: Turn,
    pub(super) dice: Dice,
}

impl Draw {
    /// `has_room` says whether operations have had less than their share of the time.
    fn new(campaign: &Campaign, number: u64, has_room: bool) -> Draw {
        let mut dice = Dice::new(&[campaign.seed, number]);
        let setup = Setup::draw(
            &mut Unstructured::new(&dice.bytes(Setup::BYTES)),
            &campaign.menu,
        );
        let share = |&oracle: &Oracle| match Needs::of(oracle) {
            needs if !campaign.generate => needs.share * u32::from(!needs.takes_programs),
            needs => needs.share * u32::from((needs.covers)(setup.dialect.target)),
        };
        let oracle = *dice
            .weighted(&campaign.oracles, share)
            .or(campaign.oracles.first())
            .unwrap_or(&Oracle::Verifier);

        let may_mutate = !campaign.corpus.is_empty() && !Needs::of(oracle).takes_programs;
        let mutates = !campaign.generate || may_mutate && dice.chance(campaign.corpus_share);
        if let Some((source, oracle)) = typed(campaign, number, &setup, mutates, has_room) {
            return Draw {
                number,
                setup,
                oracle,
                count: FUNCTIONS_OF_IR,
                source,
                turn: Turn::default(),
                dice,
            };
        }
        let count = match campaign.limit {
            _ if mutates => MUTANTS_OF_A_FILE,
            Limit::Time(_) => setup.batch_size().div_ceil(BREVITY),
            Limit::Cases(_) => setup.batch_size(),
        };
        let is_lifted =
            number >= PLAIN_BATCHES && Dice::new(&[number, campaign.seed]).chance(LIFTED_SHARE);
        let source = match (mutates, is_lifted) {
            (true, _) => Source::Corpus,
            (_, true) => Source::Lifted,
            _ => Source::Generated,
        };
        Draw {
            number,
            setup,
            oracle,
            count,
            source,
            turn: Turn::default(),
            dice,
        }
    }

    /// The bytes of each function.
    pub(super) fn functions(&self) -> Vec<Vec<u8>> {
        let mut dice = self.dice.clone();
        (0..self.count)
            .map(|_| {
                dice.bytes(
                    if self.source.is_typed() {
                        1
                    } else {
                        self.setup.size
                    } * STEP_BYTES,
                )
            })
            .collect()
    }
}

/// The source and the oracle of a batch, if it is one of valid IR.
fn typed(
    campaign: &Campaign,
    number: u64,
    setup: &Setup,
    mutates: bool,
    has_room: bool,
) -> Option<(Source, Oracle)> {
    let mut dice = Dice::new(&[campaign.seed, number, number]);
    let [ir, mir] =
        [Language::Ir, Language::Mir].map(|language| campaign.corpus.count(language) as f64);
    let is_wanted = match (campaign.operations, campaign.limit) {
        (Operations::Always, _) => !mutates || ir > 0.0,
        _ if mutates && campaign.oracles == [Oracle::Execution] => ir > 0.0,
        _ if mutates => dice.chance(AS_IR * ir / (ir + mir)),
        (Operations::Never, _) => false,
        (_, Limit::Time(_)) => !campaign.is_brief() && has_room,
        (_, Limit::Cases(_)) => number >= PLAIN_BATCHES && dice.chance(OPERATIONS_SHARE),
    };
    let share = |&oracle: &Oracle| {
        let needs = Needs::of(oracle);
        needs.typed_share * u32::from(mutates || (needs.covers)(setup.dialect.target))
    };
    let oracle = *dice.weighted(&campaign.oracles, share).or(campaign
        .oracles
        .first()
        .filter(|_| campaign.operations == Operations::Always))?;
    is_wanted.then_some((
        if mutates {
            Source::Mutants
        } else {
            Source::Operations
        },
        oracle,
    ))
}

#[derive(Default)]
pub(super) struct Planner {
    /// How many batches of valid IR each oracle has had: of operations for each target, and of the corpus.
    turns: HashMap<(Oracle, Option<Target>), u64>,
    drawn: u64,
    cases: u64,

    /// Those that this build gives nothing to generate from.
    pub(super) unusable: HashSet<Dialect>,
}

impl Planner {
    /// None once all the cases asked for are planned.
    pub(super) fn next(&mut self, campaign: &Campaign, feedback: &Feedback) -> Option<Draw> {
        loop {
            // Until the first batch of operations is back, one worker is learning them.
            let is_learning = !self.turns.is_empty() && !feedback.has_had_operations();
            let mut draw = Draw::new(
                campaign,
                campaign.shard.spread(self.drawn),
                feedback.has_room_for_operations() && !is_learning,
            );
            self.drawn += 1;
            let luck = draw
                .dice
                .chance(feedback.acceptance(draw.source, &draw.setup, draw.oracle));
            if draw.source.is_typed() && (luck || matches!(campaign.limit, Limit::Cases(_))) {
                let target =
                    (draw.source == Source::Operations).then_some(draw.setup.dialect.target);
                let had = self.turns.entry((draw.oracle, target)).or_default();
                draw.turn = Turn {
                    series: campaign.seed,
                    number: campaign.shard.spread(*had),
                };
                *had += 1;
            }
            match campaign.limit {
                Limit::Time(_) if luck => return Some(draw),
                Limit::Time(_) => {}
                Limit::Cases(total) => {
                    let most = (total - self.cases).min(total.div_ceil(FEWEST_BATCHES));
                    draw.count = most.min(draw.count as u64) as usize;
                    self.cases += draw.count as u64;
                    return (draw.count > 0).then_some(draw);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use mirfuzz_generator::{Menu, Scenario, Target};

    use super::*;

    fn numbers(shard: &str) -> Vec<u64> {
        let menu = Menu::new(&Target::all(), &Scenario::all()).unwrap();
        let mut campaign = Campaign::new(menu, Limit::Cases(100));
        campaign.shard = shard.parse().unwrap();
        let mut planner = Planner::default();
        let plans: Vec<_> =
            std::iter::from_fn(|| planner.next(&campaign, &Feedback::default())).collect();
        assert_eq!(plans.iter().map(|draw| draw.count).sum::<usize>(), 100);
        plans.iter().map(|draw| draw.number).collect()
    }

    #[test]
    fn shards_share_no_batch() {
        let (first, second) = (numbers("0/2"), numbers("1/2"));
        assert!(first.iter().all(|number| !second.contains(number)));
        assert_eq!(numbers("2/2"), first);
    }

    #[test]
    fn refuses_a_shard_that_is_none() {
        for text in ["3/2", "0/0", "1", "-1/2", "a/b"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_well_known_failure_makes_its_ingredients_rare() {
        let menu = Menu::new(&Target::tuned(), &Scenario::all()).unwrap();
        let campaign = Campaign::new(menu, Limit::Time(Default::default()));
        let is_guilty = |draw: &Draw| draw.setup.options.contains(&"-frame-pointer=all");
        let guilty_draws = |hits: u64| {
            let (mut planner, mut feedback) = (Planner::default(), Feedback::default());
            let mut draw = || {
                let draw = planner.next(&campaign, &feedback).unwrap();
                let wasted = if is_guilty(&draw) { hits } else { 0 };
                let plan = mirfuzz_cases::Plan::new(draw.oracle, &draw.setup, &[[0]]);
                feedback.record(
                    &plan,
                    crate::feedback::Gain {
                        cases: 50,
                        findings: 0.0,
                        wasted,
                    },
                    Default::default(),
                    [],
                );
                is_guilty(&draw)
            };
            (0..4000).filter(|_| draw()).count()
        };
        assert!(guilty_draws(20) * 3 < guilty_draws(0));
    }
}
