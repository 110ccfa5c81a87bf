//! The first page of the morning: what is new, what came back, and whether the fuzzers are well.

use askama::Template;
use axum::extract::State;
use axum::http::HeaderMap;
use mirfuzz_finding::words::quote;
use tokio::try_join;

use super::charts::{self, Bar, Growth, HeatMap};
use super::credibility::Evidence;
use super::format::Count;
use super::{Page, base_url, list, render};
use crate::model::{Filter, RunSummary, StateFilter};
use crate::store::{Store, Tally};
use crate::units::{DAY, Time, now};
use crate::web::Shared;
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
        let (page, total) = try_join!(store.causes(&filter), store.tally(&filter))?;
        Ok(Selection {
            causes: page.causes,
            total,
            link,
        })
    }
}

pub(super) async fn page(State(app): Shared, headers: HeaderMap) -> Page {
    let store = &app.store;
    let runs = store.runs(RUNS_CHARTED).await?;
    let all = Filter::default();
    let recent = Filter {
        since: Some(latest_start(&runs)),
        ..Filter::default()
    };
    let regressed = Filter {
        regression: Some(true),
        ..Filter::default()
    };
    // Each reads every finding, on a connection of its own.
    let (new, regressions, [open, untriaged], states, passes, discoveries) = try_join!(
        Selection::of(store, recent),
        Selection::of(store, regressed),
        store.tallies(&all, [StateFilter::Open, StateFilter::New]),
        store.state_counts(),
        store.pass_counts(),
        store.discoveries(),
    )?;
    let backlog = match new.total.findings {
        0 => Some(Selection::of(store, all).await?),
        _ => None,
    };
    render(&Overview {
        base: quote(&base_url(&app, &headers)),
        open,
        untriaged,
        crashes: states.iter().map(|count| count.crashes).sum(),
        new,
        regressions,
        backlog,
        growth: Growth::of(&discoveries),
        rate_by_target: runs.first().map(charts::rate_by_target).unwrap_or_default(),
        rate_by_run: charts::rate_by_run(&runs),
        heat: HeatMap::of(&passes),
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
