//! Functions of one to four operations in IR, on any type.
//!
//! Most bugs that people report need no more: one rare operation, type, feature or constant. A
//! [`Catalogue`] has every instruction, and every target-independent intrinsic of the LLVM under
//! test. Its pairs of an operation and a type are dealt out in turns, so that a sweep has each once.

mod builder;
mod catalogue;
pub(crate) mod constants;
mod control;
mod instructions;
mod learning;
mod memory;
mod style;
pub(crate) mod template;
pub(crate) mod types;
mod witnesses;

pub(crate) use builder::{filter, is_boundless, possible_flags};
pub use catalogue::{Catalogue, Pair, Turn};
pub use learning::Inquiry;
pub(crate) use memory::{LOAD_ORDERINGS, STORE_ORDERINGS, atomic_size};
pub use style::Style;
pub use witnesses::Witness;
