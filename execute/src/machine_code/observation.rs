//! What a run showed of itself.

use std::collections::BTreeMap;
use std::fmt;

use super::Interface;
use super::trial::{SLOTS, Trial};

const RESULT: &str = "the machine function computes another result";
const REGISTER: &str = "the machine function does not preserve a register";
const CRASH: &str = "the machine function crashes";
const HANG: &str = "the machine function does not return";

/// The kinds of record that `runtime.ll` writes.
const STORE: u64 = 1;
const CALL: u64 = 2;
const END: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Return,
    Fault,
    Timeout,
    /// It met a limit of the runtime, an instruction that the machine lacks, or a misaligned address.
    Untold,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Argument(usize, &'static str),
    Result(&'static str),
    Memory(u64),
    /// These hold the bits that have changed.
    Kept(&'static str),
    StackPointer,
}

#[derive(Clone, Debug)]
pub(super) struct Observation {
    pub(super) ending: Ending,
    calls: Vec<String>,
    /// None where the value depends on garbage. Memory that is as it was has no entry.
    values: BTreeMap<Place, Option<u128>>,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Ending::Return => "returns",
            Ending::Fault => "faults",
            Ending::Timeout => "loops",
            Ending::Untold => {
                "meets a limit, a misaligned address, or an instruction that the machine lacks"
            }
        })
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Argument(call, name) => write!(f, "${name} at call {}", call + 1),
            Place::Result(name) => write!(f, "The returned ${name}"),
            Place::Memory(address) => write!(f, "The word at {address:#x}"),
            Place::Kept(name) => write!(f, "The change of ${name}"),
            Place::StackPointer => write!(f, "The change of the stack pointer"),
        }
    }
}

/// Whether they are equal but for lanes that are NaNs in both.
fn are_alike(one: u128, other: u128, bits: u32) -> bool {
    let is_nan = |value: u128| match bits {
        64 => f64::from_bits(value as u64).is_nan(),
        32 => f32::from_bits(value as u32).is_nan(),
        16 => value & 0x7fff > 0x7c00,
        _ => false,
    };
    let low = super::interface::ones(bits / 2);
    one == other
        || is_nan(one) && is_nan(other)
        || bits > 16
            && are_alike(one & low, other & low, bits / 2)
            && are_alike(one >> (bits / 2), other >> (bits / 2), bits / 2)
}

impl Observation {
    /// Takes the records of one run from `output`. `stubs` has the callee of each number.
    pub(super) fn read(output: &mut &[u8], trial: Trial<'_>, stubs: &[&str]) -> Observation {
        let mut seen = Observation {
            ending: Ending::Untold,
            calls: Vec::new(),
            values: BTreeMap::new(),
        };
        if seen.take(output, trial, stubs).is_none() {
            *output = &[];
        }
        seen
    }

    fn take(&mut self, output: &mut &[u8], trial: Trial<'_>, stubs: &[&str]) -> Option<()> {
        let function = trial.function;
        loop {
            let mut word = || Some(u64::from_le_bytes(output.split_off(..8)?.try_into().ok()?));
            let (kind, first, second) = (word()?, word()?, word()?);
            if kind == STORE {
                self.values
                    .insert(Place::Memory(first), Some(second.into()));
                continue;
            }
            let (registers, _) = output.split_off(..SLOTS * 16)?.as_chunks();
            let mut note =
                |bits: &[u128], place: &dyn Fn(&'static str) -> Place, is_change: bool| {
                    for (slot, bits) in bits.iter().enumerate().filter(|(_, bits)| **bits != 0) {
                        let before = if is_change { trial.register(slot) } else { 0 };
                        self.values.insert(
                            place(function.slots[slot].name),
                            Some((u128::from_le_bytes(registers[slot]) ^ before) & bits),
                        );
                    }
                };
            if kind == CALL {
                let (callee, number) = (*stubs.get(first as usize)?, self.calls.len());
                note(
                    function.callees.get(callee).map_or(&[], |bits| bits),
                    &|name| Place::Argument(number, name),
                    false,
                );
                self.calls.push(callee.to_owned());
                continue;
            }
            (kind == END).then_some(())?;
            note(&function.results, &Place::Result, false);
            note(&function.kept, &Place::Kept, true);
            self.values.insert(
                Place::StackPointer,
                Some(second.wrapping_sub(trial.stack_pointer()).into()),
            );
            // By the number of the signal.
            self.ending = match first {
                0 => Ending::Return,
                // SIGBUS tells nothing: an input need not be as aligned as a memory operand promises.
                8 | 11 => Ending::Fault,
                26 => Ending::Timeout,
                _ => Ending::Untold,
            };
            return Some(());
        }
    }

    /// Whether it says anything of the pass that made the code.
    pub(super) fn tells(&self, function: &Interface) -> bool {
        self.ending == Ending::Return || self.ending != Ending::Untold && function.must_return
    }

    /// What is the same under all kinds of garbage, if the same things happen under all.
    pub(super) fn agreed(first: &Observation, others: &[Observation]) -> Option<Observation> {
        let mut agreed = first.clone();
        for other in others {
            (other.ending == first.ending
                && other.calls == first.calls
                && other.values.keys().eq(first.values.keys()))
            .then_some(())?;
            for (value, theirs) in agreed.values.values_mut().zip(other.values.values()) {
                *value = value.filter(|_| value == theirs);
            }
        }
        Some(agreed)
    }

    /// The title and a sentence, if `found` is not as this run, which has returned.
    pub(super) fn difference(
        &self,
        found: &Observation,
        function: &Interface,
    ) -> Option<(&'static str, String)> {
        match found.ending {
            Ending::Fault => {
                return Some((
                    CRASH,
                    "It should return, and dies of a signal.\n".to_owned(),
                ));
            }
            Ending::Timeout => return Some((HANG, "It should return, and does not.\n".to_owned())),
            Ending::Return | Ending::Untold => {}
        }
        if self.calls != found.calls {
            return Some((
                RESULT,
                format!(
                    "It should call {:?}, and calls {:?}.\n",
                    self.calls, found.calls
                ),
            ));
        }
        let shown = |value: Option<u128>| {
            value.map_or("as it was".to_owned(), |value| format!("{value:#x}"))
        };
        self.values
            .keys()
            .chain(found.values.keys())
            .find_map(|place| {
                let (right, wrong) = (
                    self.values
                        .get(place)
                        .map_or(Some(None), |value| value.map(Some))?,
                    found.values.get(place).copied().flatten(),
                );
                let is_kept = matches!(place, Place::Kept(_) | Place::StackPointer);
                let is_excused = match right.zip(wrong) {
                    // A register that changes without the pass is not one that is preserved.
                    Some((right, _)) if is_kept => right != 0,
                    Some((right, wrong)) => function.has_floats && are_alike(right, wrong, 128),
                    None => false,
                };
                (right != wrong && !is_excused).then(|| {
                    (
                        if is_kept { REGISTER } else { RESULT },
                        format!(
                            "{place} should be {}, and is {}.\n",
                            shown(right),
                            shown(wrong)
                        ),
                    )
                })
            })
    }
}
