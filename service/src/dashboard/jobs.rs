//! Uploading a file for reduction, and watching the job.

use askama::Template;
use axum::Extension;
use axum::extract::multipart::MultipartError;
use axum::extract::{Multipart, Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use mirfuzz_finding::words;
use serde::Serialize;

use super::format::Count;
use super::listing::Listing;
use super::{Page, is_about_input, nonce, render, submission};
use crate::jobs::ORACLES;
use crate::limits::FILE_BYTES;
use crate::model::{Job, JobRequest, JobState};
use crate::units::{Bytes, Time};
use crate::web::{App, Caller, Shared};
use crate::{Error, Rejection, Result};

#[derive(Template)]
#[template(path = "reduce.html")]
struct UploadPage<'a> {
    unavailable: Option<Error>,
    may_write: bool,
    nonce: String,
    form: &'a UploadForm,
    /// Why the form that was sent started no job.
    error: Option<&'a Error>,
    limit: Bytes,
    jobs: Vec<Job>,
}

#[derive(Default, Serialize)]
struct UploadForm {
    name: String,
    text: String,
    args: String,
    /// Empty for the one that the file names.
    oracle: String,
    nonce: Option<String>,
}

pub(super) async fn form(State(app): Shared, Extension(caller): Extension<Caller>) -> Page {
    show(&app, &caller, &UploadForm::default(), None).await
}

async fn show(app: &App, caller: &Caller, form: &UploadForm, error: Option<&Error>) -> Page {
    render(&UploadPage {
        unavailable: app.queue().err(),
        may_write: caller.may_write,
        nonce: nonce()?,
        form,
        error,
        limit: Bytes(FILE_BYTES),
        jobs: app.store.jobs().await?,
    })
}

pub(super) async fn upload(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    fields: Multipart,
) -> Result<Response> {
    let mut form = UploadForm::default();
    let added = async {
        form.read(fields).await?;
        let submission = submission(form.nonce.as_deref(), &form)?;
        app.queue()?
            .add(form.request()?, caller.asker(submission.as_deref()))
            .await
    };
    match added.await {
        Ok(job) => Ok(Redirect::to(&format!("/reduce/{}", job.id)).into_response()),
        Err(error) if is_about_input(&error) => {
            let page = show(&app, &caller, &form, Some(&error)).await?;
            Ok((error.status(), page).into_response())
        }
        Err(error) => Err(error),
    }
}

impl UploadForm {
    async fn read(&mut self, mut fields: Multipart) -> Result<(), Rejection> {
        while let Some(field) = fields
            .next_field()
            .await
            .map_err(|error| unreadable(error, "the upload"))?
        {
            let name = field.name().unwrap_or_default().to_owned();
            let file = field.file_name().unwrap_or(&name).to_owned();
            let bytes = field
                .bytes()
                .await
                .map_err(|error| unreadable(error, &file))?;
            let text = String::from_utf8_lossy(&bytes).into_owned();
            match name.as_str() {
                "file" => (self.name, self.text) = (file, text),
                "args" => self.args = text,
                "oracle" => self.oracle = text,
                "nonce" => self.nonce = Some(text),
                _ => {}
            }
        }
        Ok(())
    }

    fn request(&self) -> Result<JobRequest, Rejection> {
        let oracle = (!self.oracle.is_empty()).then(|| self.oracle.parse());
        Ok(JobRequest {
            name: self.name.clone(),
            text: self.text.clone(),
            args: words::split(&self.args).ok_or(Rejection::OpenQuote)?,
            oracle: oracle.transpose().map_err(Rejection::UnknownOracle)?,
        })
    }
}

fn unreadable(error: MultipartError, what: &str) -> Rejection {
    match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => Rejection::TooLarge {
            field: what.to_owned(),
            limit: FILE_BYTES,
        },
        _ => Rejection::BadUpload(error),
    }
}

#[derive(Template)]
#[template(path = "job.html")]
struct JobPage<'a> {
    job: Job,
    /// Each with its heading and its name in the API. The first is the main one.
    results: Vec<(&'static str, &'static str, Listing<'a>)>,
}

pub(super) async fn page(State(app): Shared, Path(id): Path<String>) -> Page {
    let job = app.store.job(&id).await?;
    let output = app.store.job_output(&job).await?;
    let files = [
        ("Reduced IR", "reduced.ll", &output.ir),
        ("Reduced MIR", "reduced.mir", &output.mir),
        (
            "The failing pass alone",
            "single-pass.mir",
            &output.single_pass,
        ),
    ];
    let results = files.into_iter().filter_map(|(heading, name, text)| {
        Some((heading, name, Listing::file(text.as_ref()?, None)))
    });
    render(&JobPage {
        job,
        results: results.collect(),
    })
}
