//! What a person changes of a finding.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Finding, State};
use crate::Rejection;

/// A change to a finding. What is left out stays as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Triage {
    pub state: Option<State>,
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

impl Triage {
    /// Drops what the sender left as they saw it, and what is so already.
    pub(crate) fn rebased(mut self, now: &Finding) -> Result<Triage, Rejection> {
        let Some(seen) = self.seen.take() else {
            return Ok(self);
        };
        let given = |text: &Option<String>| text.as_deref().unwrap_or_default().trim().to_owned();

        // A state and its original are one decision.
        let asked = |state: State, original: &Option<String>| {
            self.state.is_none_or(|asked| asked == state)
                && (self.duplicate_of.is_none() || given(&self.duplicate_of) == given(original))
        };
        if asked(seen.state, &seen.duplicate_of) || asked(now.state, &now.duplicate_of) {
            (self.state, self.duplicate_of) = (None, None);
        } else if (seen.state, given(&seen.duplicate_of)) != (now.state, given(&now.duplicate_of)) {
            return Err(Rejection::StateChanged { now: now.state });
        }

        if self.link.is_none()
            || [&seen.link, &now.link]
                .map(given)
                .contains(&given(&self.link))
        {
            self.link = None;
        } else if given(&seen.link) != given(&now.link) {
            return Err(Rejection::LinkChanged {
                now: now.link.clone(),
            });
        }
        Ok(self)
    }
}
