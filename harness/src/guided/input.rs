//! What libFuzzer's bytes stand for.
//!
//! They are words of eight bytes, and each word is one decision. The first five draw the setup and
//! the sixth the oracle. The rest are the steps of the functions, with a word of zeros between one
//! function and the next. The meaning depends on no setting, so an artifact replays anywhere.

use std::sync::LazyLock;

use arbitrary::Unstructured;
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dice, Menu, STEP_BYTES, Scenario, Setup, Target};

use super::FuzzTarget;
use super::mutator::Descent;

pub(super) type Word = [u8; STEP_BYTES];

const SEPARATOR: Word = [0; STEP_BYTES];
pub(super) const HEADER_WORDS: usize = Setup::BYTES / STEP_BYTES + 1;
pub(super) const MOST_FUNCTIONS: usize = 128;

static EVERYTHING: LazyLock<Menu> = LazyLock::new(|| {
    Menu::new(&Target::all(), &Scenario::all()).expect("each scenario is for some target")
});

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Input {
    pub(super) header: [Word; HEADER_WORDS],
    pub(super) functions: Vec<Vec<Word>>,
}

impl Input {
    pub(super) fn read(bytes: &[u8]) -> Input {
        let words: &[Word] = bytes.as_chunks().0;
        let functions = words.get(HEADER_WORDS..).unwrap_or_default();
        let functions = functions.split(|&word| word == SEPARATOR);
        Input {
            header: std::array::from_fn(|index| words.get(index).copied().unwrap_or_default()),
            functions: functions
                .filter(|steps| !steps.is_empty())
                .take(MOST_FUNCTIONS)
                .map(Vec::from)
                .collect(),
        }
    }

    /// Cut off at `room`.
    pub(super) fn bytes(&self, room: usize) -> Vec<u8> {
        let mut bytes = [&self.header[..], &self.functions.join(&SEPARATOR)]
            .concat()
            .into_flattened();
        bytes.truncate(room);
        bytes
    }

    pub(super) fn setup(&self) -> Setup {
        let mut bytes = Unstructured::new(self.header.as_flattened());
        Setup::draw(&mut bytes, &EVERYTHING)
    }

    pub(super) fn oracle(&self, target: FuzzTarget) -> Oracle {
        let mut dice = Dice::new(&[u64::from_le_bytes(self.header[HEADER_WORDS - 1])]);
        let oracle = dice.pick(&target.oracles()).copied();
        oracle.unwrap_or(Oracle::Verifier)
    }

    /// What the new blocks that it reaches may be owed to.
    pub(super) fn traits(&self, target: FuzzTarget, descent: Option<Descent>) -> Vec<String> {
        let setup = self.setup();
        let others = [
            format!("{:?}", setup.dialect),
            format!("{:?} {}", setup.slice.stop, setup.slice.start.is_some()),
            format!("{descent:?}"),
            setup.size.to_string(),
            self.oracle(target).to_string(),
        ];
        // An option often does nothing but on some subtarget, or on some kind of function.
        let pairs = setup.options.iter().flat_map(|option| {
            [
                format!("{option} {:?}", setup.dialect),
                format!("{option} {}", setup.scenario),
            ]
        });
        let traits = setup.ingredients().into_iter().chain(others).chain(pairs);
        traits
            .map(|name| format!("{} {name}", setup.dialect.target))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_byte_changes_one_function() {
        let input = Input {
            header: [[7; STEP_BYTES]; HEADER_WORDS],
            functions: vec![vec![[1; STEP_BYTES]; 3]; 4],
        };
        let mut bytes = input.bytes(usize::MAX);
        assert_eq!(Input::read(&bytes), input);
        bytes[(HEADER_WORDS + 5) * STEP_BYTES] ^= 0xff;
        let mut expected = input;
        expected.functions[1][1][0] ^= 0xff;
        assert_eq!(Input::read(&bytes), expected);
    }

    #[test]
    fn every_oracle_of_the_table_has_a_target() {
        let mut drawn = std::collections::BTreeSet::new();
        for seed in 0..200 {
            let input = Input::read(&Dice::new(&[seed]).bytes(HEADER_WORDS * STEP_BYTES));
            drawn.extend(FuzzTarget::ALL.map(|target| input.oracle(target)));
        }
        assert_eq!(drawn, crate::oracles().collect());
    }
}
