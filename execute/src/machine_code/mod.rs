//! Runs a machine function as two compilations left it, from the same state, and compares.
//!
//! A difference is a fault only if the function's meaning fixes what differs. Four things see to that.
//!
//! 1. The function promises nothing that a random input could break, and reads no undefined register:
//!    see [`make_definite`] and [`Interface::of`]. An undefined register may hold a stale value, which
//!    is the same in each run, so no test could tell it from a defined one.
//! 2. All else that the function does not control is garbage, which differs from run to run: the
//!    registers and the parts of them that are not live on entry, the contents and the place of the
//!    stack, and the addresses of code and constants.
//! 3. The reference side runs under many kinds of garbage. Only what agrees in all is compared, and
//!    nothing if they differ in which calls and stores they make. A run in which it does not return
//!    is dropped.
//! 4. A function is not judged if the bits of a NaN decide its result: see [`mirror()`].

mod abi;
mod addresses;
mod definite;
mod interface;
mod mirror;
mod observable;
mod observation;
mod obstacles;
mod phrases;
mod program;
mod trial;

pub use abi::Abi;
pub use definite::make_definite;
pub use interface::Interface;
pub use mirror::mirror;
pub use observable::{can_observe, make_observable};

use crate::{Compiler, Error, Platform};
use observation::{Ending, Observation};
use program::Program;
use trial::Trial;

/// Of each function. Many end early, on an address that no memory can have.
const INPUTS: u64 = 20;
const KINDS_OF_GARBAGE: u64 = 12;
/// So many of a function's runs that differ are looked into.
const MOST_SUSPECTS: usize = 6;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Likeness {
    Same,
    /// The title, and the input with its right and wrong result.
    Different(&'static str, String),
    Unknown(String),
}

/// `reference` and `tested` are object files that define `functions`.
pub fn compare(
    compiler: Compiler<'_>,
    platform: &Platform,
    functions: &[&Interface],
    reference: &[u8],
    tested: &[u8],
) -> Result<Vec<Likeness>, Error> {
    let link = |object, is_moved| Program::link(compiler, platform, functions, object, is_moved);
    let (before, after) = (link(reference, false)?, link(tested, false)?);
    let mut results = vec![Likeness::Same; functions.len()];
    let mut trials = Vec::new();
    for (index, function) in functions.iter().enumerate() {
        match before.lack(function).or_else(|| after.lack(function)) {
            Some(reason) => results[index] = Likeness::Unknown(reason),
            None => trials.extend((0..INPUTS).map(|input| Trial::new(index, function, input))),
        }
    }
    // A function that loops on one input mostly does so on others, and each costs its time limit.
    let (scouts, rest): (Vec<_>, Vec<_>) = trials.into_iter().partition(|trial| trial.input < 3);
    let mut runs = Vec::from_iter(scouts.iter().copied().zip(before.run(&scouts)?));
    let is_endless = |index| {
        runs.iter()
            .filter(|(trial, seen)| trial.index == index && seen.ending == Ending::Timeout)
            .count()
            > 1
    };
    let rest = Vec::from_iter(rest.into_iter().filter(|trial| !is_endless(trial.index)));
    runs.extend(rest.iter().copied().zip(before.run(&rest)?));
    for (trial, seen) in &runs {
        results[trial.index] = Likeness::Unknown(format!(
            "without the pass it returns on no input, but {}",
            seen.ending
        ));
    }
    runs.retain(|(_, seen)| seen.ending == Ending::Return);

    let returning = Vec::from_iter(runs.iter().map(|(trial, _)| *trial));
    let mut suspects: Vec<(Trial<'_>, &Observation)> = Vec::new();
    for trial in &returning {
        results[trial.index] =
            Likeness::Unknown("no run of it ends in a way that can be compared".to_owned());
    }
    for ((trial, expected), found) in runs.iter().zip(after.run(&returning)?) {
        if !found.tells(trial.function) {
            continue;
        } else if expected.difference(&found, trial.function).is_none() {
            results[trial.index] = Likeness::Same;
        } else if suspects
            .iter()
            .filter(|(other, _)| other.index == trial.index)
            .count()
            < MOST_SUSPECTS
        {
            suspects.push((*trial, expected));
        }
    }
    if suspects.is_empty() {
        return Ok(results);
    }
    let moved = link(reference, true)?;
    let again =
        Vec::from_iter(suspects.iter().flat_map(|(trial, _)| {
            (1..=KINDS_OF_GARBAGE).map(|garbage| Trial { garbage, ..*trial })
        }));
    let others = moved.run(&again)?;
    let settled = Vec::from_iter(
        suspects
            .iter()
            .zip(others.chunks(KINDS_OF_GARBAGE as usize))
            .filter_map(|((trial, first), others)| {
                Some((trial.patient(), Observation::agreed(first, others)?))
            }),
    );
    let found = after.run(&Vec::from_iter(settled.iter().map(|(trial, _)| *trial)))?;
    for ((trial, expected), found) in settled.iter().zip(found) {
        if matches!(results[trial.index], Likeness::Different(..)) || !found.tells(trial.function) {
            continue;
        }
        results[trial.index] = match expected.difference(&found, trial.function) {
            Some((title, what)) => Likeness::Different(title, trial.account() + &what),
            None => Likeness::Same,
        };
    }
    Ok(results)
}
