//! Lets a program tell its user of a step that takes many seconds.

use std::sync::OnceLock;

static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// `listener` gets one line before each such step. Only the first call counts.
pub fn listen(listener: fn(&str)) {
    LISTENER.get_or_init(|| listener);
}

pub(crate) fn announce(step: &str) {
    LISTENER.get().inspect(|listener| listener(step));
}
