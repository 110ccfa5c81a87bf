//! What all handlers share: parameters, downloads, errors and security headers.

use axum::body::{Body, to_bytes};
use axum::extract::{FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Json, http};
use serde::de::DeserializeOwned;

use crate::model::Problem;
use crate::{Error, Rejection, Result, dashboard, limits};

/// Pages load nothing from elsewhere and run no inline script, whatever they come to contain.
const SECURITY_HEADERS: [(HeaderName, &str); 3] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
];

/// A query string in which an empty value, as a form sends it, is no value.
pub(crate) struct Params<T>(pub(crate) T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let pairs = parts.uri.query().unwrap_or_default().split('&');
        let given: Vec<&str> = pairs
            .filter(|pair| {
                pair.split_once('=')
                    .is_some_and(|(_, value)| !value.is_empty())
            })
            .collect();
        let parsed = serde_urlencoded::from_str(&given.join("&"));
        parsed
            .map(Params)
            .map_err(|error| Rejection::BadQuery(error).into())
    }
}

/// A download. `name` is made by the server, never taken from an upload.
pub(crate) fn attachment(name: &str, content_type: &str, body: impl Into<Body>) -> Response {
    let headers = [
        (header::CONTENT_TYPE, content_type.to_owned()),
        (
            header::CONTENT_DISPOSITION,
            format!("attachment; filename=\"{name}\""),
        ),
    ];
    (headers, body.into()).into_response()
}

impl Error {
    pub(crate) fn status(&self) -> StatusCode {
        match self {
            Error::Rejected(rejection) => rejection.status(),

            Error::Busy => StatusCode::SERVICE_UNAVAILABLE,
            Error::DiskFull | Error::Disk => StatusCode::INSUFFICIENT_STORAGE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = self.status();
        if status.is_server_error() {
            tracing::error!("{self}");
        }
        (status, self.to_string()).into_response()
    }
}

/// Errors, ours and axum's alike, arrive here as plain text, and leave as JSON or as a page.
pub(super) async fn finish(request: Request, next: Next) -> Response {
    let is_api = request.uri().path().starts_with("/api/");
    let mut response = next.run(request).await;
    let content_type = response.headers().get(header::CONTENT_TYPE);
    // A form that is refused comes back with its own explanation.
    let is_page = content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/html"));
    if !is_page && (response.status().is_client_error() || response.status().is_server_error()) {
        let (parts, body) = response.into_parts();
        response = explain(parts, body, is_api).await;
    }
    let headers = response.headers_mut();
    for (name, value) in SECURITY_HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    headers
        .entry(header::CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-cache"));
    response
}

async fn explain(mut parts: http::response::Parts, body: Body, is_api: bool) -> Response {
    let mut add = |name, value| drop(parts.headers.insert(name, HeaderValue::from_static(value)));
    match parts.status {
        StatusCode::UNAUTHORIZED => add(header::WWW_AUTHENTICATE, "Basic realm=\"mirfuzz\""),
        StatusCode::TOO_MANY_REQUESTS => add(header::RETRY_AFTER, "1"),
        StatusCode::UNPROCESSABLE_ENTITY => parts.status = StatusCode::BAD_REQUEST,
        _ => {}
    }
    parts.headers.remove(header::CONTENT_TYPE);
    parts.headers.remove(header::CONTENT_LENGTH);
    let text = to_bytes(body, limits::LOG_BYTES).await.unwrap_or_default();
    let error = match String::from_utf8_lossy(&text) {
        text if text.is_empty() => parts.status.to_string(),
        text => text.into_owned(),
    };
    if is_api {
        (parts, Json(Problem { error })).into_response()
    } else {
        let page = dashboard::error_page(parts.status, error);
        (parts, page).into_response()
    }
}
