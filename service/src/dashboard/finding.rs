//! The page of one finding.

use askama::Template;
use axum::Extension;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use mirfuzz_finding::script::handed_out;
use mirfuzz_finding::words::quote;
use mirfuzz_finding::{Failure, Oracle};
use strum::VariantArray;

use super::credibility::Evidence;
use super::format::Count;
use super::listing::Listing;
use super::triage::{Fields, Refusal};
use super::{Page, base_url, list, nonce, query, render};
use crate::command::{Command, NoCommand, RUNS_CODE};
use crate::model::{file_name, gist, id};
use crate::store::form_name;
use crate::units::Time;
use crate::web::{App, Caller, Params, Shared};
use crate::{
    Choice, Detail, Error, Event, EventKind, Filter, Finding, Language, Rejection, ReproducerInfo,
    Result, StoredReproducer, report,
};

const STATES: &[crate::State] = crate::State::VARIANTS;

#[derive(Template)]
#[template(path = "finding.html")]
struct FindingPage<'a> {
    detail: &'a Detail,
    finding: &'a Finding,
    /// If it is a duplicate.
    original: Option<Finding>,
    choice: &'a Choice,
    /// The choice left no reproducer, so another is shown.
    is_substitute: bool,
    failure: Option<&'a Failure>,
    gist: &'a str,
    shown: Option<Shown<'a>>,
    instruction: Option<Listing<'a>>,
    diff: Option<Listing<'a>>,
    may_write: bool,
    nonce: String,
    fields: Fields,
    /// Why the form that was sent changed nothing.
    error: Option<&'a Error>,
}

/// The reproducer that the page is about.
struct Shown<'a> {
    reproducer: &'a StoredReproducer,
    download: String,
    command: Result<Command, NoCommand>,
    /// The command, after one that downloads the file.
    fetch_and_run: String,
    listing: Listing<'a>,
    draft: String,
    duplicate_search: String,
}

/// Who asks for which page.
pub(super) struct Visit {
    pub(super) caller: Caller,
    pub(super) id: String,
    pub(super) choice: Choice,
    pub(super) headers: HeaderMap,
}

pub(super) async fn page(
    State(app): Shared,
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Params(choice): Params<Choice>,
    headers: HeaderMap,
) -> Page {
    show(
        &app,
        &Visit {
            caller,
            id,
            choice,
            headers,
        },
        None,
    )
    .await
}

pub(super) async fn show(app: &App, visit: &Visit, refusal: Option<&Refusal>) -> Page {
    let detail = &app.store.detail(&visit.id).await?;
    let finding = &detail.finding;
    let (mut choice, mut reproducer) = (&visit.choice, None);
    let any = Choice::default();
    if !detail.reproducers.is_empty() {
        reproducer = leading(app, finding, choice).await?;
        if reproducer.is_none() {
            (choice, reproducer) = (&any, leading(app, finding, &any).await?);
        }
    }
    let failure = reproducer
        .as_ref()
        .map(|shown| &shown.failure)
        .or(detail.failure.as_ref());
    let instruction = failure.and_then(|failure| failure.instruction.as_deref());
    let comparison = failure.and_then(|failure| failure.comparison.as_ref());
    let original = match &finding.duplicate_of {
        Some(original) => Some(app.store.finding(original).await?),
        None => None,
    };
    render(&FindingPage {
        detail,
        finding,
        original,
        choice,
        is_substitute: *choice != visit.choice,
        failure,
        gist: failure.map_or("", |failure| gist(&failure.log)),
        shown: reproducer
            .as_ref()
            .map(|reproducer| Shown::of(app, visit, detail, choice, reproducer)),
        instruction: instruction.map(|instruction| Listing::file(instruction, None)),
        diff: comparison.map(|comparison| Listing::diff(comparison, instruction)),
        may_write: visit.caller.may_write,
        nonce: nonce()?,
        fields: Fields::of(finding, refusal),
        error: refusal.map(|refusal| &refusal.error),
    })
}

async fn leading(
    app: &App,
    finding: &Finding,
    choice: &Choice,
) -> Result<Option<StoredReproducer>> {
    match app
        .store
        .reproducer(&finding.id, choice, Language::Ir)
        .await
    {
        Err(Error::Rejected(Rejection::NoReproducer { .. })) => Ok(None),
        result => result.map(|stored| {
            Some(StoredReproducer {
                text: handed_out(&stored.text),
                ..stored
            })
        }),
    }
}

impl<'a> Shown<'a> {
    fn of(
        app: &App,
        visit: &Visit,
        detail: &Detail,
        choice: &Choice,
        reproducer: &'a StoredReproducer,
    ) -> Shown<'a> {
        let (id, text) = (&detail.finding.id, &reproducer.text);
        let file = file_name(id, choice.reproducer.as_deref(), text);
        let extension = reproducer.language.extension();
        let download = format!(
            "/api/v1/findings/{id}/reproducer.{extension}{}",
            query(choice)
        );
        let command = reproducer.command(&file);
        let url = quote(&(base_url(app, &visit.headers) + &download));
        let login = match visit.caller.token {
            Some(_) => " -H \"Authorization: Bearer $MIRFUZZ_TOKEN\"",
            None => "",
        };
        let run = command.as_ref().map_or("", |command| &command.text);
        let failure = &reproducer.failure;
        // IR has no machine instruction to mark.
        let instruction = failure
            .instruction
            .as_deref()
            .filter(|_| reproducer.language == Language::Mir);
        Shown {
            fetch_and_run: format!("curl -fsS{login} -o {file} {url} &&\n{run}"),
            listing: Listing::file(text, instruction),
            draft: report::draft(detail, reproducer),
            duplicate_search: report::duplicate_search(&failure.signature),
            reproducer,
            download,
            command,
        }
    }
}

impl FindingPage<'_> {
    fn same_pass(&self) -> String {
        list::link(&Filter {
            pass: Some(self.finding.pass.clone()),
            ..Filter::default()
        })
    }

    /// Where a form goes, so that the page comes back with the same reproducer.
    fn action(&self, path: &str) -> String {
        format!("/findings/{}{path}{}", self.finding.id, query(self.choice))
    }

    /// A link to each language that the chosen target has, if it has both, and whether it is shown.
    fn languages(&self) -> Vec<(Language, String, bool)> {
        let target = &self.choice.target;
        let is_held = |language| {
            let mut held = self.detail.reproducers.iter();
            held.any(|one| {
                one.language == language && target.as_ref().is_none_or(|only| one.target == *only)
            })
        };
        let link = |language| {
            let choice = Choice {
                target: target.clone(),
                language: Some(language),
                reproducer: None,
            };
            let is_shown = self
                .shown
                .as_ref()
                .is_some_and(|shown| shown.reproducer.language == language);
            (language, query(&choice), is_shown)
        };
        let both = [Language::Ir, Language::Mir];
        match both.into_iter().all(is_held) {
            true => both.map(link).into(),
            false => Vec::new(),
        }
    }

    /// The smallest reproducer that earns the finding's marks, if the one shown does not.
    fn more_credible(&self) -> Option<&ReproducerInfo> {
        let all = self.detail.reproducers.iter();
        let mut credible = all.filter(|file| file.marks == self.finding.marks);
        let is_shown = credible.clone().any(|file| self.is_shown(&file.id));
        credible.next().filter(|_| !is_shown)
    }

    fn is_shown(&self, reproducer: &str) -> bool {
        self.shown
            .as_ref()
            .is_some_and(|shown| shown.reproducer.id == reproducer)
    }

    /// The log gives a position in the MIR that `llc` printed, which is not the reproducer.
    fn cites_printed_text(&self) -> bool {
        self.failure.is_some_and(|failure| {
            failure.signature.oracle == Oracle::Roundtrip && failure.log.contains("<stdin>:")
        })
    }
}

impl Event {
    /// The text in pieces, each with whether it is a finding's id. In a note, one may be a commit's.
    pub(super) fn pieces(&self) -> impl Iterator<Item = (&str, bool)> {
        let words = self.text.split_inclusive([' ', ':', ',']);
        let pieces = words.flat_map(|word| {
            <[&str; 2]>::from(word.split_at(word.trim_end_matches([' ', ':', ',']).len()))
        });
        pieces.map(|piece| {
            (
                piece,
                self.kind == EventKind::Grouping && id::is_whole(piece),
            )
        })
    }
}
