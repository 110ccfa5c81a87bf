//! Valid machine functions from arbitrary bytes. No I/O.
//!
//! No instruction is typed in here. [`Probes`] are tiny IR functions; the LLVM under test selects
//! instructions for them, and a [`Vocabulary`] keeps each result as an idiom with inputs and outputs.
//! A function is idioms woven together under a [`Setup`]: the target, features and options that a
//! batch of functions shares.
//!
//! Functions of IR are made from a [`Catalogue`] of operations, and changed by an [`IrMutator`].

mod builder;
mod dialect;
mod dice;
mod feature;
mod ir_mutation;
mod lift;
mod menu;
mod mutation;
mod operations;
mod options;
mod probe_set;
mod probes;
mod program;
mod scenarios;
mod setup;
mod slice;
mod targets;
mod vocabulary;

pub use builder::Generated;
pub use dialect::{Dialect, ExtraIdioms};
pub use dice::{Dice, STEP_BYTES};
pub use ir_mutation::IrMutator;
pub use lift::{DEBUG_VARIABLES, Heading, Lifter};
pub use menu::Menu;
pub use mutation::{Material, Pairs, mutate};
pub use operations::{Catalogue, Inquiry, Pair, Style, Turn, Witness};
pub use probe_set::Probes;
pub use program::{Call, Listing, Program};
pub use scenarios::Scenario;
pub use setup::Setup;
pub use slice::{Fraction, Slice, Stop};
pub use targets::{NoTriple, Target};
pub use vocabulary::{Fragments, Unusable, Vocabulary};
