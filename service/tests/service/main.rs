//! The service as its callers see it: a real database file, and a real server on loopback.

mod access;
mod api;
mod arguments;
mod files;
mod life_cycle;
mod releases;
mod sink;
mod support;
mod text;
