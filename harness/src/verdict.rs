//! What a caller is told of one unit.

use mirfuzz_finding::Failure;
use mirfuzz_oracle::Judgement;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// The input fails the validity gate.
    Invalid(String),
    /// The oracle has nothing to say, as when LLVM runs out of registers.
    Skipped(String),
    Failed(Box<Failure>),
}

impl Verdict {
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Verdict::Failed(failure) => Some(failure),
            _ => None,
        }
    }
}

impl From<Judgement> for Verdict {
    fn from(judgement: Judgement) -> Verdict {
        match judgement {
            Judgement::Passed => Verdict::Passed,
            Judgement::Invalid(reason) => Verdict::Invalid(reason),
            Judgement::Skipped(reason) => Verdict::Skipped(reason),
            Judgement::Unjudged | Judgement::Blocked(..) => {
                Verdict::Skipped(judgement.excuse().unwrap_or_default())
            }
            Judgement::Suspect(suspicion) => Verdict::Failed(Box::new(suspicion.blaming(None))),
            Judgement::Failed(failure) => Verdict::Failed(failure),
        }
    }
}
