//! Makes a MIR module as small as it can be while a [`Predicate`] still holds.
//!
//! A pass names the sites where it could cut, and cuts those that it is told to, repairing the
//! function so that it stays valid. The search tries runs of sites, long ones first, and takes the
//! first candidate that the predicate accepts. Candidates come in one fixed order, so the result
//! does not depend on how many are tested at once.
//!
//! Nothing here runs LLVM. With a target description the native verifier filters the candidates;
//! without one, more of them are invalid and cost a test.
//!
//! [`reduce_ir`] does the same for IR.

mod candidate;
mod copies;
mod edit;
mod facts;
mod filter;
mod ir;
mod passes;
mod picker;
mod schedule;
mod search;
mod shapes;
mod typed;

pub use candidate::{Candidate, Size};
pub use copies::{Copies, Renamed};
pub use facts::AllowedChanges;
pub use search::{Options, Predicate, Progress, reduce};
pub use typed::reduce_ir;
