//! The list of campaigns, and the page of one.

use askama::Template;
use axum::extract::{Path, State};

use super::charts::{self, Bar};
use super::credibility::Evidence;
use super::format::Count;
use super::selection::Selection;
use super::{Page, render};
use crate::model::{RunSummary, Tested};
use crate::units::Time;
use crate::web::Shared;
use crate::{Filter, StateFilter, limits};

#[derive(Template)]
#[template(path = "runs.html")]
struct Runs {
    runs: Vec<RunSummary>,
}

pub(super) async fn list(State(app): Shared) -> Page {
    render(&Runs {
        runs: app.store.runs(limits::RUNS_LISTED).await?,
    })
}

#[derive(Template)]
#[template(path = "run.html")]
struct RunPage {
    run: RunSummary,
    found: Selection,
    targets: Vec<Bar>,
    oracles: Vec<Bar>,
    tested: Tested,
}

pub(super) async fn page(State(app): Shared, Path(id): Path<String>) -> Page {
    let (run, tested) = (app.store.run(&id).await?, app.store.tested(&id).await?);
    let filter = Filter {
        run: Some(id),
        state: Some(StateFilter::All),
        ..Filter::default()
    };
    render(&RunPage {
        found: Selection::of(&app.store, filter).await?,
        targets: charts::bars(run.statistics.targets.clone()),
        oracles: charts::bars(run.statistics.oracles.clone()),
        run,
        tested,
    })
}
