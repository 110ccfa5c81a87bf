//! The failure that a reduction holds on to, and the full test of whether a file still has it.

use std::time::Instant;

use mirfuzz_finding::{Failure, Signature};
use mirfuzz_oracle::{Batch, Context, Judgement, check_as_started};

use crate::Error;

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
}

/// A file that has passed the gate, and failed as the goal says by itself.
#[derive(Clone, Debug)]
pub(crate) struct Failing {
    pub(crate) file: Batch,
    pub(crate) failure: Failure,
}

impl Goal<'_> {
    /// For confirming a result: in a plain `llc`, and even past the deadline.
    pub(crate) fn at_leisure(self) -> Self {
        Goal {
            cx: self.cx.plainly(),
            deadline: None,
            ..self
        }
    }

    pub(crate) fn heed_deadline(&self) -> Result<(), Stop> {
        match self.deadline {
            Some(deadline) if Instant::now() >= deadline => Err(Stop::Asked),
            _ => Ok(()),
        }
    }

    pub(crate) fn confirm(&self, file: Batch) -> Result<Option<Failing>, Stop> {
        self.heed_deadline()?;
        let judgement = check_as_started(self.cx, self.signature.oracle, &file)?;
        Ok(match judgement {
            Judgement::Failed(failure) if failure.signature == *self.signature => Some(Failing {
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
