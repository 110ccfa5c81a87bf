//! Block coverage of an `llc` that was not built for it.
//!
//! LLVM's code is copied into memory, with a breakpoint on each basic block, and `llc` runs on that
//! copy under ptrace. A block that traps gets its byte back in the copy. So each block is reported
//! once, to the first run that reaches it, and a run that finds nothing new takes no trap.

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod image;
#[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
#[path = "unsupported.rs"]
mod image;
#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod tracer;
mod watch;

use std::time::Duration;

use crate::{Args, Error, Language, Llvm};
pub use image::Coverage;
pub use watch::Watch;

impl Llvm {
    /// The same LLVM, with a [`Coverage`] of its own that [`Llvm::run`] adds to.
    pub fn with_coverage(&self) -> Result<Llvm, Error> {
        self.with_breakpoints(None)
    }

    /// On the blocks with these numbers, or else on all.
    fn with_breakpoints(&self, blocks: Option<&[u32]>) -> Result<Llvm, Error> {
        const START_UP_TIME: Duration = Duration::from_secs(60);
        let covered = self.with(Some(Coverage::of(self, blocks)?));
        // Shows that ptrace is allowed, and takes the traps of LLVM's start-up.
        let trial = covered.run(&Args::new(["--version"]), Language::Ir, "", START_UP_TIME);
        match trial {
            Ok(finished) if finished.succeeded() => Ok(covered),
            Ok(finished) => Err(Error::NoCoverage(finished.complaint())),
            Err(Error::Run { cause, .. }) => Err(Error::NoCoverage(format!(
                "cannot run llc under ptrace: {cause}"
            ))),
            Err(error) => Err(error),
        }
    }
}
