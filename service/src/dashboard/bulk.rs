//! The form under the list, which triages the findings that are ticked.

use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use serde::Serialize;

use super::{is_about_input, list, submission};
use crate::web::{Caller, Filtered, Shared};
use crate::{Finding, Result, Seen, Triage};

#[derive(Default, Serialize)]
pub(super) struct BulkForm {
    /// Each as [`Finding::tick`] gives it.
    ticks: Vec<String>,
    pub(super) state: String,
    pub(super) link: String,
    pub(super) duplicate_of: String,
    pub(super) note: String,
    nonce: Option<String>,
}

impl Finding {
    /// Its id, and what the page showed of it.
    pub(super) fn tick(&self) -> String {
        format!(
            "{},{},{}",
            self.id,
            self.state,
            self.duplicate_of.as_deref().unwrap_or_default()
        )
    }
}

impl BulkForm {
    fn of(fields: Vec<(String, String)>) -> BulkForm {
        let mut form = BulkForm::default();
        for (name, value) in fields {
            match &*name {
                "finding" => form.ticks.push(value),
                "state" => form.state = value,
                "link" => form.link = value,
                "duplicate_of" => form.duplicate_of = value,
                "note" => form.note = value,
                "nonce" => form.nonce = Some(value),
                _ => {}
            }
        }
        form
    }

    pub(super) fn has(&self, finding: &Finding) -> bool {
        self.ticks.iter().any(|tick| tick.starts_with(&finding.id))
    }

    fn changes(&self, target: Option<&String>) -> Vec<(String, Triage)> {
        let state = self.state.parse().ok();
        let given = |text: &String, under| {
            Some(text.clone()).filter(|text| state == Some(under) && !text.trim().is_empty())
        };
        let change = |tick: &String| {
            let mut parts = tick.split(',');
            let id = parts.next().unwrap_or_default().to_owned();
            let seen = parts.next().and_then(|state| state.parse().ok());
            let change = Triage {
                state,
                target: target.cloned(),
                // No link was shown, so none is replaced.
                seen: seen.map(|state| Seen {
                    state,
                    link: None,
                    duplicate_of: parts.next().map(str::to_owned),
                }),
                link: given(&self.link, crate::State::Reported),
                duplicate_of: given(&self.duplicate_of, crate::State::Duplicate),
                note: Some(self.note.clone()),
                apart: None,
            };
            (id, change)
        };
        self.ticks.iter().map(change).collect()
    }
}

pub(super) async fn save(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Filtered(filter): Filtered,
    Form(fields): Form<Vec<(String, String)>>,
) -> Result<Response> {
    let form = BulkForm::of(fields);
    let submission = submission(form.nonce.as_deref(), &form)?;
    let changes = form.changes(filter.target.as_ref());
    match app
        .store
        .triage_all(changes, caller.asker(submission.as_deref()))
        .await
    {
        Ok(_) => Ok(Redirect::to(&list::link(&filter)).into_response()),
        Err(error) if is_about_input(&error) => {
            let page = list::show(&app, &caller, filter, &form, Some(&error)).await?;
            Ok((error.status(), page).into_response())
        }
        Err(error) => Err(error),
    }
}
