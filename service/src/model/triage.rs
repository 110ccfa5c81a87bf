//! What a person changes of a finding.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Finding, State};

/// A change to a finding. What is left out stays as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Triage {
    pub state: Option<State>,
    /// The targets that the sender speaks for, as a filter names them. `ignored` then holds for
    /// those alone. Any other state is the whole finding's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// An `http` or `https` address, which the state `reported` needs. An empty one removes it.
    pub link: Option<String>,
    /// The finding to merge this one into: its id, a prefix of that, or its page's address. Any
    /// other state undoes the merge.
    pub duplicate_of: Option<String>,
    /// Added to the history.
    pub note: Option<String>,
    /// True takes it out of its cause, whatever the evidence. False lets the evidence decide again.
    pub apart: Option<bool>,
    /// The finding as the sender last saw it. What equals that is no change, and a change to what
    /// someone else has changed since is refused with status 409.
    pub seen: Option<Seen>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Seen {
    pub state: State,
    pub link: Option<String>,
    pub duplicate_of: Option<String>,
}

/// One change to several findings. It is made to all of them, or to none.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BulkTriage {
    pub(crate) ids: Vec<String>,
    pub(crate) change: Triage,
}

impl BulkTriage {
    pub(crate) fn changes(self) -> Vec<(String, Triage)> {
        self.ids
            .into_iter()
            .map(|id| (id, self.change.clone()))
            .collect()
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub(crate) struct Triaged {
    pub(crate) findings: Vec<Finding>,
}
