//! Campaigns, and the builds that they ran on.

use std::collections::BTreeMap;
use std::time::Instant;

use mirfuzz_finding::Build;
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use utoipa::ToSchema;

use super::Tested;

/// A campaign in progress, from [`Sink::start_run`](crate::Sink::start_run).
#[derive(Clone, Debug)]
pub struct Run {
    pub(crate) id: String,
    pub(crate) description: String,
    pub(crate) build: Build,
    pub(crate) began: Instant,
    pub(crate) tested: Option<Box<Tested>>,
}

impl Run {
    /// What its crashes give as their `run`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// For its last report.
    #[must_use]
    pub fn having_tested(&self, tested: Tested) -> Run {
        let tested = Some(tested.abridged().into());
        Run {
            tested,
            ..self.clone()
        }
    }
}

/// Totals since the start of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Statistics {
    pub cases: u64,
    /// The cases that failed the validity gate.
    pub rejected: u64,
    pub crashes: u64,
    pub seconds: f64,
    /// The share of its time or its cases that is done, from 0 to 1, if it has an end.
    pub progress: Option<f64>,
    pub targets: BTreeMap<String, TargetStatistics>,
    pub oracles: BTreeMap<String, TargetStatistics>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct TargetStatistics {
    pub cases: u64,
    pub rejected: u64,
    pub crashes: u64,
    /// The cases that passed or failed. A run of an earlier release has neither this nor `findings`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judged: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<u64>,
}

/// How a run came to its end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// It did all that it was asked to.
    Completed,
    /// By Ctrl-C or another signal.
    Stopped,
    /// With this error.
    Failed(String),
}

/// The state of a run. A report that is older than the stored one changes nothing.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct RunReport {
    pub(crate) id: String,
    /// Such as the command line.
    #[serde(default)]
    pub(crate) description: String,
    pub(crate) build: Build,
    #[serde(default)]
    pub(crate) statistics: Statistics,
    #[serde(default)]
    pub(crate) finished: bool,
    /// If it is finished.
    pub(crate) ending: Option<Ending>,
    /// Seconds since it began, with the learning and reducing that the statistics leave out.
    pub(crate) elapsed: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tested: Option<Box<Tested>>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, FromRow)]
pub(crate) struct RunSummary {
    pub(crate) id: String,
    pub(crate) description: String,
    pub(crate) build: String,
    pub(crate) version: String,
    #[sqlx(json)]
    pub(crate) statistics: Statistics,
    pub(crate) finished: bool,
    #[sqlx(json(nullable))]
    pub(crate) ending: Option<Ending>,
    pub(crate) started: i64,
    pub(crate) updated: i64,
    /// The findings that it was the first to find, without those that are duplicates now.
    pub(crate) new_findings: u64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, FromRow)]
pub(crate) struct KnownBuild {
    pub(crate) id: String,
    pub(crate) version: String,
    pub(crate) assertions: bool,
    pub(crate) first_seen: i64,
    /// The time of the commit that it was built from, if that is known.
    pub(crate) committed: Option<i64>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct DatedBuild {
    pub(crate) build: Build,
    /// The time of the commit that it was built from.
    pub(crate) committed: i64,
}
