//! What a run has covered, and what it has not.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Tested {
    /// The blocks that differ from those of the other build.
    pub patch: Option<Blocks>,
    /// The blocks of the pass that was aimed at, by its name.
    pub passes: BTreeMap<String, Blocks>,
    pub targets: BTreeMap<String, Touched>,
}

/// Some basic blocks of LLVM.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Blocks {
    pub blocks: u64,
    pub reached: u64,
    /// The functions with blocks that were not reached, the one with the most first.
    pub missed: Vec<Missed>,
}

impl Blocks {
    /// Whether there are some, and none was reached.
    pub fn is_unreached(&self) -> bool {
        self.blocks > 0 && self.reached == 0
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Missed {
    /// Its name, or its address if the build has none.
    pub function: String,
    pub pass: Option<String>,
    pub blocks: u64,
    pub reached: u64,
    /// Where those that were not reached are, as `FILE:LINE`, if the build has debug information.
    pub lines: Vec<String>,
}

/// What the cases of one target have touched.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Touched {
    pub opcodes: Names,
    /// A pass is touched once it changes a function.
    pub passes: Names,
    /// The functions on which passes were watched.
    pub sampled: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Names {
    pub all: u64,
    pub touched: u64,
    /// Some of the others may be left out.
    pub untouched: Vec<String>,
}

impl Names {
    pub fn missing(&self) -> u64 {
        self.all.saturating_sub(self.touched)
    }

    /// The untouched ones that it does not name.
    pub fn left_out(&self) -> u64 {
        self.missing().saturating_sub(self.untouched.len() as u64)
    }
}

impl Tested {
    /// With no more names than a page can show. The counts stay.
    #[must_use]
    pub fn abridged(mut self) -> Tested {
        const MOST_OPCODES: usize = 25_000;
        const MOST_FUNCTIONS: usize = 500;
        const MOST_LINES: usize = 100;
        let for_each = MOST_OPCODES / self.targets.len().max(1);
        for touched in self.targets.values_mut() {
            touched.opcodes.untouched.truncate(for_each);
        }
        for blocks in self.patch.iter_mut().chain(self.passes.values_mut()) {
            blocks.missed.truncate(MOST_FUNCTIONS);
            for missed in &mut blocks.missed {
                missed.lines.truncate(MOST_LINES);
            }
        }
        self
    }
}
