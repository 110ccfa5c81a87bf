//! The parser and the printer, with no LLVM.

mod analysis;
mod files;
mod limits;
mod models;
mod outline;
mod simplify;
