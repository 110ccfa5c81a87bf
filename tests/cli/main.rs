//! The built `mirfuzz`, run as a user runs it, against a real LLVM.

mod check;
mod support;
