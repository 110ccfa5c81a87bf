//! The crash store, its HTTP API and the dashboard: one SQLite file and no other service.
//!
//! A campaign writes to a [`Sink`], which is a file or a server. A [`Server`] serves a file, and a
//! [`Database`] maintains one. All three block, and none needs an async runtime of the caller's.

mod api;
mod dashboard;
mod database;
mod error;
mod http;
mod jobs;
mod limits;
mod model;
mod run_lines;
mod server;
mod sink;
mod store;

pub use database::Database;
pub use error::{Error, Result};
pub use jobs::{AllowedArguments, Reducer};
pub use model::{
    Finding, Outcome, Receipt, Retested, Run, Scope, State, Statistics, StoredReproducer,
    TargetStatistics, Token,
};
pub use server::{Server, ServerOptions};
pub use sink::{Flushed, Sink};
pub use store::Regrouped;
