//! The fuzz targets, and the oracles that each has.

use mirfuzz_finding::Oracle;
use mirfuzz_oracle::oracles;

use super::{Fuzzer, Settings, TextVerifier, check_syntax};
use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FuzzTarget {
    /// Our parser and printer, on raw bytes.
    Parse,
    /// Our verifier, on raw bytes.
    Verify,
    /// Generated functions through our parser, and under the `roundtrip` oracle.
    Roundtrip,
    /// Generated functions under the `verifier` oracle.
    Passes,
    /// Generated functions under each other oracle.
    Differential,
}

impl FuzzTarget {
    pub const ALL: [FuzzTarget; 5] = [
        FuzzTarget::Parse,
        FuzzTarget::Verify,
        FuzzTarget::Roundtrip,
        FuzzTarget::Passes,
        FuzzTarget::Differential,
    ];

    pub fn name(self) -> &'static str {
        match self {
            FuzzTarget::Parse => "parse",
            FuzzTarget::Verify => "verify",
            FuzzTarget::Roundtrip => "roundtrip",
            FuzzTarget::Passes => "passes",
            FuzzTarget::Differential => "differential",
        }
    }

    pub fn named(name: &str) -> Option<FuzzTarget> {
        Self::ALL.into_iter().find(|target| target.name() == name)
    }

    /// Whether its input is the text of a file, for our own code, and not a batch for LLVM.
    pub fn takes_text(self) -> bool {
        matches!(self, FuzzTarget::Parse | FuzzTarget::Verify)
    }

    /// Does to one input what the target does.
    pub fn replay(self, settings: Settings, bytes: &[u8]) -> Result<(), Error> {
        match self {
            FuzzTarget::Parse => check_syntax(bytes),
            FuzzTarget::Verify => TextVerifier::new(&settings)?.check(bytes),
            _ => drop(Fuzzer::new(self, settings)?.run(bytes)?),
        }
        Ok(())
    }

    pub(super) fn oracles(self) -> Vec<Oracle> {
        let home = |oracle| match oracle {
            Oracle::Verifier => FuzzTarget::Passes,
            Oracle::Roundtrip => FuzzTarget::Roundtrip,
            _ => FuzzTarget::Differential,
        };
        oracles().filter(|&oracle| home(oracle) == self).collect()
    }
}
