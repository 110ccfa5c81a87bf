//! The pages, rendered on the server from `dashboard/templates`.

mod bulk;
mod charts;
mod credibility;
mod feed;
mod finding;
mod format;
mod highlight;
mod jobs;
mod list;
mod listing;
mod overview;
mod runs;
mod selection;
mod triage;

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use mirfuzz_finding::digest;
use serde::Serialize;

use crate::model::random_hex;
use crate::web::App;
use crate::{Error, Result};

/// Name, media type and content.
const ASSETS: [(&str, &str, &str); 5] = [
    (
        "/assets/forms.js",
        "text/javascript",
        include_str!("../../dashboard/assets/forms.js"),
    ),
    (
        "/assets/live.js",
        "text/javascript",
        include_str!("../../dashboard/assets/live.js"),
    ),
    (
        "/assets/style.css",
        "text/css",
        include_str!("../../dashboard/assets/style.css"),
    ),
    (
        "/assets/app.js",
        "text/javascript",
        include_str!("../../dashboard/assets/app.js"),
    ),
    (
        "/assets/icon.svg",
        "image/svg+xml",
        include_str!("../../dashboard/assets/icon.svg"),
    ),
];

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(overview::page))
        .route("/findings", get(list::page).post(bulk::save))
        .route("/findings/{id}", get(finding::page).post(triage::save))
        .route("/runs", get(runs::list))
        .route("/runs/{id}", get(runs::page))
        .route("/reduce", get(jobs::form).post(jobs::upload))
        .route("/reduce/{id}", get(jobs::page))
        .route("/feed.atom", get(feed::feed))
}

pub(crate) fn assets() -> Router<Arc<App>> {
    ASSETS
        .into_iter()
        .fold(Router::new(), |router, (path, media_type, content)| {
            router.route(
                path,
                get(async move || ([(header::CONTENT_TYPE, media_type)], content)),
            )
        })
}

type Page = Result<Html<String>>;

fn render(template: &impl Template) -> Page {
    Ok(Html(
        template.render().map_err(askama::Error::into_io_error)?,
    ))
}

/// What tells one showing of a form from another. The form sends it back.
fn nonce() -> Result<String> {
    Ok(random_hex::<16>()?)
}

/// Equal for two requests that send one showing of a form with the same contents.
fn submission(nonce: Option<&str>, contents: &impl Serialize) -> Result<Option<String>> {
    let contents = serde_json::to_string(contents)?;
    Ok(nonce.map(|nonce| digest([nonce, &contents])))
}

/// The errors that a person can mend by changing what they entered, and so are shown by the form.
fn is_about_input(error: &Error) -> bool {
    error.status().is_client_error()
}

fn query(parameters: &impl Serialize) -> String {
    match serde_urlencoded::to_string(parameters).unwrap_or_default() {
        query if query.is_empty() => query,
        query => format!("?{query}"),
    }
}

fn base_url(app: &App, headers: &HeaderMap) -> String {
    app.base_url(
        headers
            .get(header::HOST)
            .and_then(|host| host.to_str().ok()),
    )
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage {
    status: StatusCode,
    message: String,
}

pub(crate) fn error_page(status: StatusCode, message: String) -> Response {
    render(&ErrorPage { status, message }).into_response()
}
