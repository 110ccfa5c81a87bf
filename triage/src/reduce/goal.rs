//! The failure that a reduction holds on to, and the full test of whether a file still has it.

use std::time::Instant;

use mirfuzz_finding::{Failure, Signature};
use mirfuzz_oracle::{Batch, Context, Judgement, check, check_as_started, judge};

use crate::Error;
use crate::consequence::when_run;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Confirmation {
    /// A candidate that fails among others is taken to fail alone.
    Deferred,
    /// Each is confirmed.
    Immediate,
}

/// Why a reduction ends early.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The deadline has passed, or the watcher has had enough.
    Asked,
    /// A candidate that failed in a quick test does not in a full one.
    Misled,
    Error(Error),
}

impl<E: Into<Error>> From<E> for Stop {
    fn from(error: E) -> Self {
        Stop::Error(error.into())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Goal<'a> {
    pub(crate) cx: Context<'a>,
    pub(crate) signature: &'a Signature,
    pub(crate) deadline: Option<Instant>,
    pub(super) is_runaway: bool,
    /// Whether the back end lacks what fails. If not, no cut may lead to something that it lacks.
    pub(super) is_lacking: bool,
    /// Whether running the code shows a symbolic finding. If so, no cut may make the wrong value dead.
    pub(super) shows_when_run: bool,
    /// Whether a file must fail in a plain `llc`. Forks will do for blaming its pass.
    pub(super) is_final: bool,
}

/// A file that has passed the gate, and failed as the goal says by itself.
#[derive(Clone, Debug)]
pub(crate) struct Failing {
    pub(crate) file: Batch,
    pub(crate) failure: Failure,
}

impl<'a> Goal<'a> {
    pub(crate) fn new(
        cx: Context<'a>,
        failure: &'a Failure,
        deadline: Option<Instant>,
    ) -> Goal<'a> {
        Goal {
            cx,
            signature: &failure.signature,
            deadline,
            is_runaway: failure.is_runaway(),
            is_lacking: failure.log.contains(Failure::IS_LACKING),
            shows_when_run: false,
            is_final: false,
        }
    }

    /// Each step towards a hang waits for the time limit, so a quick test has less of that.
    pub(super) fn hasty(&self) -> Context<'a> {
        if self.is_runaway {
            self.cx.hasty()
        } else {
            self.cx
        }
    }

    pub(super) fn may_be(&self, judgement: &Judgement) -> bool {
        let log = match judgement {
            Judgement::Failed(failure) => &failure.log,
            Judgement::Suspect(suspicion) => &suspicion.log,
            _ => return false,
        };
        judgement.may_be(self.signature) && (self.is_lacking || !log.contains(Failure::IS_LACKING))
    }

    /// Whether `file` fails as the goal says, or would if its pass were blamed.
    pub(super) fn holds(&self, file: Batch, confirmation: Confirmation) -> Result<bool, Stop> {
        self.heed_deadline()?;
        Ok(match confirmation {
            Confirmation::Deferred => judge(self.hasty(), self.signature.oracle, &file)?
                .iter()
                .any(|judgement| self.may_be(judgement)),
            Confirmation::Immediate => self.confirm(file)?.is_some(),
        })
    }

    /// For confirming a result: in a plain `llc`, and even past the deadline.
    pub(crate) fn at_leisure(self) -> Self {
        Goal {
            is_final: true,
            deadline: None,
            ..self
        }
    }

    /// Each full test of a hang waits for the time limit.
    pub(super) fn has_time_for(&self, tests: u32) -> bool {
        let is_near = |deadline| Instant::now() + self.cx.time_limit * tests > deadline;
        !self.is_runaway || !self.deadline.is_some_and(is_near)
    }

    pub(crate) fn heed_deadline(&self) -> Result<(), Stop> {
        match self.deadline {
            Some(deadline) if Instant::now() >= deadline => Err(Stop::Asked),
            _ => Ok(()),
        }
    }

    pub(crate) fn confirm(&self, file: Batch) -> Result<Option<Failing>, Stop> {
        self.heed_deadline()?;
        let check = if self.is_final {
            check
        } else {
            check_as_started
        };
        let judgement = check(self.cx, self.signature.oracle, &file)?;
        let is_it = self.may_be(&judgement)
            && (!self.shows_when_run || when_run(self.cx, self.signature.oracle, &file)?.is_some());
        Ok(match judgement {
            Judgement::Failed(failure) if is_it => Some(Failing {
                file,
                failure: *failure,
            }),
            _ => None,
        })
    }

    /// The first of `files` that fails.
    pub(crate) fn first(
        &self,
        files: impl IntoIterator<Item = Batch>,
    ) -> Result<Option<Failing>, Stop> {
        let mut confirmed = files.into_iter().map(|file| self.confirm(file));
        confirmed.find_map(Result::transpose).transpose()
    }
}
