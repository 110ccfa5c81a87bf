//! Judges what LLVM does with one batch.
//!
//! A [`Batch`] is an `llc` command with its input. [`judge`] gives a [`Judgement`] on each of its
//! units under one oracle, and [`check`] takes one file all the way to the pass at fault. Every
//! function takes the LLVM under test as a [`Context`].

mod batch;
mod code;
mod context;
mod control;
pub mod debug_info;
mod demonstration;
pub mod dumps;
mod error;
pub mod gate;
mod judgement;
mod judging;
pub mod lacks;
mod locals;
mod memo;
pub mod misprints;
mod oracles;
mod parts;
pub mod places;
mod property;
pub mod runner;
mod selections;
mod selector;
mod sides;
mod triple;
pub mod unchecked_rules;
pub mod violations;

pub use batch::{Batch, Unit};
pub use context::{Context, Contrast};
pub use demonstration::{Demonstration, Evidence};
pub use error::{Error, Obstacle};
pub use gate::gate;
pub use judgement::{Halt, Judgement, Suspicion};
pub use judging::{
    available, check, check_as_started, check_in_forks_first, judge, prepare, require,
};
pub use memo::Memo;
pub use oracles::{
    determinism, execution, oracles, pass_manager, property, value_flow, verifier, version,
};
pub use property::Property;
pub use selections::Selections;
pub use selector::Selector;
pub use triple::triple_of;
