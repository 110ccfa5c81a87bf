//! Whether one function can be a compilation of another, on one input.
//!
//! Both outcomes may be wider than what is really possible, so only values that are surely apart count.

use std::fmt;

use super::{Input, Lane, Object, Outcome};

#[derive(Debug)]
pub struct Conflict {
    /// Such as `The result`.
    pub place: String,
    /// The function that it is an argument of.
    pub callee: Option<Object>,
    pub expected: String,
    pub found: String,
}

impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Lane::Bits(bits) => write!(f, "{:#x}", bits.unsigned()),
            Lane::Loose(loose) => write!(
                f,
                "{:#x} with any bits in {:#x}",
                loose.0.unsigned(),
                loose.1.unsigned()
            ),
            Lane::Nan { .. } => f.write_str("a NaN"),
            Lane::Address(_) | Lane::AddressByte(..) => f.write_str("an address"),
            Lane::Poison | Lane::Opaque => f.write_str("anything"),
        }
    }
}

impl Lane {
    fn excludes(&self, other: &Lane) -> bool {
        match (self, other) {
            (lane, Lane::Bits(bits)) | (Lane::Bits(bits), lane) => !lane.admits(bits, &|_| None),
            (Lane::Loose(one), Lane::Loose(two)) => {
                !(&(&one.0 ^ &two.0) & &!&(&one.1 | &two.1)).is_zero()
            }
            _ => false,
        }
    }
}

fn conflict(
    place: impl FnOnce() -> String,
    callee: Option<Object>,
    expected: &[Lane],
    found: &[Lane],
) -> Option<Conflict> {
    let text = |lanes: &[Lane]| match Vec::from_iter(lanes.iter().map(Lane::to_string)).join(", ") {
        list if lanes.len() > 1 => format!("<{list}>"),
        only => only,
    };
    let are_apart = expected.len() == found.len()
        && expected
            .iter()
            .zip(found)
            .any(|(one, other)| one.excludes(other));
    are_apart.then(|| Conflict {
        place: place(),
        callee,
        expected: text(expected),
        found: text(found),
    })
}

impl Outcome {
    /// Where `found`, which has read `input`, is surely no refinement of this. The two modules must
    /// have their globals in the same places. A lowering may add calls, and then none is compared.
    pub fn conflict(&self, found: &Outcome, input: &Input) -> Option<Conflict> {
        let in_memory = |place| {
            let [expected, found] =
                [self, found].map(|outcome| outcome.writes.get(place).or(input.memory.get(place)));
            let name = || match place.object {
                Object::Arena => format!("The byte at {:#x}", place.offset),
                _ => format!("Byte {} of a variable", place.offset),
            };
            conflict(
                name,
                None,
                std::slice::from_ref(expected?),
                std::slice::from_ref(found?),
            )
        };
        let are_same_calls = self
            .calls()
            .map(|call| call.0)
            .eq(found.calls().map(|call| call.0));
        let mut calls = self.calls().zip(found.calls()).filter(|_| are_same_calls);
        conflict(
            || "The result".to_owned(),
            None,
            &self.result,
            &found.result,
        )
        .or_else(|| {
            self.writes
                .keys()
                .chain(found.writes.keys())
                .find_map(in_memory)
        })
        .or_else(|| {
            calls.find_map(|((callee, expected), (_, found))| {
                let mut arguments = expected.iter().zip(found);
                arguments.find_map(|(expected, found)| {
                    conflict(
                        || "An argument of a call".to_owned(),
                        Some(callee),
                        expected,
                        found,
                    )
                })
            })
        })
    }
}
