//! The built `mirfuzz`, run as a user runs it, against a real LLVM.

mod browser;
mod check;
mod dashboard;
mod fmt;
mod jobs;
mod reduce;
mod reduce_script;
mod retest;
mod serve;
mod server;
mod support;
mod verify;
