//! LLVM IR: a typed model that can be edited, its parser and printer, and what it means.
//!
//! The parser reads the text of LLVM 19 to 23. What it does not understand it keeps as text, item
//! by item and with the reason, so a module always prints whole. [`eval`] runs a function by the
//! Language Reference. Nothing here does I/O.

pub mod eval;
mod extract;
mod float;
mod int;
mod layout;
mod lex;
mod model;
mod parse;
mod print;

pub use extract::Index;
pub use float::{Class, Format};
pub use int::Int;
pub use layout::Layout;
pub use lex::{Symbol, rename, symbols};
pub use model::*;
