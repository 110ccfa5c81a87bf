//! Counts of cases.

use serde::{Deserialize, Serialize};

/// What came of the cases of one batch, or of many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub cases: u64,
    /// Those that failed the validity gate.
    pub rejected: u64,
    /// Those on which the oracle had nothing to say.
    pub skipped: u64,
    pub crashes: u64,
}

impl Tally {
    /// The cases that passed or failed.
    pub fn judged(self) -> u64 {
        self.cases.saturating_sub(self.rejected + self.skipped)
    }

    /// As a store keeps it.
    #[cfg(feature = "store")]
    pub fn with_findings(self, findings: usize) -> mirfuzz_service::TargetStatistics {
        mirfuzz_service::TargetStatistics {
            cases: self.cases,
            rejected: self.rejected,
            crashes: self.crashes,
            judged: Some(self.judged()),
            findings: Some(findings as u64),
        }
    }

    pub(crate) fn of_skipped(cases: usize) -> Tally {
        Tally {
            cases: cases as u64,
            skipped: cases as u64,
            ..Tally::default()
        }
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.cases += other.cases;
        self.rejected += other.rejected;
        self.skipped += other.skipped;
        self.crashes += other.crashes;
    }
}
