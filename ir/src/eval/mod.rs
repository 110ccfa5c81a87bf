//! What a function means, by LLVM's Language Reference.
//!
//! For one [`Input`], [`Program::run`] gives an [`Outcome`] that covers all that a correct
//! compilation may do: a lane of it is a set of values, which is everything for poison. Code is
//! wrong if what it does is outside that set ([`Lane::admits`]).
//!
//! That is sound as long as each operation gives a superset of what the Reference allows. So where
//! an operand is not known exactly, the result is widened, to poison if the operation can give
//! that, and the run [stops](Stop::Undefined) if the operation could have undefined behaviour.
//! Widening loses checks, and never makes a false alarm.

mod call;
mod conflict;
mod folding;
mod inputs;
pub mod integer;
mod intrinsics;
mod lane;
mod machine;
mod memory;
mod program;
pub mod real;
mod step;
mod straighten;

use std::collections::BTreeMap;

pub use conflict::Conflict;
pub use folding::{Folding, Opinion, constant};
pub use inputs::{Effort, Trial};
pub use intrinsics::{base_name, has_meaning, may_be_volatile};
pub use lane::{Lane, Lanes, Object, Place, Pointer};
pub use memory::{ARENA, encode};
pub use program::Program;

use crate::{Flags, Layout};

/// What the Reference leaves to the target, or to the options of the compiler.
#[derive(Clone, Debug, Default)]
pub struct Semantics {
    pub layout: Layout,
    /// Fast-math flags that hold of every operation.
    pub fast_math: Flags,
    /// Whether a subnormal operand or result may be taken for zero.
    pub flushes_subnormals: bool,
    /// Whether results may keep more precision than their type has, as on x87.
    pub has_excess_precision: bool,
    /// Whether moving a signaling NaN may change it, as on x87, or the target has the two kinds
    /// of NaN the other way round, as MIPS before release 6.
    pub confuses_nans: bool,
}

/// Why a run has no outcome.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The behaviour is undefined, or may be.
    #[error("undefined behaviour: {0}")]
    Undefined(&'static str),
    #[error("it runs too long, or needs too much memory")]
    TooLong,
    #[error("it does not return")]
    NoReturn,
    #[error("the reference does not know {0}")]
    Unsupported(String),
}

pub type Evaluated<T> = Result<T, Stop>;

fn unsupported<T>(what: impl std::fmt::Display) -> Evaluated<T> {
    Err(Stop::Unsupported(what.to_string()))
}

/// All that a run takes from outside. Each lane is known, or is an address.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    pub arguments: Vec<Lanes>,
    /// The bytes that are read before they are written.
    pub memory: BTreeMap<Place, Lane>,
    /// What each [`Event::Call`] returns, in order.
    pub answers: Vec<Lanes>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub result: Lanes,
    /// The last value of each byte that is written, apart from the stack.
    pub writes: BTreeMap<Place, Lane>,
    pub events: Vec<Event>,
}

/// What must happen, and in this order.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// Of a function with no body, which has no effect. The arguments are the named ones.
    Call {
        callee: Object,
        arguments: Vec<Lanes>,
    },
    /// One that is volatile or atomic.
    Access {
        reads: bool,
        writes: bool,
        bytes: u64,
    },
}

impl Outcome {
    /// The lanes of the result, the memory and the arguments of calls.
    pub fn lanes(&self) -> impl Iterator<Item = &Lane> {
        let arguments = self
            .calls()
            .flat_map(|(_, arguments)| arguments.iter().flatten());
        self.result
            .iter()
            .chain(self.writes.values())
            .chain(arguments)
    }

    pub fn calls(&self) -> impl Iterator<Item = (Object, &[Lanes])> {
        self.events.iter().filter_map(|event| match event {
            Event::Call { callee, arguments } => Some((*callee, &arguments[..])),
            Event::Access { .. } => None,
        })
    }

    /// Whether it has values, and any at all would do for each.
    pub fn is_vacuous(&self) -> bool {
        self.events.is_empty() && self.lanes().next().is_some() && self.lanes().all(Lane::is_free)
    }
}
