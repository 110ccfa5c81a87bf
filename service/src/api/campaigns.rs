//! What campaigns send and ask.

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use mirfuzz_finding::Crash;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::model::{DatedBuild, KnownBuild, RunReport, RunSummary, Smallest, Tested};
use crate::web::{Params, Shared};
use crate::{Receipt, Result, limits};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Age {
    /// The seconds for which the upload has waited, while the server was down.
    age: Option<f64>,
}

impl Age {
    fn duration(&self) -> Result<Duration> {
        limits::duration(self.age.unwrap_or_default())
    }
}

/// Records a crash. Sending a key again counts nothing, but may bring smaller reproducers.
#[utoipa::path(post, path = "/crashes", params(Age), request_body = Crash,
    responses((status = OK, body = Receipt)))]
pub(super) async fn submit(
    State(app): Shared,
    Params(age): Params<Age>,
    Json(crash): Json<Crash>,
) -> Result<Json<Receipt>> {
    app.store.submit(crash, age.duration()?).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Target {
    /// Any target, if it is left out.
    target: Option<String>,
}

/// How small a signature's reproducers are already, to tell whether another is worth reducing.
#[utoipa::path(get, path = "/signatures/{id}/smallest", params(("id" = String, Path), Target),
    responses((status = OK, body = Smallest)))]
pub(super) async fn smallest(
    State(app): Shared,
    Path(id): Path<String>,
    Params(Target { target }): Params<Target>,
) -> Result<Json<Smallest>> {
    let instructions = app.store.smallest_reduced(&id, target.as_deref()).await?;
    Ok(Json(Smallest { instructions }))
}

/// Starts, updates or finishes a run.
#[utoipa::path(post, path = "/runs", params(Age), request_body = RunReport,
    responses((status = OK, body = RunReport)))]
pub(super) async fn report_run(
    State(app): Shared,
    Params(age): Params<Age>,
    Json(report): Json<RunReport>,
) -> Result<Json<RunReport>> {
    app.store.report_run(&report, age.duration()?).await?;
    Ok(Json(report))
}

/// The latest 200 runs, latest first.
#[utoipa::path(get, path = "/runs", responses((status = OK, body = [RunSummary])))]
pub(super) async fn runs(State(app): Shared) -> Result<Json<Vec<RunSummary>>> {
    app.store.runs(limits::RUNS_LISTED).await.map(Json)
}

/// One run.
#[utoipa::path(get, path = "/runs/{id}", params(("id" = String, Path)), responses((status = OK, body = RunSummary)))]
pub(super) async fn run(State(app): Shared, Path(id): Path<String>) -> Result<Json<RunSummary>> {
    app.store.run(&id).await.map(Json)
}

/// What a run has reached of a patch or a pass, and the opcodes and passes that it has not touched.
#[utoipa::path(get, path = "/runs/{id}/tested", params(("id" = String, Path)), responses((status = OK, body = Tested)))]
pub(super) async fn tested(State(app): Shared, Path(id): Path<String>) -> Result<Json<Tested>> {
    app.store.tested(&id).await.map(Json)
}

/// The LLVM builds that have been seen, latest first.
#[utoipa::path(get, path = "/builds", responses((status = OK, body = [KnownBuild])))]
pub(super) async fn builds(State(app): Shared) -> Result<Json<Vec<KnownBuild>>> {
    app.store.builds().await.map(Json)
}

/// Records when a build's source was committed, which orders the builds of one version.
#[utoipa::path(post, path = "/builds", request_body = DatedBuild,
    responses((status = OK, body = DatedBuild)))]
pub(super) async fn date_build(
    State(app): Shared,
    Json(dated): Json<DatedBuild>,
) -> Result<Json<DatedBuild>> {
    app.store.date_build(&dated).await?;
    Ok(Json(dated))
}
