//! The list of findings. Its whole state is in the URL.

use std::collections::BTreeSet;

use askama::Template;
use axum::extract::State;
use mirfuzz_finding::{Mark, Oracle};
use serde::Serialize;
use strum::VariantArray;

use super::credibility::Evidence;
use super::format::{Count, Time};
use super::{Page, render};
use crate::Finding;
use crate::model::{Filter, Sort, StateFilter};
use crate::server::{Params, Shared};

#[derive(Template)]
#[template(path = "findings.html")]
struct List {
    /// Without its cursor, so that every link made from it leads to a first page.
    filter: Filter,
    menus: Vec<Menu>,
    findings: Vec<Finding>,
    total: u64,
    by_state: Vec<(crate::State, u64)>,
    next: Option<String>,
    is_first_page: bool,
}

struct Menu {
    name: &'static str,
    any: &'static str,
    /// Value, label and whether it is chosen.
    options: Vec<(String, String, bool)>,
}

impl Menu {
    fn of<T: Ord + Serialize>(
        name: &'static str,
        any: &'static str,
        mut choices: BTreeSet<T>,
        chosen: Option<T>,
        label: impl Fn(&T) -> String,
    ) -> Menu {
        let value = |choice: &T| {
            serde_json::json!(choice)
                .as_str()
                .unwrap_or_default()
                .to_owned()
        };
        let selected = chosen.as_ref().map(value);
        choices.extend(chosen);
        let option = |choice| {
            (
                value(choice),
                label(choice),
                selected == Some(value(choice)),
            )
        };
        Menu {
            name,
            any,
            options: choices.iter().map(option).collect(),
        }
    }
}

pub(super) async fn page(State(app): Shared, Params(mut filter): Params<Filter>) -> Page {
    let state = *filter.state.get_or_insert(StateFilter::Open);
    let by_state = app.store.count_by_state(&filter).await?;
    let page = app.store.findings(&filter).await?;
    let is_first_page = filter.cursor.take().is_none();
    let counts = app.store.pass_counts().await?;
    let passes = counts.iter().map(|count| &count.pass).collect();
    let targets = counts.iter().flat_map(|count| &count.targets).collect();
    let menus = vec![
        Menu::of(
            "target",
            "Any target",
            targets,
            filter.target.as_ref(),
            ToString::to_string,
        ),
        Menu::of(
            "pass",
            "Any pass",
            passes,
            filter.pass.as_ref(),
            ToString::to_string,
        ),
        Menu::of(
            "oracle",
            "Any oracle",
            Oracle::ALL.iter().copied().collect(),
            filter.oracle,
            ToString::to_string,
        ),
        Menu::of(
            "mark",
            "Any credibility",
            Mark::ALL.iter().copied().collect(),
            filter.mark,
            |mark| mark.label().to_owned(),
        ),
    ];
    render(&List {
        menus,
        findings: page.findings,
        total: state.total(&by_state),
        by_state,
        next: page.next.map(|cursor| {
            link(&Filter {
                cursor: Some(cursor),
                ..filter.clone()
            })
        }),
        is_first_page,
        filter,
    })
}

impl List {
    fn tabs(&self) -> impl Iterator<Item = (StateFilter, String, bool)> {
        StateFilter::VARIANTS.iter().copied().map(|state| {
            let filter = Filter {
                state: Some(state),
                ..self.filter.clone()
            };
            (state, link(&filter), self.filter.state == Some(state))
        })
    }

    fn is_sorted_by(&self, sort: Sort) -> bool {
        self.filter.sort.unwrap_or_default() == sort
    }

    fn sorted_by(&self, sort: Sort) -> String {
        link(&Filter {
            sort: Some(sort),
            ..self.filter.clone()
        })
    }

    /// The parts of the filter that have no control in the form: name, value and what to show.
    fn hidden(&self) -> Vec<(&'static str, String, Option<String>)> {
        let Filter {
            state,
            sort,
            since,
            run,
            build,
            regression,
            ..
        } = &self.filter;
        let kind = |regression| {
            if regression {
                "regressions"
            } else {
                "no regressions"
            }
        };
        let parts = [
            state.map(|state| ("state", state.to_string(), None)),
            sort.map(|sort| ("sort", sort.to_string(), None)),
            since.map(|since| {
                (
                    "since",
                    since.to_string(),
                    Some(format!("first seen since {}", since.timestamp())),
                )
            }),
            run.as_ref()
                .map(|run| ("run", run.clone(), Some(format!("new in run {run}")))),
            build.as_ref().map(|build| {
                (
                    "build",
                    build.clone(),
                    Some(format!("fails on build {build}")),
                )
            }),
            regression.map(|value| {
                (
                    "regression",
                    value.to_string(),
                    Some(kind(value).to_owned()),
                )
            }),
        ];
        parts.into_iter().flatten().collect()
    }

    fn query(&self) -> String {
        query(&self.filter)
    }
}

fn query(filter: &Filter) -> String {
    serde_urlencoded::to_string(filter).unwrap_or_default()
}

pub(super) fn link(filter: &Filter) -> String {
    format!("/findings?{}", query(filter))
}
