//! What a failure is, and when two failures are the same bug.
//!
//! A [`Crash`] is one failing case. A finding is the crashes that share a [`Signature`].

mod crash;
mod marks;
mod oracle;
mod release;
mod report;
pub mod script;
mod signature;
mod title;
pub mod words;

pub use crash::{Build, Comparison, Crash, Failure, Form, Output, Reproducer};
pub use marks::{Mark, unusual_options};
pub use oracle::{Oracle, UnknownOracle};
pub use report::{Promise, Report};
pub use signature::{Signature, digest};
