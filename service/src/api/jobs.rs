//! Reduction jobs.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;

use super::PLAIN_TEXT;
use crate::model::{Job, JobRequest};
use crate::store::Asker;
use crate::web::{Shared, attachment};
use crate::{Rejection, Result};

/// Queues a failing file for reduction.
#[utoipa::path(post, path = "/jobs", request_body = JobRequest, responses((status = CREATED, body = Job)))]
pub(super) async fn add_job(
    State(app): Shared,
    Json(request): Json<JobRequest>,
) -> Result<(StatusCode, Json<Job>)> {
    Ok((
        StatusCode::CREATED,
        Json(app.queue()?.add(request, Asker::default()).await?),
    ))
}

/// The jobs, newest first.
#[utoipa::path(get, path = "/jobs", responses((status = OK, body = [Job])))]
pub(super) async fn jobs(State(app): Shared) -> Result<Json<Vec<Job>>> {
    app.store.jobs().await.map(Json)
}

/// One job.
#[utoipa::path(get, path = "/jobs/{id}", params(("id" = i64, Path)), responses((status = OK, body = Job)))]
pub(super) async fn job(State(app): Shared, Path(id): Path<i64>) -> Result<Json<Job>> {
    app.store.job(id).await.map(Json)
}

/// The result of a job that is done.
#[utoipa::path(get, path = "/jobs/{id}/reduced.mir", params(("id" = i64, Path)),
    responses((status = OK, body = String, content_type = "text/plain")))]
pub(super) async fn reduced(State(app): Shared, Path(id): Path<i64>) -> Result<Response> {
    let text = app.store.job_output(id).await?.reduced;
    Ok(attachment(&format!("reduced-{id}.mir"), PLAIN_TEXT, text))
}

/// The result, moved forward to just before the failing pass.
#[utoipa::path(get, path = "/jobs/{id}/single-pass.mir", params(("id" = i64, Path)),
    responses((status = OK, body = String, content_type = "text/plain")))]
pub(super) async fn single_pass(State(app): Shared, Path(id): Path<i64>) -> Result<Response> {
    let text = app.store.job_output(id).await?.single_pass;
    let file = "single-pass";
    let text = text.ok_or(Rejection::NoJobOutput { id, file })?;
    let name = format!("reduced-{id}.single-pass.mir");
    Ok(attachment(&name, PLAIN_TEXT, text))
}
