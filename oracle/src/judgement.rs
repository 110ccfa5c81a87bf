//! What an oracle says of one unit.

use mirfuzz_finding::{Comparison, Failure, Oracle, Report, Signature};

use crate::{Batch, code};

/// Stands in a signature for the pass, where tracing found none.
const NO_PASS: &str = "llc";
/// After the reason that a module does not load, before the name of a function and a parenthesis.
pub(crate) const IN_FUNCTION: &str = " (in @";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    Passed,
    /// The input fails the validity gate.
    Invalid(String),
    /// The oracle has nothing to say, as when LLVM runs out of registers.
    Skipped(String),
    /// `llc` fails on this file, which the oracle needs first. That is for the `verifier` oracle to confirm.
    Blocked(Box<Failure>, Box<Batch>),
    /// So many others in its batch failed that it was not looked at.
    Unjudged,
    /// It fails, and finding the pass at fault takes runs of its own: see [`crate::Property::blame`].
    Suspect(Box<Suspicion>),
    Failed(Box<Failure>),
}

/// A failure that is not yet blamed on a pass, and so has no signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suspicion {
    pub oracle: Oracle,
    pub title: String,
    pub log: String,
    pub instruction: Option<String>,
    pub comparison: Option<Comparison>,
    /// Those of a file that fail, where that is known.
    pub functions: Vec<String>,
}

impl Suspicion {
    pub fn new(oracle: Oracle, title: &str, log: String) -> Suspicion {
        Suspicion {
            oracle,
            title: Signature::new(oracle, "", title).title,
            log,
            instruction: None,
            comparison: None,
            functions: Vec::new(),
        }
    }

    /// Of a failure whose log does not name the pass at fault.
    pub fn of_failure(failure: Failure) -> Suspicion {
        Suspicion {
            oracle: failure.signature.oracle,
            title: failure.signature.title,
            log: failure.log,
            instruction: failure.instruction,
            comparison: failure.comparison,
            functions: Vec::new(),
        }
    }

    /// Of two outputs that should be the same.
    pub fn of_difference(oracle: Oracle, title: &str, comparison: Comparison) -> Suspicion {
        let Comparison { left, right } = &comparison;
        let (one, other) = code::first_difference(&left.text, &right.text).unwrap_or_default();
        let log = format!(
            "{title}\nThe first line that differs:\n  {}: {one}\n  {}: {other}\n",
            left.label, right.label
        );
        Suspicion {
            comparison: Some(comparison),
            ..Suspicion::new(oracle, title, log)
        }
    }

    pub fn blaming(self, pass: Option<&str>) -> Failure {
        Failure {
            signature: Signature {
                oracle: self.oracle,
                pass: pass.unwrap_or(NO_PASS).to_owned(),
                title: self.title,
            },
            log: self.log,
            instruction: self.instruction,
            comparison: self.comparison,
        }
    }
}

impl From<Suspicion> for Judgement {
    fn from(suspicion: Suspicion) -> Judgement {
        Judgement::Suspect(Box::new(suspicion))
    }
}

impl From<Failure> for Judgement {
    fn from(failure: Failure) -> Judgement {
        Judgement::Failed(Box::new(failure))
    }
}

impl Judgement {
    /// A failure that `llc` reported, as a failure of the property `oracle`.
    pub fn recast(mut failure: Box<Failure>, oracle: Oracle, circumstance: &str) -> Judgement {
        failure.signature.oracle = oracle;
        failure.signature.title = format!("{circumstance}: {}", failure.signature.title);
        Judgement::Failed(failure)
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Judgement::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    /// Why it is neither a pass nor a failure.
    pub fn excuse(&self) -> Option<String> {
        match self {
            Judgement::Passed | Judgement::Suspect(_) | Judgement::Failed(_) => None,
            Judgement::Invalid(reason) | Judgement::Skipped(reason) => Some(reason.clone()),
            Judgement::Blocked(failure, _) => Some(format!("llc fails ({})", failure.signature)),
            Judgement::Unjudged => Some("too many others in its batch fail".to_owned()),
        }
    }

    /// The function that keeps an oracle from judging a file.
    pub fn obstacle(&self) -> Option<&str> {
        match self {
            Judgement::Blocked(failure, _) => Report::function(&failure.log),
            Judgement::Invalid(reason) | Judgement::Skipped(reason) => {
                reason.rsplit_once(IN_FUNCTION)?.1.split(')').next()
            }
            _ => None,
        }
    }

    /// Whether it is a failure, blamed or not.
    pub fn is_bad(&self) -> bool {
        matches!(self, Judgement::Suspect(_) | Judgement::Failed(_))
    }

    /// Whether it has `signature`, or would have if that pass were blamed.
    pub fn may_be(&self, signature: &Signature) -> bool {
        match self {
            // The title of wrong code depends on where the fault is.
            Judgement::Suspect(suspicion) if suspicion.oracle == Oracle::Execution => true,
            Judgement::Suspect(suspicion) => suspicion.title == signature.title,
            Judgement::Failed(failure) => failure.signature == *signature,
            _ => false,
        }
    }
}

/// Why a run gave no output.
#[derive(Clone, Debug)]
pub enum Halt {
    /// The input or the command is wrong, and no pass ran.
    Invalid(String),
    /// A pass gave up in an orderly way.
    Refused(String),
    /// With the unit as a file, under the command that failed.
    Failed(Box<Failure>, Box<Batch>),
    /// So many others in its batch have failed.
    Unjudged,
}

impl Halt {
    /// For an oracle that needs the run to succeed before it can compare anything.
    pub fn as_prerequisite(&self) -> Judgement {
        match self {
            Halt::Unjudged => Judgement::Unjudged,
            Halt::Invalid(reason) => Judgement::Invalid(reason.clone()),
            Halt::Refused(reason) => Judgement::Skipped(reason.clone()),
            Halt::Failed(failure, file) => Judgement::Blocked(failure.clone(), file.clone()),
        }
    }

    /// As [`Halt::as_prerequisite`], for a run on what LLVM itself printed. If that does not load,
    /// the input was valid all the same, and the `roundtrip` oracle has a finding.
    pub fn as_resumption(&self) -> Judgement {
        match self.as_prerequisite() {
            Judgement::Invalid(reason) => {
                Judgement::Skipped(format!("LLVM cannot read its own MIR: {reason}"))
            }
            judgement => judgement,
        }
    }
}
