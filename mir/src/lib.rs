//! A typed model of LLVM's Machine IR, with its parser and printer.
//!
//! The model holds what the text says and needs no target: opcodes, physical registers and
//! register classes are names. It is plain data, to be built and edited directly.

mod model;
pub mod target;

pub use model::*;
