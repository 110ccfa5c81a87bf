//! The life cycle of a finding.

use super::rows::{Db, sql};
use super::{Asker, Store, causes, findings, fixes, history, merges, summary, targets};
use crate::model::{EventKind, Finding, State, Triage};
use crate::{Error, Rejection, Result, limits};

impl Store {
    pub(crate) async fn triage(
        &self,
        id: &str,
        change: Triage,
        asker: Asker<'_>,
    ) -> Result<Finding> {
        let mut findings = self
            .triage_all(vec![(id.to_owned(), change)], asker)
            .await?;
        Ok(findings.remove(0))
    }

    /// Makes each change to the finding that goes with it, or else none.
    pub(crate) async fn triage_all(
        &self,
        changes: Vec<(String, Triage)>,
        asker: Asker<'_>,
    ) -> Result<Vec<Finding>> {
        let (given, limit) = (changes.len(), limits::FINDINGS_AT_ONCE);
        if !(1..=limit).contains(&given) {
            return Err(Rejection::BulkSize { given, limit }.into());
        }
        let mut db = self.write().await?;
        let is_repeated = asker.earlier(&mut db).await?.is_some();
        let mut changed: Vec<Finding> = Vec::new();
        for (id, change) in changes {
            let finding = findings::resolve(&mut db, &id).await?;
            if changed.iter().any(|earlier| earlier.id == finding.id) {
                continue;
            }
            let (id, target) = (finding.id.clone(), change.target.clone());
            let applied = async {
                let finding = targets::view(&mut db, finding, target.as_deref()).await?;
                if !is_repeated {
                    apply(&mut db, &finding, change.rebased(&finding)?, asker.actor).await?;
                }
                let finding = findings::get(&mut db, &id).await?;
                targets::view(&mut db, finding, target.as_deref()).await
            };
            changed.push(applied.await.map_err(|error| {
                match error {
                    Error::Rejected(cause) if given > 1 => Rejection::InBulk {
                        id,
                        cause: Box::new(cause),
                    }
                    .into(),
                    error => error,
                }
            })?);
        }
        if !is_repeated {
            asker.remember(&mut db, &changed[0].id).await?;
        }
        db.commit().await?;
        Ok(changed)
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
    let mut state = state.unwrap_or(finding.state);
    if state == State::Reported && link.is_none() {
        // It may have lost its link while it was a duplicate.
        let before = sql!("SELECT state_before_merge FROM findings WHERE id = ?", id);
        if before.value::<Option<State>>(db).await? != Some(State::Reported) {
            return Err(Rejection::LinkNeeded.into());
        }
        state = State::Confirmed;
    }

    match (state, original) {
        (State::Duplicate, Some(original)) => merge(db, finding, original, actor).await?,
        (state, None) if state == finding.state => {}
        (State::Duplicate, None) | (_, Some(_)) => return Err(Rejection::OriginalNeeded.into()),
        (state, None) => mark(db, finding, state, change.target.as_deref(), actor).await?,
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
            Error::Rejected(Rejection::NoFinding { .. }) => Rejection::NoOriginal {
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
async fn mark(
    db: &mut Db,
    finding: &Finding,
    state: State,
    target: Option<&str>,
    actor: Option<&str>,
) -> Result<()> {
    let id = &finding.id;
    if finding.state == State::Duplicate && merges::undo(db, finding, actor).await? == state {
        return fixes::reopen_if_failing(db, id).await;
    }
    let finding = &findings::get(db, id).await?;
    let viewed = targets::view(db, finding.clone(), target).await?;
    match (viewed.state, state, target) {
        (_, State::Ignored, Some(names)) => {
            return targets::ignore(db, finding, names, actor).await;
        }
        (State::Ignored, ..) => targets::heed(db, finding, target).await?,
        _ => {}
    }
    fixes::set_state(db, id, state).await?;
    summary::refresh(db, &[id]).await?;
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
