//! Runs of `llc` that several oracles need of one file, such as its selection.

use std::collections::HashMap;

use mirfuzz_finding::digest;
use mirfuzz_llvm::Args;
use mirfuzz_llvm::process::Finished;
use parking_lot::Mutex;

use crate::{Context, Error};

/// Only what has succeeded is kept, since a failure must be seen to repeat.
#[derive(Debug, Default)]
pub struct Memo(Mutex<HashMap<String, Finished>>);

impl Memo {
    pub(crate) fn of(
        &self,
        (cx, args, input): (Context<'_>, &Args, &str),
        run: impl FnOnce() -> Result<Finished, Error>,
    ) -> Result<Finished, Error> {
        let start = if cx.may_fork { "forked" } else { "plain" };
        let key = digest([&*cx.llvm.build().id, start, &args.to_string(), input]);
        if let Some(known) = self.0.lock().get(&key) {
            return Ok(known.clone());
        }
        let finished = run()?;
        if finished.succeeded() {
            self.0.lock().insert(key, finished.clone());
        }
        Ok(finished)
    }
}
