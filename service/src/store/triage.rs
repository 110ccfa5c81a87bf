//! The life cycle of a finding.

use mirfuzz_finding::Build;

use super::rows::{Db, sql};
use super::{Store, findings, grouping, history};
use crate::model::{EventKind, Finding, State, Triage, now};
use crate::{Rejection, Result, limits};

impl Store {
    pub(crate) async fn triage(
        &self,
        id: &str,
        change: &Triage,
        actor: Option<&str>,
    ) -> Result<Finding> {
        let note = change.note.as_deref().unwrap_or_default().trim();
        limits::at_most("the note", note, limits::NOTE_BYTES)?;
        let mut db = self.write().await?;
        let finding = findings::get(&mut db, id).await?;

        let link = match change.link.as_deref().map(str::trim) {
            None => finding.link.as_deref(),
            Some("") => None,
            Some(link) => Some(checked_link(link)?),
        };
        let merge = change.duplicate_of.as_deref().map(str::trim);
        let state = change
            .state
            .or(merge.and(Some(State::Duplicate)))
            .unwrap_or(finding.state);
        let original = merge.or(finding
            .duplicate_of
            .as_deref()
            .filter(|_| state == State::Duplicate));
        if state == State::Reported && link.is_none() {
            return Err(Rejection::LinkNeeded.into());
        }
        if (state == State::Duplicate) != original.is_some() {
            return Err(Rejection::OriginalNeeded.into());
        }

        if original != finding.duplicate_of.as_deref() {
            if finding.state == State::Duplicate {
                grouping::unmerge(&mut db, &finding, actor).await?;
            }
            if let Some(original) = original {
                grouping::merge(&mut db, id, original, actor).await?;
            }
        }
        if state != finding.state && state != State::Duplicate {
            let reopens_from = after_last_failure(&mut db, id).await?;
            set_state(&mut db, id, state, &reopens_from).await?;
            let text = format!("Marked as {state}");
            history::record(&mut db, id, EventKind::State, actor, &text).await?;
        }
        if link != finding.link.as_deref() {
            sql!("UPDATE findings SET link = ? WHERE id = ?", link, id)
                .run(&mut db)
                .await?;
            let text = link.map_or("Link removed".to_owned(), |link| {
                format!("Linked to {link}")
            });
            history::record(&mut db, id, EventKind::State, actor, &text).await?;
        }
        if !note.is_empty() {
            history::record(&mut db, id, EventKind::Note, actor, note).await?;
        }
        let finding = findings::get(&mut db, id).await?;
        db.commit().await?;
        Ok(finding)
    }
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

/// A rank just above that of every build that the finding has failed on.
pub(super) async fn after_last_failure(db: &mut Db, finding: &str) -> Result<String> {
    sql!(
        "SELECT coalesce(max(rank), '') || '+' FROM variants
         JOIN results ON variant = variants.id
         JOIN builds ON builds.id = build
         WHERE finding = ? AND (crashes > 0 OR outcome IN ('fails', 'flaky'))",
        finding
    )
    .value(db)
    .await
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

/// Reopens a fixed finding that failed on `build`, unless that build is from before the fix.
pub(super) async fn reopen(db: &mut Db, finding: &str, build: &Build, rank: &str) -> Result<bool> {
    let update = sql!(
        "UPDATE findings SET state = 'new', reopened = ?, reopens_from = NULL
         WHERE id = ? AND state = 'fixed' AND reopens_from <= ?",
        now(),
        finding,
        rank,
    );
    let reopened = update.run(db).await? > 0;
    if reopened {
        let text = format!("Reopened: it fails on LLVM {}", build.version);
        history::record(db, finding, EventKind::Reopened, None, &text).await?;
    }
    Ok(reopened)
}
