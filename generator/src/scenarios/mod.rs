//! The scenarios. Each is one file, which says what it aims at, and one row here.

mod control_flow;
mod frames;
mod generic;
mod loops;
mod low_overhead_loops;
mod pressure;
mod runtime;
mod sgpr_spills;
mod subregs;

use std::fmt;

use crate::feature::Feature::{self, *};
use crate::{Stop, Target};

const TABLE: &[Definition] = &[
    subregs::DEFINITION,
    pressure::DEFINITION,
    frames::DEFINITION,
    control_flow::DEFINITION,
    low_overhead_loops::DEFINITION,
    sgpr_spills::DEFINITION,
    generic::DEFINITION,
    runtime::DEFINITION,
    loops::DEFINITION,
];

/// Features, each with how often a step is one.
type Mix = &'static [(Feature, u32)];

pub(crate) struct Definition {
    name: &'static str,
    /// The only target that it is for, with its relatives.
    target: Option<&'static str>,
    /// How often it is drawn.
    pub(crate) weight: u32,
    pub(crate) generic: bool,
    pub(crate) essential: Mix,
    /// Each of these is on or off as a whole.
    pub(crate) optional: &'static [Mix],
    /// From how many of the latest fitting values an operand is picked.
    pub(crate) reach: usize,
    /// How often a value that has been used is used once more, as late as can be.
    pub(crate) longevity: f64,
    /// How often registers are made scarce with `-stress-regalloc`.
    pub(crate) stress: f64,
    pub(crate) least_size: usize,
    pub(crate) stops: &'static [Stop],
}

const USUAL: Definition = Definition {
    name: "",
    target: None,
    weight: 2,
    generic: false,
    essential: &[],
    optional: &[],
    reach: 6,
    longevity: 0.05,
    stress: 0.2,
    least_size: 0,
    stops: &[Stop::End],
};

const SCALARS: Mix = &[(Integer, 6), (Constant, 2), (Uniform, 3)];
const FLOATS: Mix = &[(Float, 4)];
const VECTORS: Mix = &[(Vector, 8)];
const MEMORY: Mix = &[(Memory, 5)];
const SELECTS: Mix = &[(Select, 3)];
const CALLS: Mix = &[(Call, 1)];
const ATOMICS: Mix = &[(Atomic, 1)];
const UNDEFS: Mix = &[(Undef, 1)];
const BRANCHES: Mix = &[(Branch, 3), (Join, 2), (Else, 1)];
const LOOPS: Mix = &[(LoopHeader, 2), (BackEdge, 2)];
const REGIONS: Mix = &[(Region, 2)];
const TUPLES: Mix = &[(Sequence, 3), (Insert, 3), (Extract, 3), (TupleMemory, 2)];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scenario(usize);

impl Scenario {
    pub fn all() -> Vec<Scenario> {
        (0..TABLE.len()).map(Scenario).collect()
    }

    pub fn named(name: &str) -> Option<Scenario> {
        TABLE
            .iter()
            .position(|definition| definition.name == name)
            .map(Scenario)
    }

    pub fn name(self) -> &'static str {
        self.definition().name
    }

    pub(crate) fn is_for(self, target: Target) -> bool {
        let (definition, recipe) = (self.definition(), target.recipe());
        definition.target.is_none_or(|only| only == recipe.family)
            && (recipe.is_tuned || !definition.generic)
    }

    pub(crate) fn suits_any_subtarget(self) -> bool {
        self.definition().target.is_none() && !self.definition().generic
    }

    pub(crate) fn definition(self) -> &'static Definition {
        &TABLE[self.0]
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
