//! The LLVM under test, with what is needed to judge it.

use std::time::Duration;

use mirfuzz_finding::{Failure, Oracle, Report};
use mirfuzz_llvm::Llvm;

use crate::oracle::definition;
use crate::study::Studies;
use crate::{Batch, Error};

#[derive(Debug)]
pub struct Harness {
    pub llvm: Llvm,
    /// The other LLVM of the `version` oracle.
    pub against: Option<Llvm>,
    /// The CPU time after which a small function counts as a hang.
    pub time_limit: Duration,
    pub(crate) studies: Studies,
}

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
    /// For an oracle that needs a run to succeed before it can compare anything.
    pub(crate) fn of_prerequisite(report: &Report) -> Verdict {
        match report {
            Report::Invalid(reason) => Verdict::Invalid(reason.clone()),
            Report::Refused(reason) => Verdict::Skipped(reason.clone()),
            Report::Failed(failure) => {
                Verdict::Skipped(format!("llc fails ({})", failure.signature))
            }
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Verdict::Failed(failure) => Some(failure),
            _ => None,
        }
    }
}

impl Harness {
    pub const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(10);

    pub fn new(llvm: Llvm) -> Harness {
        Harness {
            llvm,
            against: None,
            time_limit: Self::DEFAULT_TIME_LIMIT,
            studies: Studies::default(),
        }
    }

    /// Makes `batch` what `oracle` needs, such as a function with debug instructions, or a command
    /// that stops and prints. Checks and reproducers start from the result.
    pub fn prepare(&self, oracle: Oracle, batch: Batch) -> Result<Batch, Error> {
        (definition(oracle)?.prepare)(self, batch)
    }

    /// One verdict for each unit. A unit that fails has passed the validity gate, but has not been
    /// run alone unless it is the only one.
    pub fn check(&self, oracle: Oracle, batch: &Batch) -> Result<Vec<Verdict>, Error> {
        let mut verdicts = (definition(oracle)?.judge)(self, batch)?;
        self.gate_failures(&self.llvm, batch, &mut verdicts)?;
        Ok(verdicts)
    }

    /// The verdict on a batch of one unit.
    pub fn check_one(&self, oracle: Oracle, batch: &Batch) -> Result<Verdict, Error> {
        Ok(self.check(oracle, batch)?.pop().unwrap_or(Verdict::Passed))
    }

    /// Runs a unit that failed in a batch by itself, in a fresh `llc`. Returns its file and how
    /// that fails, if it does.
    pub fn confirm(
        &self,
        oracle: Oracle,
        batch: &Batch,
        index: usize,
    ) -> Result<Option<(Batch, Failure)>, Error> {
        let file = (definition(oracle)?.witness)(self, batch, index)?;
        Ok(match self.check_one(oracle, &file)? {
            Verdict::Failed(failure) => Some((file, *failure)),
            _ => None,
        })
    }

    /// Adds to the failure of a one-unit batch what is too slow to gather for every crash: a
    /// symbolized stack trace, and the code before and after the pass.
    pub fn explain(&self, batch: &Batch, failure: &mut Failure) -> Result<(), Error> {
        (definition(failure.signature.oracle)?.explain)(self, batch, failure)
    }
}
