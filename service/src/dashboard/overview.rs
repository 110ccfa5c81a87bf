//! The first page of the morning: what is new, what came back, and whether the fuzzers are well.

use askama::Template;
use axum::extract::State;
use axum::http::HeaderMap;
use mirfuzz_finding::words::quote;

use super::charts::{self, Bar, Growth, HeatMap};
use super::credibility::Evidence;
use super::format::{Count, DAY, Time};
use super::{Page, base_url, list, render};
use crate::model::{Filter, RunSummary, StateFilter, now};
use crate::server::Shared;
use crate::store::{Store, Tally};
use crate::{Cause, Result};

const RUNS_CHARTED: u32 = 30;
const ROWS: u32 = 12;

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    base: String,
    open: Tally,
    untriaged: Tally,
    crashes: u64,
    new: Selection,
    regressions: Selection,
    /// The most credible open findings, for a morning with nothing new.
    backlog: Option<Selection>,
    runs: Vec<RunSummary>,
    growth: Option<Growth>,
    rate_by_target: Vec<Bar>,
    rate_by_run: Vec<Bar>,
    heat: HeatMap,
}

/// The first few causes of a filter.
struct Selection {
    causes: Vec<Cause>,
    total: Tally,
    link: String,
}

impl Selection {
    async fn of(store: &Store, filter: Filter) -> Result<Selection> {
        let link = list::link(&filter);
        let filter = Filter {
            state: Some(StateFilter::Open),
            limit: Some(ROWS),
            ..filter
        };
        Ok(Selection {
            causes: store.causes(&filter).await?.causes,
            total: store.tally(&filter).await?,
            link,
        })
    }
}

pub(super) async fn page(State(app): Shared, headers: HeaderMap) -> Page {
    let store = &app.store;
    let runs = store.runs(RUNS_CHARTED).await?;
    let states = store.state_counts().await?;
    let [open, untriaged] = store
        .tallies(&Filter::default(), [StateFilter::Open, StateFilter::New])
        .await?;
    let new = Selection::of(
        store,
        Filter {
            since: Some(latest_start(&runs)),
            ..Filter::default()
        },
    )
    .await?;
    let backlog = match new.total.findings {
        0 => Some(Selection::of(store, Filter::default()).await?),
        _ => None,
    };
    render(&Overview {
        base: quote(&base_url(&app, &headers)),
        open,
        untriaged,
        crashes: states.iter().map(|count| count.crashes).sum(),
        new,
        regressions: Selection::of(
            store,
            Filter {
                regression: Some(true),
                ..Filter::default()
            },
        )
        .await?,
        backlog,
        growth: Growth::of(&store.discoveries().await?),
        rate_by_target: runs.first().map(charts::rate_by_target).unwrap_or_default(),
        rate_by_run: charts::rate_by_run(&runs),
        heat: HeatMap::of(&store.pass_counts().await?),
        runs,
    })
}

/// When the latest run began, or a day ago if there has been none. Runs that overlap, as the shards
/// of one campaign do, count as one.
fn latest_start(runs: &[RunSummary]) -> i64 {
    let latest = runs.first().map_or(now() - DAY, |run| run.started);
    runs.iter().fold(latest, |start, run| {
        if run.updated > start {
            run.started
        } else {
            start
        }
    })
}
