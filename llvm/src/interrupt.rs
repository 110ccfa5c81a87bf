//! A process-wide request to stop, such as Ctrl-C.
//!
//! Children run in process groups of their own, where the terminal's signal does not reach them.
//! Once a stop is requested, each running child is killed and no new one starts.

use std::sync::atomic::{AtomicBool, Ordering};

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// Safe to call from a signal handler.
pub fn request() {
    REQUESTED.store(true, Ordering::Relaxed);
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
