//! The life cycle of a finding.

use super::rows::{Db, sql};
use super::{Asker, Store, causes, findings, history, merges, summary};
use crate::model::{EventKind, Finding, State, Triage, now};
use crate::{Error, Rejection, Result, limits};

impl Store {
    pub(crate) async fn triage(
        &self,
        id: &str,
        change: Triage,
        asker: Asker<'_>,
    ) -> Result<Finding> {
        let mut db = self.write().await?;
        let finding = findings::resolve(&mut db, id).await?;
        if asker.earlier(&mut db).await?.is_none() {
            apply(&mut db, &finding, change.rebased(&finding)?, asker.actor).await?;
            asker.remember(&mut db, &finding.id).await?;
        }
        let finding = findings::get(&mut db, &finding.id).await?;
        db.commit().await?;
        Ok(finding)
    }
}

async fn apply(db: &mut Db, finding: &Finding, change: Triage, actor: Option<&str>) -> Result<()> {
    let id = &finding.id;
    let note = change.note.as_deref().unwrap_or_default().trim();
    limits::at_most("the note", note, limits::NOTE_BYTES)?;
    let link = match change.link.as_deref().map(str::trim) {
        None => finding.link.as_deref(),
        Some("") => None,
        Some(link) => Some(checked_link(link)?),
    };
    let original = change.duplicate_of.as_deref();
    let state = change.state.or(original.and(Some(State::Duplicate)));
    let state = state.unwrap_or(finding.state);
    if state == State::Reported && link.is_none() {
        return Err(Rejection::LinkNeeded.into());
    }

    match (state, original) {
        (State::Duplicate, Some(original)) => merge(db, finding, original, actor).await?,
        (state, None) if state == finding.state => {}
        (State::Duplicate, None) | (_, Some(_)) => return Err(Rejection::OriginalNeeded.into()),
        (state, None) => mark(db, finding, state, actor).await?,
    }
    if link != finding.link.as_deref() {
        sql!("UPDATE findings SET link = ? WHERE id = ?", link, id)
            .run(db)
            .await?;
        let text = link.map_or("Link removed".to_owned(), |link| {
            format!("Linked to {link}")
        });
        history::record(db, id, EventKind::State, actor, &text).await?;
    }
    match change.apart {
        Some(true) => {
            let finding = findings::get(db, id).await?;
            causes::leave(db, &finding, actor).await?;
        }
        Some(false) => causes::rejoin(db, id, actor).await?,
        None => {}
    }
    if !note.is_empty() {
        history::record(db, id, EventKind::Note, actor, note).await?;
    }
    Ok(())
}

async fn merge(db: &mut Db, finding: &Finding, original: &str, actor: Option<&str>) -> Result<()> {
    let original = findings::resolve(db, original)
        .await
        .map_err(|error| match error {
            Error::NotFound(_) => Rejection::NoOriginal {
                id: original.trim().to_owned(),
            }
            .into(),
            error => error,
        })?;
    if finding.duplicate_of.as_ref() == Some(&original.id) {
        return Ok(());
    }
    merges::merge(db, finding, &original, actor).await
}

/// Any state but `duplicate`.
async fn mark(db: &mut Db, finding: &Finding, state: State, actor: Option<&str>) -> Result<()> {
    let id = &finding.id;
    if finding.state == State::Duplicate && merges::undo(db, finding, actor).await? == state {
        return reopen_if_failing(db, id).await;
    }
    let reopens_from = after_last_failure(db, id).await?;
    set_state(db, id, state, &reopens_from).await?;
    history::record(
        db,
        id,
        EventKind::State,
        actor,
        &format!("Marked as {state}"),
    )
    .await
}

/// Any other scheme could run a script when it is clicked.
fn checked_link(link: &str) -> Result<&str> {
    limits::at_most("the link", link, limits::LINE_BYTES)?;
    let web = link.starts_with("https://") || link.starts_with("http://");
    if !web || link.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(Rejection::BadLink.into());
    }
    Ok(link)
}

/// The version and the rank of the latest build that the finding has failed on.
async fn last_failure(db: &mut Db, finding: &str) -> Result<Option<(String, String)>> {
    sql!(
        "SELECT version, rank FROM variants
         JOIN results ON variant = variants.id
         JOIN builds ON builds.id = build
         WHERE finding = ? AND (crashes > 0 OR outcome IN ('fails', 'flaky'))
         ORDER BY rank DESC LIMIT 1",
        finding
    )
    .optional(db)
    .await
}

/// A rank just above that of every build that the finding has failed on.
pub(super) async fn after_last_failure(db: &mut Db, finding: &str) -> Result<String> {
    let (_, rank) = last_failure(db, finding).await?.unwrap_or_default();
    Ok(rank + "+")
}

pub(super) async fn set_state(
    db: &mut Db,
    finding: &str,
    state: State,
    reopens_from: &str,
) -> Result<()> {
    let reopens_from = (state == State::Fixed).then_some(reopens_from);
    let statement = "UPDATE findings SET state = ?, reopens_from = ? WHERE id = ?";
    sql!(statement, state, reopens_from, finding)
        .run(db)
        .await?;
    Ok(())
}

/// Reopens a fixed finding that failed on a build, unless that build is from before the fix.
pub(super) async fn reopen(db: &mut Db, finding: &str, version: &str, rank: &str) -> Result<bool> {
    let update = sql!(
        "UPDATE findings SET state = 'new', reopened = ?, reopens_from = NULL
         WHERE id = ? AND state = 'fixed' AND reopens_from <= ?",
        now(),
        finding,
        rank,
    );
    let reopened = update.run(db).await? > 0;
    if reopened {
        let text = format!("Reopened: it fails on LLVM {version}");
        history::record(db, finding, EventKind::Reopened, None, &text).await?;
    }
    Ok(reopened)
}

/// For a finding that has been given other crashes, which may be from after its fix.
pub(super) async fn reopen_if_failing(db: &mut Db, finding: &str) -> Result<()> {
    if let Some((version, rank)) = last_failure(db, finding).await?
        && reopen(db, finding, &version, &rank).await?
    {
        summary::refresh(db, &[finding]).await?;
    }
    Ok(())
}
