//! The Atom feed of findings that are new or have come back.

use askama::Template;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;

use super::{base_url, query, render};
use crate::model::News;
use crate::units::{Time, now};
use crate::web::{Filtered, Shared};
use crate::{Choice, Result};

const ENTRIES: u32 = 100;

#[derive(Template)]
#[template(path = "feed.xml")]
struct Feed {
    base: String,
    /// The filter, and the part of it that a finding's page takes.
    query: String,
    choice: String,
    target: Option<String>,
    updated: i64,
    entries: Vec<News>,
}

pub(super) async fn feed(
    State(app): Shared,
    Filtered(filter): Filtered,
    headers: HeaderMap,
) -> Result<impl IntoResponse> {
    let entries = app.store.latest_news(&filter, ENTRIES).await?;
    let updated = entries
        .iter()
        .map(|entry| entry.event.at)
        .max()
        .unwrap_or_else(now);
    let feed = render(&Feed {
        base: base_url(&app, &headers),
        query: query(&filter),
        choice: query(&Choice {
            target: filter.target.clone(),
            ..Choice::default()
        }),
        target: filter.target,
        updated,
        entries,
    })?
    .0;
    // XML has no way to write these, not even an escape.
    let is_forbidden =
        |c: char| (c < ' ' && !"\t\n\r".contains(c)) || matches!(c, '\u{fffe}' | '\u{ffff}');
    Ok((
        [(header::CONTENT_TYPE, "application/atom+xml")],
        feed.replace(is_forbidden, "\u{fffd}"),
    ))
}
