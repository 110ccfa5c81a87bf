//! The HTTP client of uploads and webhooks.

use std::sync::Arc;
use std::time::Duration;

use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::TlsConfig;

use crate::{Rejection, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

/// A client that hands back every status, and follows no redirect.
pub(crate) fn agent() -> Agent {
    #[allow(
        deprecated,
        reason = "ring builds in a fraction of the time that aws-lc takes"
    )]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    Agent::config_builder()
        .tls_config(
            TlsConfig::builder()
                .unversioned_rustls_crypto_provider(ring)
                .build(),
        )
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_global(Some(REQUEST_TIMEOUT))
        .http_status_as_error(false)
        .max_redirects(0)
        .user_agent(concat!("mirfuzz/", env!("CARGO_PKG_VERSION")))
        .build()
        .into()
}

pub(crate) fn check_url(url: &str) -> Result<()> {
    let uri = url.parse::<Uri>().unwrap_or_default();
    match uri.scheme_str() {
        Some("http" | "https") => Ok(()),
        _ => Err(Rejection::NotHttp {
            url: url.to_owned(),
        }
        .into()),
    }
}
