//! The service as its callers see it: a real database file, and a real server on loopback.

mod access;
mod api;
mod arguments;
mod builds;
mod causes;
mod commands;
mod files;
mod forms;
mod grouping;
mod life_cycle;
mod owners;
mod ranking;
mod releases;
mod reports;
mod runs;
mod sink;
mod support;
mod text;
