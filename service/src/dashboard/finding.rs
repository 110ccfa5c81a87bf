//! The page of one finding.

use askama::Template;
use axum::Extension;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use mirfuzz_finding::script::handed_out;
use mirfuzz_finding::words::quote;
use mirfuzz_finding::{Failure, Mark, Oracle};
use strum::VariantArray;

use super::credibility::Evidence;
use super::format::Count;
use super::listing::Listing;
use super::triage::{Fields, Refusal};
use super::{Page, base_url, list, nonce, query, render};
use crate::command::{Command, NoCommand, RUNS_CODE};
use crate::model::back_end::is_among;
use crate::model::{Account, file_name, gist, id};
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
    /// With the marks of the file that is shown.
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
    account: Option<Account<'a>>,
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
    let mut choice = visit.choice.clone();
    let detail = &match app.store.detail(&visit.id, choice.target.as_deref()).await {
        // A split has taken the target away.
        Err(Error::Rejected(Rejection::NotOnTarget { .. })) => {
            choice = Choice::default();
            app.store.detail(&visit.id, None).await?
        }
        detail => detail?,
    };
    let mut reproducer = None;
    if !detail.reproducers.is_empty() {
        reproducer = leading(app, &detail.finding, &choice).await?;
        if reproducer.is_none() {
            (choice.reproducer, choice.language) = (None, None);
            reproducer = leading(app, &detail.finding, &choice).await?;
        }
    }
    let choice = &choice;
    let failure = reproducer
        .as_ref()
        .map(|shown| &shown.failure)
        .or(detail.failure.as_ref());
    let place = failure
        .and_then(Account::of)
        .and_then(|account| Some(account.place?.split_once(": ")?.1));
    let instruction = failure
        .and_then(|failure| failure.instruction.as_deref())
        .or(place);
    let comparison = failure.and_then(|failure| failure.comparison.as_ref());
    let diff = comparison.map(|comparison| Listing::diff(comparison, instruction));
    let mut finding = detail.finding.clone();
    let mut shown = None;
    if let Some(reproducer) = &reproducer {
        finding.marks = Mark::of(&reproducer.text, &reproducer.failure);
        (finding.from_ir, finding.flaky) = (reproducer.language == Language::Ir, reproducer.flaky);
        shown = Some(Shown::of(app, visit, detail, choice, reproducer).await?);
    }
    let finding = &finding;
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
        shown,
        instruction: instruction.map(|instruction| Listing::file(instruction, None)),
        account: failure.and_then(Account::of),
        diff,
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
    match app.store.reproducer(&finding.id, choice, None).await {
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
    async fn of(
        app: &App,
        visit: &Visit,
        detail: &Detail,
        choice: &Choice,
        reproducer: &'a StoredReproducer,
    ) -> Result<Shown<'a>> {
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
        Ok(Shown {
            fetch_and_run: format!("curl -fsS{login} -o {file} {url} &&\n{run}"),
            listing: Listing::file(text, instruction),
            draft: report::draft(&app.store, detail, reproducer).await?,
            duplicate_search: report::duplicate_search(reproducer),
            reproducer,
            download,
            command,
        })
    }
}

impl FindingPage<'_> {
    fn same_pass(&self) -> String {
        list::link(&Filter {
            pass: Some(self.finding.pass.clone()),
            target: self.choice.target.clone(),
            ..Filter::default()
        })
    }

    /// Where a form goes, so that the page comes back with the same reproducer.
    fn action(&self) -> String {
        format!("/findings/{}{}", self.finding.id, query(self.choice))
    }

    /// The page stays its target's, if the file is.
    fn link_to(&self, file: &ReproducerInfo) -> String {
        let target = self
            .choice
            .target
            .clone()
            .filter(|names| is_among(&file.target, names));
        query(&Choice {
            reproducer: Some(file.id.clone()),
            target,
            language: None,
        })
    }

    fn is_chosen(&self, target: &str) -> bool {
        self.choice
            .target
            .as_ref()
            .is_some_and(|names| is_among(target, names))
    }

    fn list(&self) -> String {
        list::link(&Filter {
            target: self.choice.target.clone(),
            ..Filter::default()
        })
    }

    fn is_wrong_code(&self) -> bool {
        self.failure.is_some_and(Failure::is_wrong_code)
    }

    /// A link to each language that the chosen target has, if it has both, and whether it is shown.
    fn languages(&self) -> Vec<(Language, String, bool)> {
        let target = &self.choice.target;
        let is_held = |language| {
            let mut held = self.detail.reproducers.iter();
            held.any(|one| {
                one.language == language
                    && target
                        .as_ref()
                        .is_none_or(|only| is_among(&one.target, only))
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

    /// The smallest reproducer that earns more marks than the one shown.
    fn more_credible(&self) -> Option<&ReproducerInfo> {
        self.detail.reproducers.iter().find(|file| {
            file.finding == self.finding.id
                && file.marks.len() > self.finding.marks.len()
                && (self.choice.target.is_none() || self.is_chosen(&file.target))
        })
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
