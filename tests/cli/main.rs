//! The built `mirfuzz`, run as a user runs it, against a real LLVM.

mod bisect;
mod browser;
mod builds;
mod check;
mod coverage;
mod dashboard;
mod fmt;
mod fuzz;
mod generate;
mod import;
mod jobs;
mod patch;
mod planted;
mod proxy;
mod reduce;
mod reduce_script;
mod retest;
mod runs;
mod serve;
mod server;
mod shards;
mod support;
mod team;
mod triage;
mod verify;
