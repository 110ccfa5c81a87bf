//! A finding, and all that is known of it.

use std::collections::BTreeMap;

use mirfuzz_finding::{Failure, Form, Mark, Oracle};
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use strum::{Display, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::{RetestOutcome, Word};

/// Where a finding is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, IntoStaticStr, VariantArray, sqlx::Type)]
#[strum(serialize_all = "kebab-case", const_into_str)]
#[sqlx(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum State {
    New,
    Confirmed,
    Reported,
    Fixed,
    Ignored,
    Duplicate,
}

impl State {
    pub const fn name(self) -> &'static str {
        self.into_str()
    }

    pub fn is_open(self) -> bool {
        matches!(self, State::New | State::Confirmed | State::Reported)
    }
}

/// The crashes that share a signature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, FromRow)]
#[non_exhaustive]
pub struct Finding {
    pub id: String,
    #[sqlx(try_from = "Word<Oracle>")]
    pub oracle: Oracle,
    pub pass: String,
    pub title: String,
    #[sqlx(json)]
    pub targets: Vec<String>,
    /// The number of crashes.
    pub count: u64,
    pub state: State,
    /// Where it was reported.
    pub link: Option<String>,
    pub duplicate_of: Option<String>,
    /// What speaks for it being a real bug, by its most credible reproducer.
    #[sqlx(json)]
    pub marks: Vec<Mark>,
    /// It came back after a fix, or an earlier build passes.
    pub regression: bool,
    /// The size of its smallest reproducer.
    pub instructions: Option<u32>,
    pub first_seen: i64,
    pub last_seen: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub(crate) struct Detail {
    #[serde(flatten)]
    pub(crate) finding: Finding,
    /// How the smallest reproducer fails, or else how the first crash did.
    pub(crate) failure: Option<Failure>,
    /// Smallest first.
    pub(crate) reproducers: Vec<ReproducerInfo>,
    /// Latest build first.
    pub(crate) results: Vec<BuildResult>,
    /// The findings that were merged into this one.
    pub(crate) duplicates: Vec<String>,
    /// Oldest first.
    pub(crate) history: Vec<Event>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, FromRow)]
pub(crate) struct ReproducerInfo {
    pub(crate) id: String,
    pub(crate) target: String,
    #[sqlx(try_from = "Word<Form>")]
    pub(crate) form: Form,
    pub(crate) instructions: u32,
    pub(crate) bytes: u32,
    #[sqlx(json)]
    pub(crate) marks: Vec<Mark>,
    /// The LLVM that it was found on.
    pub(crate) version: String,
    pub(crate) origin: String,
    /// The outcome on each build that it was retested on, by the build's id.
    #[sqlx(json)]
    pub(crate) retests: BTreeMap<String, RetestOutcome>,
}

/// A reproducer with its text.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, FromRow)]
#[non_exhaustive]
pub struct StoredReproducer {
    pub id: String,
    pub target: String,
    #[sqlx(try_from = "Word<Form>")]
    pub form: Form,
    pub instructions: u32,
    pub text: String,
    /// How it failed when it was stored.
    #[sqlx(json)]
    pub failure: Failure,
}

/// What is known of a finding on one build and target.
#[derive(Debug, Serialize, Deserialize, ToSchema, FromRow)]
pub(crate) struct BuildResult {
    pub(crate) build: String,
    pub(crate) version: String,
    pub(crate) assertions: bool,
    pub(crate) target: String,
    pub(crate) crashes: u64,
    /// The worst outcome among the reproducers in the latest retest.
    pub(crate) outcome: Option<RetestOutcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, sqlx::Type)]
#[strum(serialize_all = "kebab-case")]
#[sqlx(rename_all = "kebab-case")]
pub(crate) enum EventKind {
    Found,
    Reopened,
    State,
    Note,
    Grouping,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, FromRow)]
pub(crate) struct Event {
    pub(crate) at: i64,
    pub(crate) kind: EventKind,
    /// The name of the token that was used.
    pub(crate) actor: Option<String>,
    pub(crate) text: String,
}

/// A finding that appeared or came back, as the feed and the webhook tell it.
#[derive(Debug)]
pub(crate) struct News {
    pub(crate) id: i64,
    pub(crate) event: Event,
    pub(crate) finding: Finding,
}

/// A change to a finding. What is left out stays as it is.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Triage {
    pub(crate) state: Option<State>,
    /// An `http` or `https` address, which the state `reported` needs. An empty one removes it.
    pub(crate) link: Option<String>,
    /// The finding to merge this one into. Any other state undoes the merge.
    pub(crate) duplicate_of: Option<String>,
    /// Added to the history.
    pub(crate) note: Option<String>,
}

/// What became of a crash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Receipt {
    /// The signature's id, unless that finding was merged or split.
    pub finding: String,
    /// False if the key had been sent before.
    pub counted: bool,
    /// This crash is the finding's first.
    pub new: bool,
    /// This crash showed that a fixed finding is back.
    pub reopened: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Smallest {
    /// The size of the smallest reduced reproducer, if there is one.
    pub(crate) instructions: Option<u32>,
}
