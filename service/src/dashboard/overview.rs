//! The first page of the morning: what was found, what was tested, and whether the fuzzers are well.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use axum::extract::State;
use axum::http::HeaderMap;
use mirfuzz_finding::words::quote;
use serde::{Deserialize, Serialize};
use tokio::try_join;

use super::charts::{self, Bar, Growth, HeatMap};
use super::credibility::Evidence;
use super::format::Count;
use super::selection::Selection;
use super::{Page, base_url, list, query, render};
use crate::model::back_end::{BackEnd, is_among};
use crate::model::{Filter, RunSummary, StateFilter};
use crate::store::{HarmCount, Tally};
use crate::units::{DAY, HOUR, Time, now};
use crate::web::{Params, Shared};

/// A campaign of more shards than this is summed up from its latest.
const RUNS_READ: u32 = 64;
/// The shards of one campaign begin within this time.
const STAGGER: i64 = HOUR;

#[derive(Serialize, Deserialize)]
pub(super) struct Viewer {
    target: Option<String>,
}

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview<'a> {
    base: String,
    filter: Filter,
    /// Those that have findings, each with its page.
    back_ends: BTreeMap<&'static str, String>,
    open: Tally,
    untriaged: Tally,
    harms: Vec<HarmCount>,
    /// What is new is from this time on.
    since: i64,
    new: Selection,
    regressions: Selection,
    /// The most harmful open findings, unless they are all new.
    backlog: Option<Selection>,
    runs: &'a [RunSummary],
    /// Those since then that failed, were lost or tested nothing.
    troubled: Vec<&'a RunSummary>,
    /// The cases since then, by back end.
    tested: Vec<Bar>,
    versions: BTreeSet<&'a str>,
    growth: Option<Growth>,
    heat: HeatMap,
}

pub(super) async fn page(
    State(app): Shared,
    Params(Viewer { target }): Params<Viewer>,
    headers: HeaderMap,
) -> Page {
    let store = &app.store;
    let runs = &store.runs(RUNS_READ).await?;
    let since = latest_start(runs);
    let filter = Filter {
        target,
        ..Filter::default()
    };
    let recent = Filter {
        since: Some(since),
        ..filter.clone()
    };
    let regressed = Filter {
        regression: Some(true),
        ..filter.clone()
    };
    let unsettled = Filter {
        state: Some(StateFilter::Open),
        ..filter.clone()
    };
    // Each reads every finding, on a connection of its own.
    let (new, regressions, [open, untriaged], harms, passes, discoveries) = try_join!(
        Selection::of(store, recent),
        Selection::of(store, regressed),
        store.tallies(&filter, [StateFilter::Open, StateFilter::New]),
        store.harm_counts(&unsettled),
        store.pass_counts(),
        store.discoveries(&filter),
    )?;
    let backlog = match new.total.findings < open.findings {
        true => Some(Selection::of(store, filter.clone()).await?),
        false => None,
    };
    let back_ends = passes
        .iter()
        .flat_map(|count| &count.targets)
        .filter_map(|target| BackEnd::of(target));
    let address = |one: &BackEnd| {
        (
            one.name,
            query(&Viewer {
                target: Some(one.name.to_owned()),
            }),
        )
    };
    let latest = runs.iter().filter(|run| run.started >= since);
    let is_chosen = |target: &str| {
        filter
            .target
            .as_ref()
            .is_none_or(|names| is_among(target, names))
    };
    render(&Overview {
        base: quote(&base_url(&app, &headers)),
        back_ends: back_ends.map(address).collect(),
        open,
        untriaged,
        harms,
        since,
        new,
        regressions,
        backlog,
        runs,
        troubled: runs
            .iter()
            .filter(|run| run.updated >= since && run.trouble().is_some())
            .collect(),
        tested: charts::cases_by_back_end(latest.clone(), is_chosen),
        versions: latest.map(|run| &*run.version).collect(),
        growth: Growth::of(&discoveries),
        heat: HeatMap::of(&passes, is_chosen, &filter),
        filter: filter.clone(),
    })
}

impl Overview<'_> {
    fn open_link(&self) -> String {
        list::link(&self.filter)
    }

    fn harm_link(&self, count: &HarmCount) -> String {
        list::link(&Filter {
            harm: Some(count.harm),
            ..self.filter.clone()
        })
    }

    /// That nothing is new can be said only if something was tested.
    fn backlog_heading(&self) -> &'static str {
        match self.new.total.causes == 0 && self.troubled.is_empty() && self.cases() > 0 {
            true => "Nothing new. Still open",
            false => "Still open",
        }
    }

    fn cases(&self) -> u64 {
        self.tested.iter().map(|bar| bar.counts.cases).sum()
    }

    fn llvm(&self) -> String {
        Vec::from_iter(self.versions.iter().copied()).join(", ")
    }
}

/// When the latest campaign began, or a day ago if there has been none. Its shards are the runs that
/// began shortly before the latest, and were still going then.
fn latest_start(runs: &[RunSummary]) -> i64 {
    let latest = runs.first().map_or(now() - DAY, |run| run.started);
    let shards = runs
        .iter()
        .filter(|run| run.started >= latest - STAGGER && run.updated > latest);
    shards.map(|run| run.started).min().unwrap_or(latest)
}
