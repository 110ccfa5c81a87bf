//! Which cases reach code in the pass that a campaign aims at, where no earlier case has been.
//!
//! A release has no symbols that say which blocks are the pass's. So a batch first runs up to the pass,
//! which uses up the breakpoints on the way. What then traps on the way through is the pass's own, or
//! that of what it calls.

use std::sync::OnceLock;

use mirfuzz_llvm::{Args, Llvm};
use mirfuzz_oracle::Batch;
use parking_lot::Mutex;

use crate::{Error, Harness};

/// A run does not say which of its functions trapped, so a batch runs in this many parts.
const PARTS: usize = 4;
/// After each batch with nothing new, one more is passed over before the next, up to this many.
const LONGEST_REST: u32 = 8;

#[derive(Default)]
pub(super) struct Novelty {
    /// None where there is no coverage to be had. The changes alone then steer.
    covered: OnceLock<Option<Llvm>>,
    /// Held during a measurement, since the count of blocks is shared.
    pace: Mutex<Pace>,
}

#[derive(Default)]
struct Pace {
    rest: u32,
    rested: u32,
}

impl Novelty {
    /// The indices of those units.
    pub(super) fn of(&self, harness: &Harness, batch: &Batch) -> Result<Vec<usize>, Error> {
        let (Some(aim), Some(mut pace)) = (&harness.aim, self.pace.try_lock()) else {
            return Ok(Vec::new());
        };
        pace.rested += 1;
        if pace.rested <= pace.rest || batch.units.is_empty() {
            return Ok(Vec::new());
        }
        let covered = self
            .covered
            .get_or_init(|| harness.llvm.with_coverage().ok());
        let commands = aim.around(harness.context(), &batch.args)?;
        let (Some(llvm), Some([before, through])) = (covered, commands) else {
            return Ok(Vec::new());
        };
        let reached = || llvm.coverage().map_or(0, |coverage| coverage.reached());
        let finds_more = |args: &Args, part: &Batch| -> Result<bool, Error> {
            let (args, text, known) = (args.with("-filetype=null"), part.text(), reached());
            let time = harness.context().time_for(&text);
            Ok(llvm
                .run_forked(&args, part.language, &text, time)?
                .succeeded()
                && reached() > known)
        };
        finds_more(&before, batch)?;
        let (mut novel, all) = (Vec::new(), Vec::from_iter(0..batch.units.len()));
        for part in all.chunks(all.len().div_ceil(PARTS)) {
            if finds_more(&through, &batch.subset(part.iter().copied()))? {
                novel.extend(part);
            }
        }
        let rest = if novel.is_empty() { pace.rest + 1 } else { 0 };
        (pace.rest, pace.rested) = (rest.min(LONGEST_REST), 0);
        Ok(novel)
    }
}
