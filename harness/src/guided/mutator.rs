//! Makes the next batch from one that libFuzzer has kept.
//!
//! libFuzzer's own mutations change a few bytes, after which `llc` would compile all the other
//! functions of the batch again for nothing. Here every function changes, each by a few steps.

use arbitrary::Unstructured;
use mirfuzz_cases::{Needs, Source};
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Setup};

use super::FuzzTarget;
use super::input::{HEADER_WORDS, Input, Label, MOST_FUNCTIONS, Word};
use crate::round::LIFTED_SHARE;

/// Ends the search for a setup that is wanted, where there is none.
const MOST_DRAWS: usize = 10_000;
const INSTRUCTIONS_IN_STEP: usize = 2;
const STEPS_FOR_EACH_EDIT: usize = 4;
const LONGEST_RUN: usize = 4;
/// Of the batches of an oracle that takes them.
const OPERATIONS_SHARE: f64 = 0.5;

/// What a batch has from its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Descent {
    Unrelated,
    /// The setup, but for one word.
    Setup,
    /// That, and the functions, with edits.
    Functions,
}

pub(super) struct Mutator<'a> {
    pub(super) dice: Dice,
    pub(super) target: FuzzTarget,
    pub(super) menu: Menu,
    /// The bytes that a batch may take.
    pub(super) room: usize,
    /// Batches whose variations stand in for new ones, while there is no time to learn any.
    pub(super) stand_ins: &'a [Input],
    /// Whether batches may be operations in IR.
    pub(super) has_operations: bool,
}

impl Mutator<'_> {
    pub(super) fn unrelated(&mut self, is_wanted: impl Fn(&Input) -> bool) -> Input {
        self.child(&Input::default(), Descent::Unrelated, |_, child| {
            is_wanted(child)
        })
    }

    /// `acceptance` says how likely a batch that was drawn is to be played.
    pub(super) fn after(
        &mut self,
        parent: &Input,
        is_wanted: impl Fn(&Input) -> bool,
        acceptance: impl Fn(&Input) -> f64,
    ) -> Input {
        // In the first minutes, an unrelated batch reaches three times as many new blocks.
        let descent = match self.dice.below(8) {
            _ if parent.functions.is_empty() || !is_wanted(parent) => Descent::Unrelated,
            0 => Descent::Setup,
            1 => Descent::Functions,
            _ => Descent::Unrelated,
        };
        self.child(parent, descent, |dice, child| {
            is_wanted(child) && dice.chance(acceptance(child))
        })
    }

    fn child(
        &mut self,
        parent: &Input,
        descent: Descent,
        is_taken: impl Fn(&mut Dice, &Input) -> bool,
    ) -> Input {
        let taken = (0..MOST_DRAWS).find_map(|_| {
            let child = self.header(parent, descent);
            is_taken(&mut self.dice, &child).then_some(child)
        });
        self.filled(taken.unwrap_or_default(), parent, descent)
    }

    /// Without some of its functions, or some steps of its only one.
    pub(super) fn shrink(&mut self, mut input: Input) -> Input {
        match &mut input.functions[..] {
            [steps] => self.remove_some(steps),
            _ => self.remove_some(&mut input.functions),
        }
        input
    }

    fn remove_some<T>(&mut self, items: &mut Vec<T>) {
        let start = self.dice.below(items.len());
        let count = 1 + self.dice.below(items.len().div_ceil(2));
        items.drain(start..items.len().min(start + count));
    }

    fn word(&mut self) -> Word {
        let bytes = self.dice.bytes(STEP_BYTES);
        std::array::from_fn(|index| bytes[index])
    }

    fn header(&mut self, parent: &Input, descent: Descent) -> Input {
        let mut header = parent.header;
        let (mut setup, mut oracle) = (parent.setup(), parent.oracle(self.target));
        let mut source = parent.source();
        let changed = self.dice.below(HEADER_WORDS);
        for (index, word) in header.iter_mut().enumerate() {
            if descent != Descent::Unrelated && index != changed {
                continue;
            }
            *word = self.word();
            // The first word and the last stand for what the label says.
            if index == 0 {
                setup = Setup::draw(&mut Unstructured::new(word), &self.menu);
                if setup.variation().is_some()
                    && let Some(other) = self.dice.pick(self.stand_ins)
                {
                    (*word, setup) = (other.header[0], other.setup());
                }
            } else if index == HEADER_WORDS - 1 {
                oracle = *self.dice.pick(&self.target.oracles()).unwrap_or(&oracle);
                let takes_operations = self.has_operations && Needs::of(oracle).typed_share > 0;
                source = if takes_operations && self.dice.chance(OPERATIONS_SHARE) {
                    Source::Operations
                } else if self.dice.chance(LIFTED_SHARE) {
                    Source::Lifted
                } else {
                    Source::Generated
                };
            }
        }
        let label = Label {
            dialect: setup.dialect,
            scenario: setup.scenario,
            oracle,
            source,
            is_varied: setup.variation().is_some(),
        };
        Input {
            label: Some(label),
            header,
            functions: Vec::new(),
        }
    }

    fn filled(&mut self, mut child: Input, parent: &Input, descent: Descent) -> Input {
        let setup = child.setup();
        let (steps, count) = match child.source() {
            Source::Operations => (1, MOST_FUNCTIONS),
            _ => (1 + setup.size / INSTRUCTIONS_IN_STEP, setup.batch_size()),
        };
        let mut words = HEADER_WORDS;
        while words * STEP_BYTES < self.room && child.functions.len() < count {
            let function = match descent {
                Descent::Functions => self.edited(&parent.functions),
                _ => (0..steps).map(|_| self.word()).collect(),
            };
            words += function.len() + 1;
            child.functions.push(function);
        }
        child
    }

    /// One of `functions`, none of which is empty, with some steps replaced, dropped or borrowed.
    fn edited(&mut self, functions: &[Vec<Word>]) -> Vec<Word> {
        let mut steps = functions[self.dice.below(functions.len())].clone();
        for _ in 0..=self.dice.below(steps.len() / STEPS_FOR_EACH_EDIT) {
            let place = self.dice.below(steps.len());
            match self.dice.below(5) {
                0 => steps[place] = self.word(),
                1 if steps.len() > 1 => drop(steps.remove(place)),
                2 => {
                    let other = &functions[self.dice.below(functions.len())];
                    let run = self.run_of(other);
                    steps.splice(place..place, run);
                }
                // Like instructions side by side are what pairing, merging and CSE look for.
                _ => {
                    let run = self.run_of(&steps[place..steps.len().min(place + LONGEST_RUN)]);
                    let repeated = run.repeat(1 + self.dice.below(LONGEST_RUN));
                    steps.splice(place..place, repeated);
                }
            }
        }
        steps
    }

    fn run_of(&mut self, steps: &[Word]) -> Vec<Word> {
        let rest = steps[self.dice.below(steps.len())..].iter().copied();
        rest.take(1 + self.dice.below(LONGEST_RUN)).collect()
    }
}

#[cfg(test)]
mod tests {
    use mirfuzz_generator::{Scenario, Target};

    use super::*;

    fn mutator(seed: u64) -> Mutator<'static> {
        Mutator {
            dice: Dice::new(&[seed]),
            target: FuzzTarget::Differential,
            menu: Menu::new(&Target::all(), &Scenario::all()).unwrap(),
            room: 4096,
            stand_ins: &[],
            has_operations: false,
        }
    }

    #[test]
    fn every_oracle_of_the_table_has_a_target() {
        let mut drawn = std::collections::BTreeSet::new();
        for (seed, target) in (0..100).flat_map(|seed| FuzzTarget::ALL.map(|one| (seed, one))) {
            let mut mutator = Mutator {
                target,
                ..mutator(seed)
            };
            let bytes = mutator.unrelated(|_| true).bytes(usize::MAX);
            drawn.insert(Input::read(&bytes).oracle(target));
        }
        assert_eq!(drawn, mirfuzz_oracle::oracles().collect());
    }

    #[test]
    fn children_are_wanted_and_accepted() {
        let is_wanted = |input: &Input| input.setup().dialect.target.name() == "riscv64";
        let is_small = |input: &Input| input.setup().size < 50;
        let parents = Vec::from_iter((0..20).map(|seed| mutator(seed).unrelated(is_wanted)));
        assert!(parents.iter().all(is_wanted) && !parents.iter().all(is_small));
        for (seed, parent) in (100..).zip(&parents) {
            let child = mutator(seed).after(parent, is_wanted, |input| is_small(input).into());
            assert!(is_wanted(&child) && is_small(&child) && !child.functions.is_empty());
        }
    }

    #[test]
    fn with_stand_ins_no_variation_is_new() {
        let varied = |seed, stand_ins| {
            let mut mutator = Mutator {
                stand_ins,
                ..mutator(seed)
            };
            mutator.menu = mutator.menu.varied();
            mutator.unrelated(|input| input.setup().variation().is_some())
        };
        let variation = |input: &Input| {
            (
                input.setup().dialect,
                input.setup().variation().unwrap().bytes(8),
            )
        };
        let learned = [varied(0, &[])];
        for seed in 1..10 {
            assert_ne!(variation(&varied(seed, &[])), variation(&learned[0]));
            let child = varied(seed, &learned);
            assert_eq!(variation(&child), variation(&learned[0]));
            assert_ne!(child.header[1..], learned[0].header[1..]);
        }
    }

    #[test]
    fn shrinking_only_takes_away() {
        let mut input = mutator(0).unrelated(|_| true);
        while !input.functions.is_empty() {
            let before = input.bytes(usize::MAX);
            input = Input::read(&mutator(1).shrink(input).bytes(usize::MAX));
            assert!(input.bytes(usize::MAX).len() < before.len());
        }
    }
}
