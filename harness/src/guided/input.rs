//! What libFuzzer's bytes stand for.
//!
//! A line of text names the target, the scenario, the oracle and the subtarget, so an input keeps
//! them whatever is added to mirfuzz. With `ir` after those, the functions are lifted to IR, and with
//! `operations` they are a few operations each, on the types of a turn that the setup draws. With a
//! star at its end, the subtarget may give way to one that the LLVM under test names.
//!
//! The rest are words of eight bytes, each of them one decision.
//! The first six draw the rest of the setup. The others are the steps of the functions, with a word
//! of zeros between one function and the next. The meaning depends on no setting, so an artifact
//! replays anywhere.
//!
//! An input of release b4797e0 has no such line. Its first and sixth words choose among what that
//! release had.

use std::sync::LazyLock;

use arbitrary::Unstructured;
use mirfuzz_cases::{Plan, Source};
use mirfuzz_finding::Oracle;
use mirfuzz_generator::{Dialect, Dice, Menu, STEP_BYTES, Scenario, Setup, Target, Turn};

use super::FuzzTarget;
use crate::round::{MOST_FAILURES, MOST_FAILURES_IN_IR};

pub(super) type Word = [u8; STEP_BYTES];

const SEPARATOR: Word = [0; STEP_BYTES];
const LABEL_START: &str = "mirfuzz ";
const SOURCES: [(Source, &str); 2] = [(Source::Lifted, " ir"), (Source::Operations, " operations")];
const VARIED: &str = " *";
pub(super) const HEADER_WORDS: usize = Setup::BYTES / STEP_BYTES + 1;
pub(super) const MOST_FUNCTIONS: usize = 128;

static FIRST_MENU: LazyLock<Menu> = LazyLock::new(Menu::of_first_release);
/// Those of the `differential` target in release b4797e0.
const FIRST_ORACLES: [Oracle; 7] = [
    Oracle::Split,
    Oracle::Debug,
    Oracle::Determinism,
    Oracle::Version,
    Oracle::Native,
    Oracle::ValueFlow,
    Oracle::Execution,
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Input {
    pub(super) label: Option<Label>,
    pub(super) header: [Word; HEADER_WORDS],
    pub(super) functions: Vec<Vec<Word>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label {
    pub(super) dialect: Dialect,
    pub(super) scenario: Scenario,
    pub(super) oracle: Oracle,
    pub(super) source: Source,
    pub(super) is_varied: bool,
}

impl Label {
    /// The label that `bytes` start with, and what follows its line.
    fn read(bytes: &[u8]) -> Option<(Label, &[u8])> {
        let end = bytes.iter().position(|&byte| byte == b'\n')?;
        let line = str::from_utf8(&bytes[..end]).ok()?;
        let unvaried = line.trim_end_matches(VARIED);
        let marked = SOURCES
            .into_iter()
            .find(|(_, mark)| unvaried.ends_with(mark));
        let (source, mark) = marked.unwrap_or((Source::Generated, ""));
        let mut words = unvaried.strip_suffix(mark)?.splitn(4, ' ');
        let target: Target = words.next()?.parse().ok()?;
        let scenario = Scenario::named(words.next()?)?;
        let oracle = words.next()?.parse().ok()?;
        let label = Label {
            dialect: Menu::only(target, scenario, words.next()?)?.dialects()[0],
            scenario,
            oracle,
            source,
            is_varied: line.ends_with(VARIED),
        };
        Some((label, &bytes[end + 1..]))
    }

    fn line(self) -> String {
        let (target, subtarget) = (self.dialect.target, self.dialect.subtarget());
        let (scenario, oracle) = (self.scenario, self.oracle);
        let marked = SOURCES
            .into_iter()
            .find(|(source, _)| *source == self.source);
        let language = marked.map_or("", |(_, mark)| mark);
        let star = if self.is_varied { VARIED } else { "" };
        format!("{LABEL_START}{target} {scenario} {oracle} {subtarget}{language}{star}\n")
    }

    fn menu(self) -> Option<Menu> {
        let menu = Menu::only(self.dialect.target, self.scenario, self.dialect.subtarget())?;
        Some(if self.is_varied { menu.varied() } else { menu })
    }
}

impl Input {
    /// One whose label names something unknown has no functions.
    pub(super) fn read(bytes: &[u8]) -> Input {
        let (label, bytes) = match bytes.strip_prefix(LABEL_START.as_bytes()).map(Label::read) {
            Some(Some((label, rest))) => (Some(label), rest),
            Some(None) => return Input::default(),
            None => (None, bytes),
        };
        let words: &[Word] = bytes.as_chunks().0;
        let functions = words.get(HEADER_WORDS..).unwrap_or_default();
        let functions = functions.split(|&word| word == SEPARATOR);
        Input {
            label,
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
        let mut bytes = self.label.map(Label::line).unwrap_or_default().into_bytes();
        bytes.extend(self.header.as_flattened());
        bytes.extend(self.functions.join(&SEPARATOR).as_flattened());
        bytes.truncate(room);
        bytes
    }

    pub(super) fn setup(&self) -> Setup {
        let menu = self.label.and_then(Label::menu);
        let mut bytes = Unstructured::new(self.header.as_flattened());
        Setup::draw(&mut bytes, menu.as_ref().unwrap_or(&FIRST_MENU))
    }

    pub(super) fn source(&self) -> Source {
        self.label.map_or(Source::Generated, |label| label.source)
    }

    pub(super) fn oracle(&self, target: FuzzTarget) -> Oracle {
        let labelled = self.label.map(|label| label.oracle);
        if let Some(oracle) = labelled.filter(|oracle| target.oracles().contains(oracle)) {
            return oracle;
        }
        let mut dice = Dice::new(&[u64::from_le_bytes(self.header[HEADER_WORDS - 1])]);
        match target {
            FuzzTarget::Differential => FIRST_ORACLES[dice.below(FIRST_ORACLES.len())],
            FuzzTarget::Roundtrip => Oracle::Roundtrip,
            _ => Oracle::Verifier,
        }
    }

    pub(super) fn plan(&self, target: FuzzTarget) -> Plan {
        Plan {
            oracle: self.oracle(target),
            source: self.source(),
            setup: self.setup(),
            turn: Turn {
                series: u64::from_le_bytes(self.header[1]),
                number: u32::from_le_bytes(std::array::from_fn(|index| self.header[2][index]))
                    .into(),
            },
            is_perturbed: false,
            parents: None,
            functions: self.functions.iter().map(|steps| steps.concat()).collect(),
            most_failures: match self.source() {
                Source::Operations => MOST_FAILURES_IN_IR,
                _ => MOST_FAILURES,
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_byte_changes_one_function() {
        let input = Input {
            label: None,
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

    fn meaning(input: &Input) -> String {
        let (setup, oracle) = (input.setup(), input.oracle(FuzzTarget::Differential));
        let (target, subtarget) = (setup.dialect.target, setup.dialect.subtarget());
        format!("{target} {} {oracle} {subtarget}", setup.scenario)
    }

    #[test]
    fn inputs_of_the_first_release_keep_their_meaning() {
        // What that release makes of the same bytes.
        let meanings = [
            "x86_64 control-flow value-flow -mcpu=x86-64-v4",
            "aarch64 pressure value-flow -mcpu=cortex-a57",
            "riscv64 subregs debug -mattr=+m,+a,+f,+d,+c,+v",
            "aarch64 subregs debug -mcpu=cortex-a57",
            "thumb2 frames execution -mcpu=cortex-m55",
            "x86_64 subregs version -mcpu=x86-64-v4",
            "thumb2 low-overhead-loops determinism -mattr=+mve.fp,+fp64",
            "aarch64 frames native -mcpu=cortex-a57",
            "riscv64 frames determinism -mcpu=sifive-p670",
            "aarch64 subregs split -mcpu=neoverse-v1",
            "amdgpu control-flow version -mcpu=gfx1030",
            "riscv64 subregs debug -mcpu=sifive-p670",
            "amdgpu subregs determinism -mcpu=gfx1100",
            "x86_64 subregs native -mcpu=x86-64-v4",
            "amdgpu control-flow determinism -mcpu=gfx90a",
            "thumb2 subregs debug -mcpu=cortex-m55",
        ];
        for (seed, expected) in (0..).zip(meanings) {
            let input = Input::read(&Dice::new(&[seed]).bytes(HEADER_WORDS * STEP_BYTES));
            assert_eq!(meaning(&input), expected);
        }
    }

    #[test]
    fn a_label_decides_whatever_the_words_are() {
        let label = "amdgpu frames debug -mcpu=gfx1100 -mattr=+wavefrontsize64";
        for seed in 0..20 {
            let words = Dice::new(&[seed]).bytes(20 * STEP_BYTES);
            let bytes = [format!("mirfuzz {label}\n").as_bytes(), &words].concat();
            let input = Input::read(&bytes);
            assert_eq!(meaning(&input), label);
            assert_eq!(input.bytes(usize::MAX), bytes);
        }
    }

    #[test]
    fn only_a_star_allows_a_variation() {
        for (label, may_vary) in [
            ("aarch64 frames debug ", false),
            ("aarch64 frames debug  ir", false),
            ("aarch64 frames debug  *", true),
            ("aarch64 frames debug  ir *", true),
        ] {
            let varies = |seed| {
                let words = Dice::new(&[seed]).bytes(20 * STEP_BYTES);
                let bytes = [format!("mirfuzz {label}\n").as_bytes(), &words].concat();
                assert_eq!(Input::read(&bytes).bytes(usize::MAX), bytes);
                Input::read(&bytes).setup().variation().is_some()
            };
            assert_eq!((0..20).any(varies), may_vary);
        }
    }

    #[test]
    fn a_label_brings_no_option_of_its_own() {
        let bytes = [b"mirfuzz aarch64 frames debug -o x\n", &[1; 200][..]].concat();
        assert_eq!(Input::read(&bytes), Input::default());
    }
}
