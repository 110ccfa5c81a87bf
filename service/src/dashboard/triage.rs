//! The forms on a finding's page. One that is refused comes back with what was entered.

use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::{Deserialize, Serialize};

use super::finding::{Visit, show};
use super::{is_about_input, query, submission};
use crate::web::{App, Caller, Params, Shared};
use crate::{Choice, Error, Finding, Rejection, Result, Seen, Triage};

/// The browser sends every field, with what it held when the page was made.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct TriageForm {
    state: Option<crate::State>,
    link: Option<String>,
    duplicate_of: Option<String>,
    note: Option<String>,
    apart: Option<bool>,
    /// A target to split off, in place of any other change.
    split: Option<String>,
    seen_state: Option<crate::State>,
    seen_link: Option<String>,
    seen_duplicate_of: Option<String>,
    nonce: Option<String>,
}

impl TriageForm {
    fn change(&self, choice: &Choice) -> Triage {
        let merges = self.state == Some(crate::State::Duplicate);
        let original = self.duplicate_of.clone();
        Triage {
            state: self.state,
            target: choice.target.clone(),
            link: self.link.clone(),
            duplicate_of: original.filter(|original| merges && !original.trim().is_empty()),
            note: self.note.clone(),
            apart: self.apart,
            seen: self.seen_state.map(|state| Seen {
                state,
                link: self.seen_link.clone(),
                duplicate_of: self.seen_duplicate_of.clone(),
            }),
        }
    }
}

pub(super) struct Refusal {
    pub(super) error: Error,
    form: TriageForm,
}

/// What the triage form holds.
pub(super) struct Fields {
    pub(super) state: crate::State,
    pub(super) link: String,
    /// A link that was entered while someone else set theirs. Theirs stays unless this is entered again.
    pub(super) displaced_link: Option<String>,
    pub(super) duplicate_of: String,
    pub(super) note: String,
}

impl Fields {
    /// The finding as it is now, with the edits of a form that was refused.
    pub(super) fn of(finding: &Finding, refusal: Option<&Refusal>) -> Fields {
        let blank = TriageForm::default();
        let form = refusal.map_or(&blank, |refusal| &refusal.form);
        let text = |sent: &Option<String>, seen, now: &Option<String>| {
            let edited = sent.as_ref().filter(|_| sent != seen);
            edited.or(now.as_ref()).cloned().unwrap_or_default()
        };
        let conflicts = refusal.is_some_and(|refusal| {
            matches!(
                refusal.error,
                Error::Rejected(Rejection::Changed { link: Some(_), .. })
            )
        });
        let (link, displaced_link) = if conflicts {
            (&None, form.link.clone())
        } else {
            (&form.link, None)
        };
        Fields {
            displaced_link: displaced_link.filter(|link| !link.is_empty()),
            state: form
                .state
                .filter(|_| form.state != form.seen_state)
                .unwrap_or(finding.state),
            link: text(link, &form.seen_link, &finding.link),
            duplicate_of: text(
                &form.duplicate_of,
                &form.seen_duplicate_of,
                &finding.duplicate_of,
            ),
            note: form.note.clone().unwrap_or_default(),
        }
    }
}

pub(super) async fn save(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Params(choice): Params<Choice>,
    headers: HeaderMap,
    Form(form): Form<TriageForm>,
) -> Result<Response> {
    let submission = submission(form.nonce.as_deref(), &form)?;
    let asker = caller.asker(submission.as_deref());
    let saved = match &form.split {
        Some(target) => app
            .store
            .split(&id, target, asker)
            .await
            .map(|part| to_page(&part, &Choice::default())),
        None => app
            .store
            .triage(&id, form.change(&choice), asker)
            .await
            .map(|finding| to_page(&finding, &choice)),
    };
    match saved {
        Ok(response) => Ok(response),
        Err(error) => {
            refuse(
                &app,
                &Visit {
                    caller,
                    id,
                    choice,
                    headers,
                },
                Refusal { error, form },
            )
            .await
        }
    }
}

async fn refuse(app: &App, visit: &Visit, refusal: Refusal) -> Result<Response> {
    if !is_about_input(&refusal.error) {
        return Err(refusal.error);
    }
    let page = show(app, visit, Some(&refusal)).await?;
    Ok((refusal.error.status(), page).into_response())
}

fn to_page(finding: &Finding, choice: &Choice) -> Response {
    Redirect::to(&format!("/findings/{}{}", finding.id, query(choice))).into_response()
}
