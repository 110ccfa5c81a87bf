//! A finding, and all that is known of it.

use mirfuzz_finding::{Failure, Form, Mark, Oracle};
use serde::{Deserialize, Serialize};
use sqlx::FromRow;
use strum::{Display, EnumString, IntoStaticStr, VariantArray, VariantNames};
use utoipa::ToSchema;

use super::{Evidence, Harm, ReproducerInfo, RetestOutcome, Word};

/// Where a finding is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, EnumString, IntoStaticStr, VariantArray, VariantNames, sqlx::Type)]
#[strum(serialize_all = "kebab-case", const_into_str)]
#[sqlx(rename_all = "kebab-case")]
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

/// The crashes that share a signature. Its `target`, `from_ir`, `marks`, `flaky` and `instructions`
/// are those of the reproducer that is handed out. Under a filter by target, all but `targets` and
/// `ignored_on` speak of the chosen targets alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, FromRow)]
pub struct Finding {
    pub id: String,
    /// Equal for the findings that one fix would end: the id of the oldest of them.
    #[serde(default)]
    pub cause: String,
    #[sqlx(try_from = "Word<Oracle>")]
    pub oracle: Oracle,
    pub pass: String,
    pub title: String,
    #[sqlx(json)]
    pub targets: Vec<String>,
    /// Those of them whose owners have ignored it.
    #[serde(default)]
    #[sqlx(json)]
    pub ignored_on: Vec<String>,
    /// The number of crashes.
    pub count: u64,
    pub state: State,
    /// Where it was reported.
    pub link: Option<String>,
    pub duplicate_of: Option<String>,
    #[serde(default)]
    pub harm: Harm,
    /// Null if it has no reproducer.
    #[sqlx(rename = "file_target")]
    pub target: Option<String>,
    /// The reproducer is in LLVM IR.
    #[serde(default)]
    pub from_ir: bool,
    /// What speaks for it being a real bug.
    #[sqlx(json)]
    pub marks: Vec<Mark>,
    /// A retest has seen the reproducer fail only at times.
    #[serde(default)]
    pub flaky: bool,
    /// It came back after a fix, or an earlier build passes.
    pub regression: bool,
    pub instructions: Option<u32>,
    pub first_seen: i64,
    pub last_seen: i64,
}

impl Finding {
    /// With that of its reproducer first.
    pub fn targets_in_order(&self) -> Vec<&str> {
        let mut targets = Vec::from_iter(self.targets.iter().map(String::as_str));
        targets.sort_by_key(|target| Some(*target) != self.target.as_deref());
        targets
    }

    /// The id of the finding that its crashes are under.
    pub(crate) fn holder(&self) -> &str {
        self.duplicate_of.as_deref().unwrap_or(&self.id)
    }
}

/// A finding in full.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Detail {
    #[serde(flatten)]
    pub finding: Finding,
    /// How the reproducer that is handed out fails, or else how its first crash did.
    pub failure: Option<Failure>,
    /// MIR before IR, and smallest first.
    pub reproducers: Vec<ReproducerInfo>,
    /// Latest build first.
    pub results: Vec<BuildResult>,
    /// The findings that were merged into this one.
    pub duplicates: Vec<String>,
    /// Where those were reported.
    #[serde(default)]
    pub duplicate_links: Vec<DuplicateLink>,
    /// If it is a duplicate, the state that it had before.
    pub state_before_merge: Option<State>,
    /// The other findings of its cause.
    pub symptoms: Vec<Finding>,
    /// What joins the findings of its cause.
    pub evidence: Vec<Evidence>,
    /// The findings that a person has told apart from this one.
    pub apart_from: Vec<String>,
    /// Oldest first.
    pub history: Vec<Event>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, FromRow)]
pub struct DuplicateLink {
    pub id: String,
    pub link: String,
}

impl Detail {
    /// The failure's log, from LLVM's complaint on.
    pub fn gist(&self) -> &str {
        self.failure
            .as_ref()
            .map_or("", |failure| gist(&failure.log))
    }
}

/// The log from LLVM's complaint on. Before it, the verifier dumps the whole function.
pub(crate) fn gist(log: &str) -> &str {
    log[log.find("*** Bad machine code").unwrap_or(0)..].trim()
}

/// What is known of a finding on one build and target.
#[derive(Debug, Serialize, Deserialize, ToSchema, FromRow)]
pub struct BuildResult {
    pub build: String,
    pub version: String,
    pub assertions: bool,
    /// The time of the commit that it was built from, if that is known.
    pub committed: Option<i64>,
    pub target: String,
    pub crashes: u64,
    /// The worst outcome among the reproducers in the latest retest.
    pub outcome: Option<RetestOutcome>,
    /// It fails only from the MIR just before the pass: earlier passes hide the bug from the others.
    #[serde(default)]
    #[sqlx(skip)]
    pub only_before_pass: bool,
}

impl BuildResult {
    /// A crash outweighs reproducers that pass.
    pub fn verdict(&self) -> RetestOutcome {
        let retested = self
            .outcome
            .filter(|outcome| self.crashes == 0 || outcome.is_failure());
        retested.unwrap_or(RetestOutcome::Fails)
    }

    pub(crate) fn is_masked(&self, reproducers: &[ReproducerInfo]) -> bool {
        let worst = |before_pass| {
            let files = reproducers.iter().filter(|file| {
                file.target == self.target && (file.form == Form::SinglePass) == before_pass
            });
            files.filter_map(|file| file.retests.get(&self.build)).min()
        };
        self.crashes == 0
            && worst(true).is_some_and(|outcome| outcome.is_failure())
            && worst(false) == Some(&RetestOutcome::Passes)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, sqlx::Type)]
#[strum(serialize_all = "kebab-case")]
#[sqlx(rename_all = "kebab-case")]
pub enum EventKind {
    Found,
    Reopened,
    State,
    Note,
    Grouping,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, FromRow)]
pub struct Event {
    pub at: i64,
    pub kind: EventKind,
    /// The name of the token that was used.
    pub actor: Option<String>,
    pub text: String,
}

/// A finding that appeared or came back, as the feed and the webhook tell it.
#[derive(Debug)]
pub(crate) struct News {
    pub(crate) id: i64,
    pub(crate) event: Event,
    pub(crate) finding: Finding,
}

/// What became of a crash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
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
