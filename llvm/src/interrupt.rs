//! A process-wide request to stop, such as Ctrl-C.
//!
//! Children run in process groups of their own, where the terminal's signal does not reach them.
//! Once a stop is requested, each running child is killed and no new one starts.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

static REQUESTED: AtomicBool = AtomicBool::new(false);

static END: OnceLock<Instant> = OnceLock::new();

thread_local! { static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) }; }

/// Safe to call from a signal handler.
pub fn request() {
    REQUESTED.store(true, Ordering::Relaxed);
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

/// From `end` on, no child runs on any thread. Only the first call counts.
pub fn everywhere_at(end: Instant) {
    END.get_or_init(|| end);
}

/// Does `work`, for which it is as if a stop were requested once `deadline` has passed.
pub fn at<T>(deadline: Option<Instant>, work: impl FnOnce() -> T) -> T {
    let outer = DEADLINE.replace(deadline);
    let done = work();
    DEADLINE.set(outer);
    done
}

/// Whether this thread's children must end.
pub(crate) fn is_due() -> bool {
    let mut deadlines = DEADLINE.get().into_iter().chain(END.get().copied());
    requested() || deadlines.any(|deadline| Instant::now() >= deadline)
}
