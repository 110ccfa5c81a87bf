//! The list of findings. Its whole state is in the URL.

use std::collections::BTreeSet;

use askama::Template;
use axum::extract::State;
use mirfuzz_finding::{Mark, Oracle};
use serde::Serialize;

use super::credibility::Evidence;
use super::format::Count;
use super::{Page, query, render};
use crate::model::{Filter, Sort, StateFilter};
use crate::store::Tally;
use crate::units::Time;
use crate::web::{Params, Shared};
use crate::{Cause, Choice};

const STATES: [StateFilter; 8] = {
    use StateFilter::*;
    [
        Open, New, Confirmed, Reported, Fixed, Ignored, Duplicate, All,
    ]
};
const SORTS: [(Sort, &str); 5] = [
    (Sort::Credibility, "Most harmful first"),
    (Sort::Size, "Smallest first"),
    (Sort::Count, "Most crashes first"),
    (Sort::FirstSeen, "Newest first"),
    (Sort::LastSeen, "Latest crash first"),
];

#[derive(Template)]
#[template(path = "findings.html")]
struct List {
    /// Without its cursor, so that every link made from it leads to a first page.
    filter: Filter,
    menus: Vec<Menu>,
    causes: Vec<Cause>,
    total: Tally,
    tallies: [Tally; STATES.len()],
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
    let tallies = app.store.tallies(&filter, STATES).await?;
    let total = STATES
        .into_iter()
        .zip(tallies)
        .find(|(tab, _)| *tab == state);
    let page = app.store.causes(&filter).await?;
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
        causes: page.causes,
        total: total.map(|(_, tally)| tally).unwrap_or_default(),
        tallies,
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
    fn tabs(&self) -> impl Iterator<Item = (StateFilter, Tally, String, bool)> {
        STATES.into_iter().zip(self.tallies).map(|(state, tally)| {
            let filter = Filter {
                state: Some(state),
                ..self.filter.clone()
            };
            (
                state,
                tally,
                link(&filter),
                self.filter.state == Some(state),
            )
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
            cause,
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
            cause
                .as_ref()
                .map(|cause| ("cause", cause.clone(), Some(format!("of cause {cause}")))),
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

    /// What a finding's page needs to show the file whose size is listed.
    fn choice(&self) -> String {
        query(&Choice {
            target: self.filter.target.clone(),
            ..Choice::default()
        })
    }
}

pub(super) fn link(filter: &Filter) -> String {
    format!("/findings{}", query(filter))
}
