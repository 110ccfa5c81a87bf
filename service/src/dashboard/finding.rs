//! The page of one finding, and its triage forms.

use askama::Template;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::Redirect;
use axum::{Extension, Form};
use mirfuzz_finding::Failure;
use serde::Deserialize;
use strum::VariantArray;

use super::credibility::Evidence;
use super::format::{Count, Time};
use super::listing::Listing;
use super::{Page, base_url, list, render, report};
use crate::api::file_name;
use crate::model::{BuildResult, Detail, EventKind, Filter, ReproducerInfo, Triage};
use crate::server::{Caller, Params, Shared};
use crate::store::form_name;
use crate::{Finding, Rejection, Result, RetestOutcome, StoredReproducer, run_lines};

const STATES: &[crate::State] = crate::State::VARIANTS;

#[derive(Template)]
#[template(path = "finding.html")]
struct FindingPage<'a> {
    detail: &'a Detail,
    finding: &'a Finding,
    failure: Option<&'a Failure>,
    gist: &'a str,
    shown: Option<Shown<'a>>,
    instruction: Option<Listing<'a>>,
    diff: Option<Listing<'a>>,
}

/// The reproducer that the page is about.
struct Shown<'a> {
    reproducer: &'a StoredReproducer,
    download: String,
    command: Option<String>,
    /// The command, after one that downloads the file.
    fetch_and_run: String,
    listing: Listing<'a>,
    draft: String,
}

#[derive(Deserialize)]
pub(super) struct Choice {
    reproducer: Option<String>,
}

pub(super) async fn page(
    State(app): Shared,
    Extension(Caller(token)): Extension<Caller>,
    Path(id): Path<String>,
    Params(Choice { reproducer: chosen }): Params<Choice>,
    headers: HeaderMap,
) -> Page {
    let detail = &app.store.detail(&id).await?;
    let chosen = chosen.as_deref();
    let reproducer = match detail.reproducers[..] {
        [] => None,
        _ => Some(app.store.reproducer(&id, chosen).await?),
    };
    let failure = reproducer
        .as_ref()
        .map(|shown| &shown.failure)
        .or(detail.failure.as_ref());
    let instruction = failure.and_then(|failure| failure.instruction.as_deref());

    let shown = reproducer.as_ref().map(|reproducer| {
        let file = file_name(&id, chosen, &reproducer.text);
        let query = chosen
            .map(|chosen| format!("?reproducer={chosen}"))
            .unwrap_or_default();
        let download = format!("/api/v1/findings/{id}/reproducer.mir{query}");
        let command = run_lines::shell_command(&reproducer.text, &file);
        let url = run_lines::quoted(&(base_url(&app, &headers) + &download));
        let login = if token.is_some() {
            " -H \"Authorization: Bearer $MIRFUZZ_TOKEN\""
        } else {
            ""
        };
        Shown {
            fetch_and_run: format!(
                "curl -fsS{login} -o {file} {url} &&\n{}",
                command.as_deref().unwrap_or_default()
            ),
            listing: Listing::file(&reproducer.text, instruction),
            draft: report::draft(detail, reproducer, &file, command.as_deref()),
            reproducer,
            download,
            command,
        }
    });
    let comparison = failure.and_then(|failure| failure.comparison.as_ref());
    render(&FindingPage {
        detail,
        finding: &detail.finding,
        failure,
        gist: failure.map_or("", |failure| report::gist(&failure.log)),
        shown,
        instruction: instruction.map(|instruction| Listing::file(instruction, None)),
        diff: comparison.map(|comparison| Listing::diff(comparison, instruction)),
    })
}

impl FindingPage<'_> {
    fn same_pass(&self) -> String {
        list::link(&Filter {
            pass: Some(self.finding.pass.clone()),
            ..Filter::default()
        })
    }

    /// The smallest reproducer that earns the finding's marks, if the one shown does not.
    fn more_credible(&self) -> Option<&ReproducerInfo> {
        let all = self.detail.reproducers.iter();
        let mut credible = all.filter(|file| file.marks == self.finding.marks);
        let is_shown = credible.clone().any(|file| self.is_shown(&file.id));
        credible.next().filter(|_| !is_shown)
    }

    fn is_shown(&self, reproducer: &str) -> bool {
        self.shown
            .as_ref()
            .is_some_and(|shown| shown.reproducer.id == reproducer)
    }
}

impl BuildResult {
    /// A crash outweighs reproducers that pass.
    pub(super) fn verdict(&self) -> RetestOutcome {
        let retested = self
            .outcome
            .filter(|outcome| self.crashes == 0 || *outcome <= RetestOutcome::Flaky);
        retested.unwrap_or(RetestOutcome::Fails)
    }
}

pub(super) async fn triage(
    State(app): Shared,
    Extension(Caller(actor)): Extension<Caller>,
    Path(id): Path<String>,
    Form(mut change): Form<Triage>,
) -> Result<Redirect> {
    // The form sends every field, whichever state is chosen.
    let merges = change.state == Some(crate::State::Duplicate);
    change
        .duplicate_of
        .take_if(|original| !merges || original.trim().is_empty());
    Ok(to_page(
        &app.store.triage(&id, &change, actor.as_deref()).await?,
    ))
}

pub(super) async fn split(
    State(app): Shared,
    Extension(Caller(actor)): Extension<Caller>,
    Path(id): Path<String>,
    Form(filter): Form<Filter>,
) -> Result<Redirect> {
    let target = filter.target.ok_or_else(|| Rejection::Empty {
        field: "the target".to_owned(),
    })?;
    Ok(to_page(
        &app.store.split(&id, &target, actor.as_deref()).await?,
    ))
}

fn to_page(finding: &Finding) -> Redirect {
    Redirect::to(&format!("/findings/{}", finding.id))
}
