//! Parameters, downloads and errors, as HTTP carries them.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;

use super::App;
use crate::{Error, Filter, Rejection, Result};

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

/// The filter in a query string, with what the server's LLVM says of its pass.
pub(crate) struct Filtered(pub(crate) Filter);

impl FromRequestParts<Arc<App>> for Filtered {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let Params::<Filter>(mut filter) = Params::from_request_parts(parts, app).await?;
        if let Some(name) = &filter.pass {
            filter.pass_description = app.describe_pass(name).await;
        }
        Ok(Filtered(filter))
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
