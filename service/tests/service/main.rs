//! The service as its callers see it: a real database file, and a real server on loopback.

mod life_cycle;
mod sink;
mod support;
