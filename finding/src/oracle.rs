//! The names of the properties that mirfuzz checks.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

/// The property that a failure breaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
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
    /// An object can be written, and is what the printed assembly assembles to.
    Emission,
    /// A pass makes the same code under both pass managers.
    PassManager,
}

impl Oracle {
    pub const ALL: &[Oracle] = Oracle::VARIANTS;

    pub fn name(self) -> &'static str {
        self.into()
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
