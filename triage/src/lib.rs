//! What is done with a file that may fail, and after it has.
//!
//! An [`Inspection`] finds how it fails, [`confirm`] makes a crash of that, and [`reduce`] and [`lift`]
//! give the files to hand over. With the feature `store`, stored findings are run on other builds,
//! and joined by their causes.

#[cfg(feature = "store")]
pub mod bisect;
#[cfg(feature = "store")]
pub mod causes;
mod confirm;
mod consequence;
mod error;
mod inspection;
mod lift;
mod locate;
#[cfg(feature = "store")]
mod on_build;
mod reduce;
mod regression_test;
#[cfg(feature = "store")]
mod renewal;
mod reproducer;
#[cfg(feature = "store")]
mod translation;

pub use confirm::{Confirmed, confirm};
pub use error::{Error, Unlocatable};
pub use inspection::{Extent, Inspection, OracleResult, Watcher};
pub use lift::lift;
pub use locate::{Location, locate};
#[cfg(feature = "store")]
pub use on_build::Retester;
pub use reduce::ir::reduce_as_ir;
pub use reduce::llvm_reduce::{IrReduction, llvm_reduce};
pub use reduce::{Budget, Step, Watch, reduce};
pub use regression_test::RegressionTest;
#[cfg(feature = "store")]
pub use renewal::is_outdated;
pub use reproducer::reproducer;
