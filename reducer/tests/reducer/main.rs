//! The predicates here never ask LLVM, so it is the passes alone that keep a function valid. A real
//! `llc` then says whether they did.

mod cases;
mod properties;
mod support;
