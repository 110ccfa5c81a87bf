//! Valid machine functions from arbitrary bytes. No I/O.
//!
//! No instruction is typed in here. [`Probes`] are tiny IR functions; the LLVM under test selects
//! instructions for them, and a [`Vocabulary`] keeps each result as an idiom with inputs and outputs.
//! A function is idioms woven together under a [`Setup`]: the target, features and options that a
//! batch of functions shares.

mod builder;
mod dialect;
mod dice;
mod feature;
mod fragments;
mod lift;
mod menu;
mod mutation;
mod options;
mod probes;
mod program;
mod scenarios;
mod setup;
mod targets;
mod vocabulary;

pub use builder::{Generated, STEP_BYTES};
pub use dialect::{Dialect, Supplement};
pub use dice::Dice;
pub use fragments::Fragments;
pub use lift::{DEBUG_VARIABLES, Heading, Lifter};
pub use menu::Menu;
pub use mutation::mutate;
pub use probes::Probes;
pub use program::{Call, Listing, Program};
pub use scenarios::Scenario;
pub use setup::{Fraction, Setup, Slice, Stop};
pub use targets::{NoTriple, Target};
pub use vocabulary::{Unusable, Vocabulary};
