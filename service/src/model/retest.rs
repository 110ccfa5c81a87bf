//! Running stored reproducers on another build.

use std::collections::BTreeMap;

use mirfuzz_finding::Build;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::State;

keywords! {
    /// What a reproducer did. The outcome of several is the least of theirs.
    #[non_exhaustive]
    pub enum Outcome {
        Fails = "fails",
        Flaky = "flaky",
        Passes = "passes",
        NoLongerParses = "no-longer-parses",
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Retest {
    pub(crate) build: Build,
    /// By the id of the reproducer.
    pub(crate) outcomes: BTreeMap<String, Outcome>,
}

/// A finding's state around a retest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[non_exhaustive]
pub struct Retested {
    pub before: State,
    pub after: State,
}
