//! Makes a batch of cases with the LLVM under test.
//!
//! A [`Plan`] says what is wanted, and [`Maker::make`] takes it through the [steps](steps). What is
//! generated draws on the [`Studies`] of the build, and may be for the pass of an [`Aim`].

mod aim;
mod aiming;
mod corpus;
mod error;
mod input_file;
mod needs;
mod perturbations;
mod plan;
mod sources;
mod staging;
mod steps;
mod study;
pub mod to_ir;

pub use aim::{Aim, Effect};
pub use corpus::Corpus;
pub use error::{Error, Unfit};
pub use input_file::{Command, InputFile};
pub use needs::Needs;
pub use plan::{Cases, Maker, Plan, Source};
pub use study::{Allowance, Loss, Studies, Study, Suite};
