//! Two people who change one finding at once.

use crate::{Finding, Rejection, State, Triage};

impl Triage {
    /// Drops what the sender left as they saw it, and what is so already.
    pub(super) fn rebased(mut self, now: &Finding) -> Result<Triage, Rejection> {
        let Some(seen) = self.seen.take() else {
            return Ok(self);
        };
        let given = |text: &Option<String>| text.as_deref().unwrap_or_default().trim().to_owned();

        // A state and its original are one decision.
        let asked = |state: State, original: &Option<String>| {
            self.state.is_none_or(|asked| asked == state)
                && (self.duplicate_of.is_none() || given(&self.duplicate_of) == given(original))
        };
        let mut state = None;
        if asked(seen.state, &seen.duplicate_of) || asked(now.state, &now.duplicate_of) {
            (self.state, self.duplicate_of) = (None, None);
        } else if (seen.state, given(&seen.duplicate_of)) != (now.state, given(&now.duplicate_of)) {
            state = Some(now.state);
        }

        let mut link = None;
        if self.link.is_none()
            || [&seen.link, &now.link]
                .map(given)
                .contains(&given(&self.link))
        {
            self.link = None;
        } else if given(&seen.link) != given(&now.link) {
            link = Some(given(&now.link));
        }
        match (state, link) {
            (None, None) => Ok(self),
            (state, link) => Err(Rejection::Changed { state, link }),
        }
    }
}
