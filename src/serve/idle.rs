//! A server goes on with what campaigns have left unreduced, on a processor that nothing else wants.

use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use mirfuzz_llvm::Confinement;
use mirfuzz_service::Sink;
use parking_lot::Mutex;

use crate::reduce::stored::catch_up;
use crate::toolchain;

/// The least claim on the processor. Children inherit it from their thread.
const NICENESS: i32 = 19;
const LONGEST_ROUND: Duration = Duration::from_secs(600);

/// Looks for work after each `pause`, until `end` is closed.
pub(super) fn reduce(
    database: &Path,
    toolchain: &toolchain::Options,
    pause: Duration,
    end: &Receiver<()>,
) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .start_handler(|_| {
            // Only raising the claim can be refused.
            let _ = rustix::process::nice(NICENESS);
        });
    let (pool, tried) = (pool.build()?, Mutex::default());
    while end.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        // Without these the server reduces no upload either, and says so there.
        let (Ok(harness), Ok(())) = (toolchain.harness(None), Confinement::require()) else {
            continue;
        };
        let sink = Sink::open(database)?;
        pool.install(|| catch_up(&harness, &sink, Instant::now() + LONGEST_ROUND, &tried))?;
    }
    Ok(())
}
