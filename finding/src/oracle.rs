//! The names of the properties that mirfuzz checks.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The property that a failure breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Oracle {
    /// Passes keep valid code valid, and neither crash nor hang.
    Verifier,
    /// Printed MIR reads back and prints the same.
    Roundtrip,
    /// Stopping, printing and resuming gives the same code as running straight through.
    Split,
    /// Debug instructions do not change the code.
    Debug,
    /// The same input gives the same output.
    Determinism,
    /// Two LLVM builds fail on the same inputs.
    Version,
    /// LLVM's verifier and ours agree.
    Native,
    /// Register allocation preserves the values that instructions read.
    ValueFlow,
    /// Optimised code computes what unoptimised code does.
    Execution,
    /// mirfuzz itself does not panic.
    Panic,
}

impl Oracle {
    pub const ALL: &[Oracle] = &[
        Oracle::Verifier,
        Oracle::Roundtrip,
        Oracle::Split,
        Oracle::Debug,
        Oracle::Determinism,
        Oracle::Version,
        Oracle::Native,
        Oracle::ValueFlow,
        Oracle::Execution,
        Oracle::Panic,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Oracle::Verifier => "verifier",
            Oracle::Roundtrip => "roundtrip",
            Oracle::Split => "split",
            Oracle::Debug => "debug",
            Oracle::Determinism => "determinism",
            Oracle::Version => "version",
            Oracle::Native => "native",
            Oracle::ValueFlow => "value-flow",
            Oracle::Execution => "execution",
            Oracle::Panic => "panic",
        }
    }
}

impl fmt::Display for Oracle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("unknown oracle `{0}`")]
pub struct UnknownOracle(String);

impl FromStr for Oracle {
    type Err = UnknownOracle;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let known = Oracle::ALL.iter().find(|oracle| oracle.name() == name);
        known.copied().ok_or_else(|| UnknownOracle(name.to_owned()))
    }
}
