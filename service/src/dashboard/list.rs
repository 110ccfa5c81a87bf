//! The list of findings. Its whole state is in the URL.

use std::collections::BTreeSet;

use askama::Template;
use axum::Extension;
use axum::extract::State;
use mirfuzz_finding::{Mark, Oracle};
use serde::Serialize;
use strum::VariantArray;

use super::bulk::BulkForm;
use super::credibility::Evidence;
use super::format::Count;
use super::{Page, nonce, query, render};
use crate::model::back_end::BackEnd;
use crate::model::{Filter, Sort, StateFilter};
use crate::store::Tally;
use crate::units::Time;
use crate::web::{App, Caller, Filtered, Shared};
use crate::{Cause, Choice, Error, Harm};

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
struct List<'a> {
    /// Without its cursor, so that every link made from it leads to a first page.
    filter: Filter,
    menus: Vec<Menu>,
    causes: Vec<Cause>,
    total: Tally,
    tallies: [Tally; STATES.len()],
    next: Option<String>,
    previous: Option<String>,
    /// This page's own address, with its cursor.
    address: String,
    may_write: bool,
    nonce: String,
    form: &'a BulkForm,
    /// Why the form that was sent changed nothing.
    error: Option<&'a Error>,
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
        let value = |choice: &T| match serde_json::json!(choice) {
            serde_json::Value::String(word) => word,
            other => other.to_string(),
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

pub(super) async fn page(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Filtered(filter): Filtered,
) -> Page {
    show(&app, &caller, filter, &BulkForm::default(), None).await
}

pub(super) async fn show(
    app: &App,
    caller: &Caller,
    mut filter: Filter,
    form: &BulkForm,
    error: Option<&Error>,
) -> Page {
    if filter.names_finding() && filter.state.is_none_or(|state| state == StateFilter::Open) {
        filter.state = Some(StateFilter::All);
    }
    let state = *filter.state.get_or_insert(StateFilter::Open);
    let tallies = app.store.tallies(&filter, STATES).await?;
    let total = STATES
        .into_iter()
        .zip(tallies)
        .find(|(tab, _)| *tab == state);
    let page = app.store.causes(&filter).await?;
    let previous = match filter.cursor {
        Some(_) => Some(app.store.cursor_before(&filter).await?),
        None => None,
    };
    let address = link(&filter);
    filter.cursor = None;
    let at = |cursor| {
        link(&Filter {
            cursor,
            ..filter.clone()
        })
    };
    let counts = app.store.pass_counts().await?;
    let passes = counts.iter().map(|count| &count.pass).collect();
    let mut targets = BTreeSet::from_iter(
        counts
            .iter()
            .flat_map(|count| &count.targets)
            .map(String::as_str),
    );
    targets.extend(Vec::from_iter(
        targets
            .iter()
            .filter_map(|target| Some(BackEnd::of(target)?.name)),
    ));
    let menus = vec![
        Menu::of(
            "target",
            "Any target",
            targets,
            filter.target.as_deref(),
            |name| match BackEnd::named(name) {
                Some(back_end) => format!("All of {}", back_end.name),
                None => (*name).to_owned(),
            },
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
            "harm",
            "Any harm",
            Harm::VARIANTS.iter().copied().collect(),
            filter.harm,
            ToString::to_string,
        ),
        Menu::of("ir", "IR or MIR", [true, false].into(), filter.ir, |&ir| {
            if ir { "In IR" } else { "In MIR" }.to_owned()
        }),
        Menu::of(
            "mark",
            "Any mark",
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
        next: page.next.map(|cursor| at(Some(cursor))),
        previous: previous.map(at),
        address,
        may_write: caller.may_write,
        nonce: nonce()?,
        form,
        error,
        filter,
    })
}

impl List<'_> {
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

    /// The findings in other states that the rest of the filter matches.
    fn elsewhere(&self) -> Option<(Tally, String)> {
        let (_, all, link, _) = self.tabs().last()?;
        (all.findings > 0).then_some((all, link))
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

    /// What a finding's page needs to show what is listed.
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
