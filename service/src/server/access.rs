//! Who may read and who may write.
//!
//! A server is open only while it listens on loopback and its database has never had a token, or
//! was opened on purpose. Open or not, a page from another origin can change nothing.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::Response;
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::web::{App, Caller, Shared};
use crate::{Permission, Rejection, Result};

pub(super) async fn check(
    State(app): Shared,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let needed = if request.method().is_safe() {
        Permission::Read
    } else {
        Permission::Write
    };
    if needed == Permission::Write && is_cross_origin(request.headers()) {
        return Err(Rejection::OtherOrigin.into());
    }
    let caller = identify(&app, request.headers(), needed).await?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

async fn identify(app: &App, headers: &HeaderMap, needed: Permission) -> Result<Caller> {
    if let Some(secret) = secret(headers)
        && let Some(token) = app.store.token(&secret).await?
    {
        if token.scope < needed {
            return Err(Rejection::ReadOnly { token: token.name }.into());
        }
        return Ok(Caller {
            token: Some(token.name),
            may_write: token.scope >= Permission::Write,
        });
    }
    if !is_loopback(app.address.ip()) || app.store.is_closed().await? {
        return Err(Rejection::TokenNeeded.into());
    }
    // Otherwise a site could point its own name at 127.0.0.1, and become the same origin.
    if !text(headers, header::HOST.as_str()).is_some_and(is_loopback_name) {
        return Err(Rejection::OtherHost.into());
    }
    Ok(Caller {
        token: None,
        may_write: true,
    })
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers
        .get(name)
        .map(|value| value.to_str().unwrap_or_default())
}

/// Programs send a bearer token. Browsers and feed readers send it as a password, with any name.
fn secret(headers: &HeaderMap) -> Option<String> {
    let (scheme, credentials) = text(headers, header::AUTHORIZATION.as_str())?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("basic") {
        let pair = String::from_utf8(BASE64_STANDARD.decode(credentials).ok()?).ok()?;
        return Some(pair.split_once(':')?.1.trim().to_owned());
    }
    scheme
        .eq_ignore_ascii_case("bearer")
        .then(|| credentials.trim().to_owned())
}

/// Browsers send `Sec-Fetch-Site` to loopback and HTTPS addresses, and `Origin` with every POST.
/// A request with neither is not from a page.
fn is_cross_origin(headers: &HeaderMap) -> bool {
    if let Some(site) = text(headers, "sec-fetch-site") {
        return !matches!(site, "same-origin" | "none");
    }
    text(headers, header::ORIGIN.as_str()).is_some_and(|origin| {
        origin
            .split_once("://")
            .is_none_or(|(_, host)| Some(host) != text(headers, header::HOST.as_str()))
    })
}

pub(super) fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}

fn is_loopback_name(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(is_loopback)
    })
}
