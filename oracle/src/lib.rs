//! Runs LLVM on machine functions and judges what it does.
//!
//! A [`Batch`] is an `llc` command with its input. [`judge`] gives a [`Judgement`] on each of its
//! units under one oracle, and [`check`] takes one file all the way to the pass at fault. Every
//! function takes the LLVM under test as a [`Context`].
//!
//! This crate serves `mirfuzz-harness`, whose interface is the one to write programs against.

mod aim;
mod baseline;
mod batch;
mod cases;
mod code;
mod context;
mod control;
mod debug_info;
mod dumps;
mod error;
mod gate;
mod judgement;
mod judging;
mod lift;
mod misprints;
mod oracles;
mod places;
mod reduce;
mod reproducer;
mod runner;
mod selector;
mod sides;
mod slices;
mod study;
mod violations;

pub use aim::{Aim, Effect};
pub use batch::{Batch, Unit};
pub use cases::{Cases, cases, cases_in_ir, generate};
pub use context::{Context, Contrast};
pub use error::{Error, Obstacle};
pub use gate::gate;
pub use judgement::{Judgement, Suspicion};
pub use judging::{
    Confirmed, blame, check, check_as_started, checked_passes, confirm, explain, judge, prepare,
    require,
};
pub use lift::{can_lift, lift};
pub use oracles::execution::tools as execution_tools;
pub use oracles::version::{is_fix, is_of_changed_code, repeats_verifier};
pub use oracles::{Traits, oracles, traits};
pub use places::selected;
pub use reduce::ir::{IrReduction, reduce_ir};
pub use reduce::{Budget, Step, Watch, reduce};
pub use reproducer::reproducer;
pub use runner::RUNAWAY_COST;
pub use study::{Allowance, Loss, Studies, Study, Suite, settle, study, triple_of, vocabulary};
