//! What the cases of each target have touched: opcodes, passes and selectors.

#[cfg(feature = "store")]
mod report;
mod sample;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub(crate) use sample::Sample;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Activity {
    targets: BTreeMap<String, OfTarget>,
    /// Those that have had a case in IR, by name.
    pub selectors: BTreeSet<String>,
    pub has_had_operations: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct OfTarget {
    opcodes: BTreeSet<String>,
    /// The sampled functions that each ran on, and those that it changed.
    passes: BTreeMap<String, (u64, u64)>,
    sampled: u64,
}

impl Activity {
    pub(crate) fn of(&mut self, target: &str) -> &mut OfTarget {
        self.targets.entry(target.to_owned()).or_default()
    }

    pub fn add(&mut self, other: Activity) {
        self.selectors.extend(other.selectors);
        self.has_had_operations |= other.has_had_operations;
        for (target, more) in other.targets {
            let own = self.of(&target);
            own.opcodes.extend(more.opcodes);
            own.count(more.sampled, more.passes);
        }
    }
}

impl OfTarget {
    pub(crate) fn touch<'a>(&mut self, opcodes: impl IntoIterator<Item = &'a str>) {
        for opcode in opcodes {
            if !self.opcodes.contains(opcode) {
                self.opcodes.insert(opcode.to_owned());
            }
        }
    }

    pub(crate) fn add_sample(&mut self, sample: &Sample) {
        self.touch(sample.opcodes.iter().map(String::as_str));
        self.count(sample.functions, sample.passes.clone());
    }

    fn count(&mut self, sampled: u64, passes: BTreeMap<String, (u64, u64)>) {
        self.sampled += sampled;
        for (pass, (runs, changes)) in passes {
            let known = self.passes.entry(pass).or_default();
            *known = (known.0 + runs, known.1 + changes);
        }
    }

    /// The passes that have changed a function.
    pub(crate) fn active_passes(&self) -> BTreeSet<String> {
        let active = self.passes.iter().filter(|(_, (_, changes))| *changes > 0);
        active.map(|(pass, _)| pass.clone()).collect()
    }
}
