//! What a run has shown of a function, and where that is not what it must be.

use mirfuzz_ir::Int;
use mirfuzz_ir::eval::{Input, Lane};
use mirfuzz_llvm::process::Ending;

use crate::Subject;
use crate::machines::VectorLength;
use crate::plan::{Plan, Role};
use crate::subject::Suite;

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It refines the reference on every input. The values of the opaque lanes come with that.
    Right(Vec<Observation>),
    Wrong(Box<Mismatch>),
    /// `llc` fails on it, or refuses it.
    Uncompiled,
    NotRun(String),
}

/// One lane of what a trial must give, by its indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Spot {
    pub(crate) suite: usize,
    pub(crate) plan: usize,
    /// One past the last stands for the registers.
    pub(crate) check: usize,
    pub(crate) lane: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    pub(crate) spot: Spot,
    pub(crate) value: Int,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    Result,
    Memory,
    Calls,
    Register,
    Crash,
    Hang,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Mismatch {
    pub symptom: Symptom,
    pub(crate) spot: Spot,
    /// What the lane should be and what it is, or else how the program ended.
    pub(crate) values: Result<(Lane, Int), Ending>,
    /// What the program was linked with.
    pub(crate) link: Vec<String>,
}

impl Verdict {
    /// The first opaque lane of `subject` that is not what it is in `expected`, if both are right
    /// as far as the reference knows.
    pub fn difference(&self, expected: &Verdict, subject: &Subject) -> Option<Mismatch> {
        let (Verdict::Right(own), Verdict::Right(expected)) = (self, expected) else {
            return None;
        };
        let (own, expected) = own
            .iter()
            .zip(expected)
            .find(|(own, expected)| own != expected)?;
        let symptom = subject.plan(own.spot).checks[own.spot.check].0.symptom();
        Some(Mismatch {
            symptom,
            spot: own.spot,
            values: Ok((expected.value.clone().into(), own.value.clone())),
            link: Vec::new(),
        })
    }
}

impl Role {
    pub(crate) fn symptom(&self) -> Symptom {
        match self {
            Role::Result(..) => Symptom::Result,
            Role::Memory => Symptom::Memory,
            Role::CallCount | Role::Callee(_) | Role::Argument { .. } => Symptom::Calls,
            Role::Registers => Symptom::Register,
        }
    }
}

impl Subject {
    pub(crate) fn plan(&self, spot: Spot) -> &Plan {
        &self.suites[spot.suite].plans[spot.plan]
    }

    /// The input on which it fails, and the vector length that it does with.
    pub fn failing(&self, mismatch: &Mismatch) -> (&Input, Option<VectorLength>) {
        (
            &self.plan(mismatch.spot).trial.input,
            self.suites[mismatch.spot.suite].length,
        )
    }

    /// With that input alone.
    #[must_use]
    pub fn narrowed(&self, mismatch: &Mismatch) -> Subject {
        let mut narrowed = self.clone();
        narrowed.suites = vec![Suite {
            length: self.failing(mismatch).1,
            plans: [self.plan(mismatch.spot).clone()].into(),
        }];
        narrowed
    }
}

impl Mismatch {
    /// Whether the program has picolibc, which unlike glibc has been seen to be wrong: its `truncf`
    /// changes large numbers.
    pub fn may_be_of_library(&self) -> bool {
        self.link.iter().any(|option| option.contains("picolibc"))
    }

    /// Whether its expected value is that of another compilation.
    pub fn is_of_opaque_value(&self, subject: &Subject) -> bool {
        let check = subject
            .plan(self.spot)
            .checks
            .get(self.spot.check)
            .filter(|_| self.values.is_ok());
        check.is_some_and(|(_, datum)| datum.lanes[self.spot.lane] == Lane::Opaque)
    }

    /// Whether a [narrowed](Subject::narrowed) subject has another opaque value there than is expected.
    pub fn is_in(&self, verdict: &Verdict) -> bool {
        let (Verdict::Right(observations), Ok((Lane::Bits(expected), _))) = (verdict, &self.values)
        else {
            return false;
        };
        let is_there = |one: &&Observation| {
            (one.spot.check, one.spot.lane) == (self.spot.check, self.spot.lane)
        };
        observations
            .iter()
            .find(is_there)
            .is_some_and(|one| one.value != *expected)
    }
}
