//! The failure that a reduction holds on to, and the full test of whether a file still has it.

use std::time::Instant;

use mirfuzz_finding::{Failure, Signature};

use crate::{Batch, Error, Harness, Verdict};

/// Why a reduction ends early.
#[derive(Debug)]
pub(super) enum Stop {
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
pub(super) struct Goal<'a> {
    pub(super) harness: &'a Harness,
    pub(super) signature: &'a Signature,
    pub(super) deadline: Option<Instant>,
}

/// A file that has passed the gate, and failed as the goal says in an `llc` of its own.
#[derive(Clone, Debug)]
pub(super) struct Failing {
    pub(super) file: Batch,
    pub(super) failure: Failure,
}

impl Goal<'_> {
    pub(super) fn heed_deadline(&self) -> Result<(), Stop> {
        match self.deadline {
            Some(deadline) if Instant::now() >= deadline => Err(Stop::Asked),
            _ => Ok(()),
        }
    }

    pub(super) fn confirm(&self, file: Batch) -> Result<Option<Failing>, Stop> {
        self.heed_deadline()?;
        let verdict = self.harness.check_one(self.signature.oracle, &file)?;
        Ok(match verdict {
            Verdict::Failed(failure) if failure.signature == *self.signature => Some(Failing {
                file,
                failure: *failure,
            }),
            _ => None,
        })
    }

    /// The first of `files` that fails.
    pub(super) fn first(
        &self,
        files: impl IntoIterator<Item = Batch>,
    ) -> Result<Option<Failing>, Stop> {
        let mut confirmed = files.into_iter().map(|file| self.confirm(file));
        confirmed.find_map(Result::transpose).transpose()
    }
}
