//! A choice and an order of findings, as it is written in a URL.

use mirfuzz_finding::{Mark, Oracle};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};
use utoipa::{IntoParams, ToSchema};

use super::{Finding, Harm, id};

/// `open` is new, confirmed or reported. `all` is everything but duplicates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum StateFilter {
    Open,
    New,
    Confirmed,
    Reported,
    Fixed,
    Ignored,
    Duplicate,
    All,
}

/// The most harmful and credible, newest, last seen, most frequent or smallest come first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Sort {
    #[default]
    Credibility,
    FirstSeen,
    LastSeen,
    Count,
    Size,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// Words and quoted phrases that must all occur in the title, pass, oracle, targets or id, in
    /// either case; or a line that LLVM or mirfuzz printed.
    pub q: Option<String>,
    #[param(inline)]
    pub state: Option<StateFilter>,
    #[param(inline)]
    pub oracle: Option<Oracle>,
    /// Targets and back ends, with commas between them, such as `riscv64,AArch64`.
    pub target: Option<String>,
    /// As LLVM describes it, or as `-run-pass` names it.
    pub pass: Option<String>,
    /// What an LLVM says of `pass`, if that is a name for `-run-pass`.
    #[serde(skip)]
    pub pass_description: Option<String>,
    #[param(inline)]
    pub harm: Option<Harm>,
    /// Whether the reproducer that is handed out is in LLVM IR.
    pub ir: Option<bool>,
    /// The id of its cause.
    pub cause: Option<String>,
    /// A credibility mark that the finding must have.
    #[param(inline)]
    pub mark: Option<Mark>,
    /// The id of a build that it fails on.
    pub build: Option<String>,
    /// The id of the run that found it first.
    pub run: Option<String>,
    /// First seen at or after this time.
    pub since: Option<i64>,
    pub regression: Option<bool>,
    #[param(inline)]
    pub sort: Option<Sort>,
    /// The `next` of the previous page.
    pub cursor: Option<String>,
    /// The size of a page: 100 by default, and at most 1000.
    pub limit: Option<u32>,
}

impl Filter {
    pub(crate) const DEFAULT_LIMIT: u32 = 100;
    pub(crate) const MAX_LIMIT: u32 = 1000;

    /// Whether the search is for one finding, which is then wanted in whatever state it is.
    pub fn names_finding(&self) -> bool {
        /// Fewer may be a word, such as `dead` or `bf16`.
        const LEAST_DIGITS: usize = 6;
        let first = self
            .q
            .as_deref()
            .and_then(|text| text.split_whitespace().next());
        first
            .and_then(id::prefix)
            .is_some_and(|digits| digits.len() >= LEAST_DIGITS)
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Page {
    pub(crate) findings: Vec<Finding>,
    /// The cursor of the next page, or null on the last.
    pub(crate) next: Option<String>,
}
