//! A choice and an order of findings, as it is written in a URL.

use mirfuzz_finding::{Mark, Oracle};
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};
use utoipa::{IntoParams, ToSchema};

use super::{Finding, State};

/// `open` is new, confirmed or reported. `all` is everything but duplicates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum StateFilter {
    Open,
    New,
    Confirmed,
    Reported,
    Fixed,
    Ignored,
    Duplicate,
    All,
}

impl StateFilter {
    /// The sum of the counts whose state it takes in.
    pub(crate) fn total(self, counts: &[(State, u64)]) -> u64 {
        let takes_in = |state: State| match self {
            StateFilter::Open => state.is_open(),
            StateFilter::All => state != State::Duplicate,
            one => <&str>::from(one) == state.name(),
        };
        let taken = counts.iter().filter(|(state, _)| takes_in(*state));
        taken.map(|(_, count)| count).sum()
    }
}

/// The most credible, newest, last seen, most frequent or smallest come first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(Display)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Sort {
    #[default]
    Credibility,
    FirstSeen,
    LastSeen,
    Count,
    Size,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct Filter {
    /// Words that must all occur in the title, pass, targets or id, in either case.
    pub(crate) q: Option<String>,
    #[param(inline)]
    pub(crate) state: Option<StateFilter>,
    #[param(inline)]
    pub(crate) oracle: Option<Oracle>,
    pub(crate) target: Option<String>,
    pub(crate) pass: Option<String>,
    /// A credibility mark that the finding must have.
    #[param(inline)]
    pub(crate) mark: Option<Mark>,
    /// The id of a build that it fails on.
    pub(crate) build: Option<String>,
    /// The id of the run that found it first.
    pub(crate) run: Option<String>,
    /// First seen at or after this time.
    pub(crate) since: Option<i64>,
    pub(crate) regression: Option<bool>,
    #[param(inline)]
    pub(crate) sort: Option<Sort>,
    /// The `next` of the previous page.
    pub(crate) cursor: Option<String>,
    /// The size of a page: 100 by default, and at most 1000.
    pub(crate) limit: Option<u32>,
}

impl Filter {
    pub(crate) const DEFAULT_LIMIT: u32 = 100;
    pub(crate) const MAX_LIMIT: u32 = 1000;
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Page {
    pub(crate) findings: Vec<Finding>,
    /// The cursor of the next page, or null on the last.
    pub(crate) next: Option<String>,
}
