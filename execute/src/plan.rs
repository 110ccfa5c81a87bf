//! One trial as what is written to memory before the call, and what must be there after it.

use std::collections::BTreeSet;
use std::fmt;

use mirfuzz_ir::eval::{Lane, Object, Place, Program, Trial};
use mirfuzz_ir::{Function, Int, Layout, Type};

use crate::Platform;
use crate::caller::{Part, Slots, at};

/// At least so many bytes on either side of those that are accessed must stay as they are.
const MARGIN: i64 = 32;
const STATE_SLOT: u64 = 8;

/// A value in memory.
#[derive(Clone, Debug)]
pub(crate) struct Datum {
    pub(crate) place: Place,
    /// A scalar or a vector of whole bytes, or an array of bytes.
    pub(crate) ty: Type,
    pub(crate) lanes: Vec<Lane>,
}

/// What an expected value is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Role {
    /// With its own type, and the first of its lanes among those of the result.
    Result(Type, usize),
    Memory,
    CallCount,
    /// Of the call with this index.
    Callee(usize),
    Argument {
        call: usize,
        argument: usize,
        ty: Type,
    },
    /// The stack pointer and the callee-saved registers.
    Registers,
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) trial: Trial,
    pub(crate) writes: Vec<Datum>,
    pub(crate) checks: Vec<(Role, Datum)>,
}

pub(crate) fn absolute(address: u64) -> Place {
    Place {
        object: Object::Arena,
        offset: address as i64,
    }
}

/// A byte that looks random, and follows from where it is.
pub(crate) fn garbage(offset: i64) -> u8 {
    ((offset as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as u8 | 0x11
}

fn word(address: u64, value: u64) -> Datum {
    Datum {
        place: absolute(address),
        ty: Type::Int(32),
        lanes: vec![Int::new(32, value).into()],
    }
}

fn bytes(place: Place, lanes: Vec<Lane>) -> Datum {
    Datum {
        place,
        ty: Type::Array(lanes.len() as u64, Type::Int(8).into()),
        lanes,
    }
}

/// The number by which the log knows a callee.
pub(crate) fn number(program: &Program<'_>, callee: Object) -> usize {
    match callee {
        Object::Callback(index) => program.module.items.len() + index,
        Object::Global(index) => index,
        Object::Arena | Object::Stack(_) => usize::MAX,
    }
}

impl Part {
    fn datum(
        &self,
        layout: &Layout,
        base: u64,
        lanes: &[Lane],
        widen: impl Fn(&Lane, u32, u32) -> Lane,
    ) -> Datum {
        let (own, wide) = (layout.width(&self.ty), layout.width(&self.wide));
        let lanes = lanes[self.lanes.clone()].iter().map(|lane| {
            if own == wide {
                lane.clone()
            } else {
                widen(lane, own, wide)
            }
        });
        Datum {
            place: absolute(base + self.offset),
            ty: self.wide.clone(),
            lanes: lanes.collect(),
        }
    }

    fn given(&self, layout: &Layout, base: u64, lanes: &[Lane]) -> Datum {
        self.datum(layout, base, lanes, |lane, own, wide| {
            let above = Int::from_le_bytes(
                wide,
                &Vec::from_iter(
                    (0..i64::from(wide / 8)).map(|index| garbage(index + self.offset as i64)),
                ),
            );
            lane.known().map_or(lane.clone(), |bits| {
                (&bits.resized(wide, false) | &above.shl(own)).into()
            })
        })
    }

    fn expected(&self, layout: &Layout, base: u64, lanes: &[Lane]) -> Datum {
        self.datum(layout, base, lanes, |lane, own, wide| {
            lane.rearranged(own, |bits| bits.resized(wide, self.is_signed))
        })
    }
}

impl Plan {
    pub(crate) fn new(program: &Program<'_>, trial: Trial) -> Plan {
        let (layout, function) = (&program.semantics.layout, program.function);
        let (mut writes, mut checks) = (Vec::new(), Vec::new());
        let mut slots = Slots::new(layout);
        for (parameter, lanes) in function.parameters.iter().zip(&trial.input.arguments) {
            let parts = slots.take(&parameter.ty, &parameter.attributes);
            writes.extend(
                parts
                    .iter()
                    .map(|part| part.given(layout, at::ARGUMENTS, lanes)),
            );
        }

        let (mut logged, mut answers) = (0, Slots::new(layout));
        for (call, ((object, arguments), answer)) in
            trial.outcome.calls().zip(&trial.input.answers).enumerate()
        {
            let Some(callee) = program.callee(object) else {
                continue;
            };
            let (entry, mut slots) = (at::LOG + logged, Slots::of_log(layout));
            checks.push((
                Role::Callee(call),
                word(entry, number(program, object) as u64),
            ));
            for (argument, (parameter, lanes)) in
                callee.parameters.iter().zip(arguments).enumerate()
            {
                let check = |part: Part| {
                    (
                        Role::Argument {
                            call,
                            argument,
                            ty: part.ty.clone(),
                        },
                        part.expected(layout, entry, lanes),
                    )
                };
                checks.extend(slots.take_recorded(parameter).into_iter().map(check));
            }
            logged += slots.end;
            let parts = answers.take(&callee.result, &callee.prefix);
            writes.extend(
                parts
                    .iter()
                    .map(|part| part.given(layout, at::ANSWERS, answer)),
            );
        }
        let is_stub = |callee: &Function| !callee.is_definition() && !callee.is_intrinsic();
        if program
            .module
            .functions()
            .chain(&program.callbacks)
            .any(is_stub)
        {
            writes.extend([word(at::LOGGED, 0), word(at::ANSWERED, 0)]);
            // First, since the entries after a call that is missing would only confuse.
            checks.insert(0, (Role::CallCount, word(at::LOGGED, logged)));
        }

        for part in Slots::new(layout).take(&function.result, &function.prefix) {
            checks.push((
                Role::Result(part.ty.clone(), part.lanes.start),
                part.expected(layout, at::RESULT, &trial.outcome.result),
            ));
        }
        for (start, length) in windows(program, &trial) {
            let places = (0..length).map(|index| start.plus(index));
            let initial = |place: Place| {
                trial
                    .input
                    .memory
                    .get(&place)
                    .cloned()
                    .unwrap_or_else(|| Int::new(8, garbage(place.offset)).into())
            };
            let last = |place: Place| {
                trial
                    .outcome
                    .writes
                    .get(&place)
                    .cloned()
                    .unwrap_or_else(|| initial(place))
            };
            writes.push(bytes(start, places.clone().map(initial).collect()));
            checks.push((Role::Memory, bytes(start, places.map(last).collect())));
        }
        Plan {
            trial,
            writes,
            checks,
        }
    }

    /// What every plan of a platform writes and checks besides.
    pub(crate) fn registers(platform: &Platform) -> Datum {
        let (start, slots) = (
            at::STATE + STATE_SLOT,
            1 + platform.callee_saved().count() as i64,
        );
        let lanes = (0..slots * STATE_SLOT as i64).map(|index| Int::new(8, garbage(index)).into());
        bytes(absolute(start), lanes.collect())
    }

    /// The register that holds this byte of [`Plan::registers`].
    pub(crate) fn register(platform: &Platform, byte: usize) -> impl fmt::Display {
        ["the stack pointer"]
            .into_iter()
            .chain(platform.callee_saved())
            .nth(byte / STATE_SLOT as usize)
            .unwrap_or_default()
    }

    /// About as many bytes as it takes in a script, or in the output.
    pub(crate) fn size(&self, layout: &Layout) -> u64 {
        let data = self
            .writes
            .iter()
            .chain(self.checks.iter().map(|(_, datum)| datum));
        data.map(|datum| layout.store_size(&datum.ty) + 16).sum()
    }
}

/// The start and the length of each stretch of memory around the bytes that are read or written.
fn windows(program: &Program<'_>, trial: &Trial) -> Vec<(Place, i64)> {
    let mut windows: Vec<(Place, i64)> = Vec::new();
    for place in BTreeSet::from_iter(trial.input.memory.keys().chain(trial.outcome.writes.keys())) {
        let extent = program.extent(place.object);
        let (start, end) = (
            ((place.offset - MARGIN) & -8).max(extent.start),
            ((place.offset + 8 + MARGIN) & -8).min(extent.end),
        );
        match windows.last_mut() {
            Some((first, length))
                if first.object == place.object && start <= first.offset + *length =>
            {
                *length = end - first.offset
            }
            _ => windows.push((
                Place {
                    offset: start,
                    ..*place
                },
                end - start,
            )),
        }
    }
    windows
}
