//! Running stored reproducers on another build.

use std::collections::BTreeMap;

use mirfuzz_finding::Build;
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr};
use utoipa::ToSchema;

use super::State;

/// What a reproducer did. The outcome of several is the least of theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, IntoStaticStr, sqlx::Type)]
#[strum(serialize_all = "kebab-case", const_into_str)]
#[sqlx(rename_all = "kebab-case")]
#[schema(as = Outcome)]
pub enum RetestOutcome {
    Fails,
    Flaky,
    Passes,
    NoLongerParses,
}

impl RetestOutcome {
    pub const fn name(self) -> &'static str {
        self.into_str()
    }

    pub fn is_failure(self) -> bool {
        self <= RetestOutcome::Flaky
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Retest {
    pub(crate) build: Build,
    /// By the id of the reproducer.
    pub(crate) outcomes: BTreeMap<String, RetestOutcome>,
}

/// A finding's state around a retest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Retested {
    pub before: State,
    pub after: State,
    /// The state stays, since it is not known whether this build is later than another that
    /// disagrees with it.
    #[serde(default)]
    pub order_unknown: bool,
}
