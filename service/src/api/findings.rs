//! Reading and triaging findings.

use axum::extract::{Path, State};
use axum::response::Response;
use axum::{Extension, Json};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::PLAIN_TEXT;
use crate::model::{Detail, Filter, Page, Retest, Triage};
use crate::server::{Caller, Params, Shared, attachment};
use crate::{Finding, Result, Retested, StoredReproducer};

/// A page of findings.
#[utoipa::path(get, path = "/findings", params(Filter), responses((status = OK, body = Page)))]
pub(super) async fn list(State(app): Shared, Params(filter): Params<Filter>) -> Result<Json<Page>> {
    app.store.findings(&filter).await.map(Json)
}

/// One finding, in full.
#[utoipa::path(get, path = "/findings/{id}", params(("id" = String, Path)), responses((status = OK, body = Detail)))]
pub(super) async fn show(State(app): Shared, Path(id): Path<String>) -> Result<Json<Detail>> {
    app.store.detail(&id).await.map(Json)
}

/// Changes a finding's state or link, merges it into another, or adds a note.
#[utoipa::path(patch, path = "/findings/{id}", params(("id" = String, Path)),
    request_body = Triage, responses((status = OK, body = Finding)))]
pub(super) async fn triage(
    State(app): Shared,
    Extension(Caller(actor)): Extension<Caller>,
    Path(id): Path<String>,
    Json(change): Json<Triage>,
) -> Result<Json<Finding>> {
    app.store
        .triage(&id, &change, actor.as_deref())
        .await
        .map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Choice {
    /// The id of another reproducer than the smallest.
    reproducer: Option<String>,
}

/// The smallest reproducer, as a file.
#[utoipa::path(get, path = "/findings/{id}/reproducer.mir", params(("id" = String, Path), Choice),
    responses((status = OK, body = String, content_type = "text/plain")))]
pub(super) async fn download(
    State(app): Shared,
    Path(id): Path<String>,
    Params(Choice { reproducer }): Params<Choice>,
) -> Result<Response> {
    let chosen = reproducer.as_deref();
    let text = app.store.reproducer(&id, chosen).await?.text;
    Ok(attachment(&file_name(&id, chosen, &text), PLAIN_TEXT, text))
}

/// Both ids are hashes, so the name is safe anywhere. `llc` tells IR from MIR by the extension.
pub(crate) fn file_name(finding: &str, reproducer: Option<&str>, text: &str) -> String {
    let is_ir = text
        .trim_start_matches('\u{feff}')
        .trim_start()
        .starts_with(';');
    let extension = if is_ir { "ll" } else { "mir" };
    match reproducer {
        Some(reproducer) => format!("{finding}-{reproducer}.{extension}"),
        None => format!("{finding}.{extension}"),
    }
}

/// Every reproducer with its text, smallest first.
#[utoipa::path(get, path = "/findings/{id}/reproducers", params(("id" = String, Path)),
    responses((status = OK, body = [StoredReproducer])))]
pub(super) async fn reproducers(
    State(app): Shared,
    Path(id): Path<String>,
) -> Result<Json<Vec<StoredReproducer>>> {
    app.store.reproducers(&id).await.map(Json)
}

/// Records what the reproducers did on a build, which may fix or reopen the finding.
#[utoipa::path(post, path = "/findings/{id}/retests", params(("id" = String, Path)),
    request_body = Retest, responses((status = OK, body = Retested)))]
pub(super) async fn retest(
    State(app): Shared,
    Path(id): Path<String>,
    Json(retest): Json<Retest>,
) -> Result<Json<Retested>> {
    app.store.record_retest(&id, &retest).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
pub(super) struct Split {
    target: String,
}

/// Moves one target's crashes to a finding of their own, and returns that.
#[utoipa::path(post, path = "/findings/{id}/split", params(("id" = String, Path)),
    request_body = Split, responses((status = OK, body = Finding)))]
pub(super) async fn split(
    State(app): Shared,
    Extension(Caller(actor)): Extension<Caller>,
    Path(id): Path<String>,
    Json(split): Json<Split>,
) -> Result<Json<Finding>> {
    app.store
        .split(&id, &split.target, actor.as_deref())
        .await
        .map(Json)
}
