//! The JSON API, and its OpenAPI document.

mod archive;
mod campaigns;
mod causes;
mod findings;
mod jobs;
mod reproducers;

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Json, Router};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, Ref, ResponseBuilder};
use utoipa::{Modify, OpenApi};

use crate::model::Problem;
use crate::web::App;

const PLAIN_TEXT: &str = "text/plain; charset=utf-8";

pub(crate) fn routes() -> Router<Arc<App>> {
    let routes = Router::new()
        .route("/findings", get(findings::list).patch(findings::triage_all))
        .route(
            "/findings/{id}",
            get(findings::show).patch(findings::triage),
        )
        .route("/findings/{id}/reproducer.mir", get(reproducers::download))
        .route(
            "/findings/{id}/reproducer.ll",
            get(reproducers::download_ir),
        )
        .route("/findings/{id}/reproducer", get(reproducers::leading))
        .route("/findings/{id}/report.md", get(reproducers::report))
        .route(
            "/findings/{id}/reproducers",
            get(reproducers::reproducers).post(reproducers::add_reproducer),
        )
        .route("/findings/{id}/retests", post(findings::retest))
        .route("/findings/{id}/split", post(findings::split))
        .route("/causes", get(causes::causes).post(causes::join))
        .route("/reproducers.tar", get(archive::archive))
        .route("/crashes", post(campaigns::submit))
        .route("/signatures/{id}/smallest", get(campaigns::smallest))
        .route("/runs", get(campaigns::runs).post(campaigns::report_run))
        .route("/runs/{id}", get(campaigns::run))
        .route("/runs/{id}/tested", get(campaigns::tested))
        .route(
            "/builds",
            get(campaigns::builds).post(campaigns::date_build),
        )
        .route("/jobs", get(jobs::jobs).post(jobs::add_job))
        .route("/jobs/{id}", get(jobs::job))
        .route("/jobs/{id}/reduced.ll", get(jobs::reduced_ir))
        .route("/jobs/{id}/reduced.mir", get(jobs::reduced))
        .route("/jobs/{id}/single-pass.mir", get(jobs::single_pass))
        .route("/openapi.json", get(async || Json(Document::openapi())));
    Router::new().nest("/api/v1", routes)
}

#[derive(OpenApi)]
#[openapi(
    info(title = "mirfuzz", description = "Findings in LLVM's back ends. Times are seconds since 1970."),
    servers((url = "/api/v1")),
    paths(
        findings::list, findings::show, findings::triage, findings::triage_all, causes::causes, causes::join,
        reproducers::reproducers, reproducers::add_reproducer, reproducers::leading,
        reproducers::download, reproducers::download_ir, reproducers::report,
        findings::retest, findings::split, archive::archive, campaigns::submit, campaigns::smallest,
        campaigns::runs, campaigns::run, campaigns::tested, campaigns::report_run, campaigns::builds, campaigns::date_build,
        jobs::jobs, jobs::add_job, jobs::job, jobs::reduced_ir, jobs::reduced, jobs::single_pass,
    ),
    components(schemas(Problem)),
    security((), ("token" = [])),
    modifiers(&Common),
)]
struct Document;

/// Adds what all operations share: the token and the form of an error.
struct Common;

impl Modify for Common {
    fn modify(&self, document: &mut utoipa::openapi::OpenApi) {
        let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
        document
            .components
            .get_or_insert_default()
            .add_security_scheme("token", bearer);
        let problem = ResponseBuilder::new()
            .description("An error, with its cause.")
            .content(
                "application/json",
                Content::new(Some(Ref::from_schema_name("Problem"))),
            )
            .build();
        for path in document.paths.paths.values_mut() {
            for operation in [&mut path.get, &mut path.post, &mut path.patch]
                .into_iter()
                .flatten()
            {
                operation.tags = None;
                operation
                    .responses
                    .responses
                    .insert("default".to_owned(), problem.clone().into());
            }
        }
    }
}
