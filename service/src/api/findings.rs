//! Reading and triaging findings.

use axum::extract::{Path, State};
use axum::{Extension, Json};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::model::{BulkTriage, Detail, Filter, Page, Retest, Triage, Triaged};
use crate::web::{Caller, Filtered, Params, Shared};
use crate::{Finding, Result, Retested};

/// A page of findings.
#[utoipa::path(get, path = "/findings", params(Filter), responses((status = OK, body = Page)))]
pub(super) async fn list(State(app): Shared, Filtered(filter): Filtered) -> Result<Json<Page>> {
    app.store.findings(&filter).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Viewer {
    /// Gives it as a list under this filter does.
    target: Option<String>,
}

/// One finding, in full. A prefix of its id will do.
#[utoipa::path(get, path = "/findings/{id}", params(("id" = String, Path), Viewer), responses((status = OK, body = Detail)))]
pub(super) async fn show(
    State(app): Shared,
    Path(id): Path<String>,
    Params(Viewer { target }): Params<Viewer>,
) -> Result<Json<Detail>> {
    app.store.detail(&id, target.as_deref()).await.map(Json)
}

/// Changes a finding's state or link, merges it into another, or adds a note.
#[utoipa::path(patch, path = "/findings/{id}", params(("id" = String, Path)),
    request_body = Triage, responses((status = OK, body = Finding)))]
pub(super) async fn triage(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Json(change): Json<Triage>,
) -> Result<Json<Finding>> {
    app.store
        .triage(&id, change, caller.asker(None))
        .await
        .map(Json)
}

/// Makes one change to several findings: to all of them, or to none.
#[utoipa::path(patch, path = "/findings", request_body = BulkTriage, responses((status = OK, body = Triaged)))]
pub(super) async fn triage_all(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Json(bulk): Json<BulkTriage>,
) -> Result<Json<Triaged>> {
    let findings = app
        .store
        .triage_all(bulk.changes(), caller.asker(None))
        .await?;
    Ok(Json(Triaged { findings }))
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
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Json(split): Json<Split>,
) -> Result<Json<Finding>> {
    app.store
        .split(&id, &split.target, caller.asker(None))
        .await
        .map(Json)
}
