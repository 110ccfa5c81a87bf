//! A finding's files, and the report that is drafted from them.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use mirfuzz_finding::script::handed_out;

use super::PLAIN_TEXT;
use crate::model::{Addition, file_name};
use crate::web::{App, Params, Shared, attachment};
use crate::{Choice, Finding, Language, Result, StoredReproducer};

/// Every reproducer with its text: MIR before IR, and smallest first.
#[utoipa::path(get, path = "/findings/{id}/reproducers", params(("id" = String, Path)),
    responses((status = OK, body = [StoredReproducer])))]
pub(super) async fn reproducers(
    State(app): Shared,
    Path(id): Path<String>,
) -> Result<Json<Vec<StoredReproducer>>> {
    app.store.reproducers(&id).await.map(Json)
}

/// Offers another reproducer, such as one in IR. It counts no crash.
#[utoipa::path(post, path = "/findings/{id}/reproducers", params(("id" = String, Path)),
    request_body = Addition, responses((status = OK, body = Finding)))]
pub(super) async fn add_reproducer(
    State(app): Shared,
    Path(id): Path<String>,
    Json(addition): Json<Addition>,
) -> Result<Json<Finding>> {
    app.store.add_reproducer(&id, addition).await.map(Json)
}

/// The reproducer that the page leads with.
#[utoipa::path(get, path = "/findings/{id}/reproducer", params(("id" = String, Path), Choice),
    responses((status = OK, body = StoredReproducer)))]
pub(super) async fn leading(
    State(app): Shared,
    Path(id): Path<String>,
    Params(choice): Params<Choice>,
) -> Result<Json<StoredReproducer>> {
    let mut reproducer = app.store.reproducer(&id, &choice, None).await?;
    reproducer.text = handed_out(&reproducer.text);
    Ok(Json(reproducer))
}

/// The best reproducer in MIR, as a file. It is IR only if there is no MIR.
#[utoipa::path(get, path = "/findings/{id}/reproducer.mir", params(("id" = String, Path), Choice),
    responses((status = OK, body = String, content_type = "text/plain")))]
pub(super) async fn download(
    State(app): Shared,
    Path(id): Path<String>,
    Params(choice): Params<Choice>,
) -> Result<Response> {
    file(&app, &id, &choice).await
}

/// The best reproducer in IR, as a file.
#[utoipa::path(get, path = "/findings/{id}/reproducer.ll", params(("id" = String, Path), Choice),
    responses((status = OK, body = String, content_type = "text/plain")))]
pub(super) async fn download_ir(
    State(app): Shared,
    Path(id): Path<String>,
    Params(choice): Params<Choice>,
) -> Result<Response> {
    let language = Some(Language::Ir);
    file(&app, &id, &Choice { language, ..choice }).await
}

async fn file(app: &App, id: &str, choice: &Choice) -> Result<Response> {
    let id = app.store.finding(id).await?.id;
    let text = app
        .store
        .reproducer(&id, choice, Some(Language::Mir))
        .await?
        .text;
    let name = file_name(&id, choice.reproducer.as_deref(), &text);
    Ok(attachment(&name, PLAIN_TEXT, handed_out(&text)))
}

/// A draft of a bug report for LLVM.
#[utoipa::path(get, path = "/findings/{id}/report.md", params(("id" = String, Path), Choice),
    responses((status = OK, body = String, content_type = "text/markdown")))]
pub(super) async fn report(
    State(app): Shared,
    Path(id): Path<String>,
    Params(choice): Params<Choice>,
) -> Result<impl IntoResponse> {
    let draft = crate::report::of(&app.store, &id, &choice).await?;
    Ok((
        [(header::CONTENT_TYPE, "text/markdown; charset=utf-8")],
        draft,
    ))
}
