//! How two runs of a function differ, in words.

use mirfuzz_generator::Program;
use mirfuzz_llvm::process::Ending;

use super::driver::{Behaviour, SLOT_BYTES};
use super::machines::Machine;

const WORD_BYTES: usize = size_of::<u32>();
const WORDS_IN_LINE: usize = 8;
/// The most places whose two values a report shows.
const MOST_SHOWN: usize = 6;

const HANGS: &str = "the optimised code does not return";
const CRASHES: &str = "the optimised code crashes";

/// Whether the optimised code of a difference with this title leaves nothing to compare.
pub(super) fn is_death(title: &str) -> bool {
    [HANGS, CRASHES].contains(&title)
}

pub(super) struct Difference {
    pub(super) title: &'static str,
    pub(super) account: String,
}

/// Whether the function returned, with the stack pointer and the callee-saved registers intact.
pub(super) fn keeps_convention(behaviour: &Behaviour, machine: &Machine) -> bool {
    let Behaviour::Returns { before, after } = behaviour else {
        return false;
    };
    let mut states = before
        .chunks(machine.state_bytes())
        .zip(after.chunks(machine.state_bytes()));
    states.all(|(before, after)| {
        before[SLOT_BYTES..machine.memory_offset()] == after[SLOT_BYTES..machine.memory_offset()]
    })
}

/// `minimal` keeps the convention.
pub(super) fn between(
    minimal: &Behaviour,
    optimised: &Behaviour,
    machine: &Machine,
) -> Option<Difference> {
    let (inputs, expected, found) = match (minimal, optimised) {
        (Behaviour::Returns { before, after }, Behaviour::Returns { after: found, .. }) => {
            (before, after, found)
        }
        (_, Behaviour::Dies(ending)) => {
            return Some(Difference {
                title: match ending {
                    Ending::TimedOut => HANGS,
                    _ => CRASHES,
                },
                account: format!(
                    "It ends with {ending}. The minimal code returns on all inputs.\n"
                ),
            });
        }
        _ => return None,
    };
    let [inputs, expected, found] =
        [inputs, expected, found].map(|states| states.chunks(machine.state_bytes()));
    let (input, (expected, found)) = inputs
        .zip(expected.zip(found))
        .find(|(_, (one, other))| one != other)?;

    let word = |state: &[u8], offset: usize| {
        let mut bytes = state[offset..offset + WORD_BYTES].to_vec();
        if !machine.is_big_endian {
            bytes.reverse();
        }
        String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")))
    };
    let offsets = (0..machine.state_bytes()).step_by(WORD_BYTES);
    let offsets = Vec::from_iter(offsets.filter(|&at| word(expected, at) != word(found, at)));
    let mut account = format!(
        "With the argument 0x{} and these words in memory:\n",
        word(input, 0)
    );
    let memory = (machine.memory_offset()..machine.memory_offset() + Program::INPUT_BYTES)
        .step_by(WORD_BYTES);
    for line in Vec::from_iter(memory.map(|at| word(input, at))).chunks(WORDS_IN_LINE) {
        account += &format!("  {}\n", line.join(" "));
    }
    for &at in offsets.iter().take(MOST_SHOWN) {
        let (place, one, other) = (place(at, machine), word(expected, at), word(found, at));
        account += &format!("{place}: 0x{one} when minimal, 0x{other} when optimised\n");
    }
    let computes = offsets
        .iter()
        .any(|at| !(SLOT_BYTES..machine.memory_offset()).contains(at));
    let title = match computes {
        true => "the optimised code computes another result",
        false => "the optimised code does not preserve a register",
    };
    Some(Difference { title, account })
}

fn place(offset: usize, machine: &Machine) -> String {
    let registers = machine.callee_saved.split(' ');
    let mut slots = ["the result", "the stack pointer, plus a constant"]
        .into_iter()
        .chain(registers);
    match slots.nth(offset / SLOT_BYTES) {
        Some(slot) if offset.is_multiple_of(SLOT_BYTES) => slot.to_owned(),
        Some(slot) => format!("the second word of {slot}"),
        None => format!(
            "memory at byte {}",
            offset as isize - machine.memory_offset() as isize
        ),
    }
}
