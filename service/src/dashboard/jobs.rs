//! Uploading a file for reduction, and watching the job.

use askama::Template;
use axum::extract::multipart::MultipartError;
use axum::extract::{Multipart, Path, State};
use axum::http::StatusCode;
use axum::response::Redirect;

use super::format::{Count, Time};
use super::listing::Listing;
use super::{Page, render};
use crate::jobs::ORACLES;
use crate::model::{Job, JobRequest, JobState};
use crate::server::Shared;
use crate::{Error, Rejection, Result, limits};

#[derive(Template)]
#[template(path = "reduce.html")]
struct Upload {
    unavailable: Option<Error>,
    jobs: Vec<Job>,
}

pub(super) async fn form(State(app): Shared) -> Page {
    render(&Upload {
        unavailable: app.queue().err(),
        jobs: app.store.jobs().await?,
    })
}

pub(super) async fn upload(State(app): Shared, mut form: Multipart) -> Result<Redirect> {
    let mut request = JobRequest::default();
    while let Some(field) = form.next_field().await.map_err(refusal)? {
        let name = field.name().unwrap_or_default().to_owned();
        let file_name = field.file_name().unwrap_or_default().to_owned();
        let text = String::from_utf8(field.bytes().await.map_err(refusal)?.into());
        let text = text.map_err(|_| Rejection::NotText {
            file: file_name.clone(),
        })?;
        match name.as_str() {
            "file" => (request.name, request.text) = (file_name, text),
            "args" => request.args = shlex::split(&text).ok_or(Rejection::OpenQuote)?,
            "oracle" => request.oracle = Some(text.parse().map_err(Rejection::UnknownOracle)?),
            _ => {}
        }
    }
    let job = app.queue()?.add(request).await?;
    Ok(Redirect::to(&format!("/reduce/{}", job.id)))
}

fn refusal(error: MultipartError) -> Rejection {
    match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => Rejection::TooLarge {
            field: "the file".to_owned(),
            limit: limits::FILE_BYTES,
        },
        _ => Rejection::BadUpload(error),
    }
}

#[derive(Template)]
#[template(path = "job.html")]
struct JobPage<'a> {
    job: Job,
    listing: Option<Listing<'a>>,
    single_pass: Option<Listing<'a>>,
}

pub(super) async fn page(State(app): Shared, Path(id): Path<i64>) -> Page {
    let job = app.store.job(id).await?;
    let output = match job.state {
        JobState::Done => Some(app.store.job_output(id).await?),
        _ => None,
    };
    let output = output.as_ref();
    let single_pass = output.and_then(|output| output.single_pass.as_ref());
    render(&JobPage {
        job,
        listing: output.map(|output| Listing::file(&output.reduced, None)),
        single_pass: single_pass.map(|text| Listing::file(text, None)),
    })
}
