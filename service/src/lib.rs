//! The crash store, its HTTP API and the dashboard: one SQLite file and no other service.
//!
//! A campaign writes to a [`Sink`], which is a file or a server. A [`Server`] serves a file, and a
//! [`Database`] maintains one. All three block, and none needs an async runtime of the caller's.
//!
//! The modules are layers, and each uses only those before it: `units` and `model`; `rejection`,
//! `error` and `limits`; `store`; `report`, `jobs` and `pass_names`; `web`; `api` and `dashboard`; `server` and `sink`.

mod api;
mod command;
mod dashboard;
mod database;
mod error;
mod http;
mod jobs;
mod limits;
mod model;
mod pass_names;
mod rejection;
mod report;
mod server;
mod shutdown;
mod sink;
mod store;
mod units;
mod web;

pub use database::Database;
pub use error::{Error, Result};
pub use jobs::{Reducer, job_arguments};
pub use model::{
    Blocks, BuildResult, Cause, Choice, Detail, DuplicateLink, Ending, Event, EventKind, Evidence,
    Filter, Finding, Harm, Joined, Language, Missed, Names, Permission, Receipt, ReproducerInfo,
    RetestOutcome, Retested, Run, Seen, Sort, State, StateFilter, Statistics, StoredReproducer,
    TargetStatistics, Tested, Token, Touched, Triage,
};
pub use pass_names::describe_pass;
pub use rejection::Rejection;
pub use server::{Server, ServerOptions};
pub use sink::{Flushed, Sink};
pub use store::Regrouped;
