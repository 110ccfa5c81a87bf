//! A typed model of LLVM's Machine IR, with its parser and printer.
//!
//! The model holds what the text says and needs no target: opcodes, physical registers and
//! register classes are names. It is plain data, to be built and edited directly.

mod analysis;
mod diagnostic;
mod model;
mod outline;
mod parse;
mod print;
mod simplify;
mod spelling;
pub mod target;

pub use analysis::{Cfg, Dominators, VirtualRegister, VirtualRegisters};
pub use diagnostic::Diagnostic;
pub use model::*;
pub use outline::{FunctionOutline, Outline};
pub use parse::{MAX_FILE_BYTES, MAX_NESTING};
pub use print::reprint;
pub use spelling::opcodes_in;
