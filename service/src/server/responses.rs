//! What every response gets: security headers, and for an error its explanation.

use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Json, http};

use crate::model::Problem;
use crate::{dashboard, limits};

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

/// Errors, ours and axum's alike, arrive here as plain text, and leave as JSON or as a page.
pub(super) async fn finish(request: Request, next: Next) -> Response {
    let is_api = request.uri().path().starts_with("/api/");
    let is_live_update = request.headers().contains_key("x-live-update");
    let mut response = next.run(request).await;
    let content_type = response.headers().get(header::CONTENT_TYPE);
    // A form that is refused comes back with its own explanation.
    let is_page = content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/html"));
    if !is_page && (response.status().is_client_error() || response.status().is_server_error()) {
        let (parts, body) = response.into_parts();
        response = explain(parts, body, is_api).await;
    }
    let headers = response.headers_mut();
    if is_live_update {
        // The browser would ask for a password, and keep the answer from the page meanwhile.
        headers.remove(header::WWW_AUTHENTICATE);
    }
    for (name, value) in SECURITY_HEADERS {
        headers.insert(name, HeaderValue::from_static(value));
    }
    // Or Back would show a page as it was before a change.
    let caching = if is_page { "no-store" } else { "no-cache" };
    headers
        .entry(header::CACHE_CONTROL)
        .or_insert(HeaderValue::from_static(caching));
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
