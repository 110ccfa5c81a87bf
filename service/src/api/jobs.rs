//! Reduction jobs.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;

use super::PLAIN_TEXT;
use crate::model::{Job, JobOutput, JobRequest};
use crate::store::Asker;
use crate::web::{App, Shared, attachment};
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
pub(super) async fn job(State(app): Shared, Path(id): Path<String>) -> Result<Json<Job>> {
    app.store.job(&id).await.map(Json)
}

/// The result in IR, of an upload in IR.
#[utoipa::path(get, path = "/jobs/{id}/reduced.ll", params(("id" = i64, Path)),
    responses((status = OK, body = String, content_type = "text/plain")))]
pub(super) async fn reduced_ir(State(app): Shared, Path(id): Path<String>) -> Result<Response> {
    download(&app, &id, ".ll", |output| output.ir).await
}

/// The result in MIR, unless the failure shows only from IR.
#[utoipa::path(get, path = "/jobs/{id}/reduced.mir", params(("id" = i64, Path)),
    responses((status = OK, body = String, content_type = "text/plain")))]
pub(super) async fn reduced(State(app): Shared, Path(id): Path<String>) -> Result<Response> {
    download(&app, &id, ".mir", |output| output.mir).await
}

/// The result, moved forward to just before the failing pass.
#[utoipa::path(get, path = "/jobs/{id}/single-pass.mir", params(("id" = i64, Path)),
    responses((status = OK, body = String, content_type = "text/plain")))]
pub(super) async fn single_pass(State(app): Shared, Path(id): Path<String>) -> Result<Response> {
    download(&app, &id, ".single-pass.mir", |output| output.single_pass).await
}

async fn download(
    app: &App,
    id: &str,
    file: &'static str,
    part: fn(JobOutput) -> Option<String>,
) -> Result<Response> {
    let job = app.store.job(id).await?;
    let (id, text) = (job.id, part(app.store.job_output(&job).await?));
    let text = text.ok_or(Rejection::NoJobOutput { id, file })?;
    Ok(attachment(&format!("reduced-{id}{file}"), PLAIN_TEXT, text))
}
