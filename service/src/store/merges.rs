//! Merging findings, and undoing that.
//!
//! Two facts are stored: each variant has a `home`, the finding whose failure it shows, and a
//! duplicate is `merged_into` another finding. Those links form a forest, whose roots hold the
//! crashes of their trees. Undoing a merge cuts one link, so a finding takes its own duplicates
//! along, and every root has crashes of its own.

use sqlx::types::Json;

use super::rows::{Db, sql};
use super::{causes, findings, fixes, history, summary};
use crate::{EventKind, Finding, Rejection, Result, State};

/// Makes a finding a duplicate, and gives its crashes, past and future, to the original.
pub(super) async fn merge(
    db: &mut Db,
    finding: &Finding,
    original: &Finding,
    actor: Option<&str>,
) -> Result<()> {
    let (id, holder) = (&finding.id, original.holder());
    if is_under(db, &original.id, id).await? {
        return Err(Rejection::OwnDuplicate { id: id.clone() }.into());
    }
    link(db, id, Some(&original.id)).await?;
    settle(db, &[finding.holder()], actor).await?;

    fixes::reopen_if_failing(db, holder).await?;
    let state = findings::get(db, holder).await?.state;
    if finding.state.is_open() && !state.is_open() {
        let text = format!("{id} was open, and now counts as {state}, as {holder} does");
        for told in [id, holder] {
            history::record(db, told, EventKind::Grouping, actor, &text).await?;
        }
    }
    Ok(())
}

/// Gives a duplicate its crashes back, and the state that it had. Returns that.
pub(super) async fn undo(db: &mut Db, duplicate: &Finding, actor: Option<&str>) -> Result<State> {
    let id = &duplicate.id;
    if !has_own_crashes(db, id).await? {
        return Err(Rejection::NoOwnCrashes { id: id.clone() }.into());
    }
    link(db, id, None).await?;
    settle(db, &[duplicate.holder()], actor).await?;
    Ok(findings::get(db, id).await?.state)
}

pub(super) async fn has_own_crashes(db: &mut Db, id: &str) -> Result<bool> {
    sql!("SELECT EXISTS (SELECT * FROM variants WHERE home = ?)", id)
        .value(db)
        .await
}

/// Whether the links from `id` lead through `ancestor`. A finding is under itself.
pub(super) async fn is_under(db: &mut Db, id: &str, ancestor: &str) -> Result<bool> {
    sql!(
        "WITH RECURSIVE path(id) AS (
           SELECT ? UNION SELECT merged_into FROM findings JOIN path USING (id) WHERE merged_into IS NOT NULL)
         SELECT ? IN path",
        id,
        ancestor,
    )
    .value(db)
    .await
}

/// Sets or cuts a finding's link. Call [`settle`] after it.
pub(super) async fn link(db: &mut Db, id: &str, into: Option<&str>) -> Result<()> {
    sql!(
        "UPDATE findings SET
           merged_into = ?2,
           state_before_merge = CASE WHEN ?2 IS NULL THEN NULL
                                     WHEN state = 'duplicate' THEN state_before_merge
                                     ELSE state END,
           state = CASE WHEN ?2 IS NOT NULL THEN 'duplicate'
                        WHEN state <> 'duplicate' THEN state
                        WHEN state_before_merge = 'reported' AND link IS NULL THEN 'confirmed'
                        ELSE coalesce(state_before_merge, 'new') END
         WHERE id = ?1",
        id,
        into,
    )
    .run(db)
    .await
    .map(drop)
}

/// Brings crashes, summaries, causes and histories in line with the facts, in the trees that had
/// these roots.
pub(super) async fn settle(db: &mut Db, roots: &[&str], actor: Option<&str>) -> Result<()> {
    let members: Vec<(String, String, String)> = sql!(
        "WITH RECURSIVE
           roots AS (SELECT value FROM jsonb_each(?)),
           climb(member, was, step) AS (
             SELECT id, coalesce(duplicate_of, id), id FROM findings WHERE id IN roots OR duplicate_of IN roots
             UNION
             SELECT member, was, merged_into FROM climb JOIN findings ON id = step)
         SELECT member, was, step FROM climb JOIN findings ON id = step WHERE merged_into IS NULL",
        Json(roots)
    )
    .all(db)
    .await?;
    sql!(
        "UPDATE findings SET duplicate_of = nullif(value ->> 2, findings.id)
         FROM jsonb_each(?1) WHERE findings.id = value ->> 0;
         UPDATE variants SET finding = value ->> 2 FROM jsonb_each(?1) WHERE home = value ->> 0",
        Json(&members)
    )
    .run(db)
    .await?;

    for (id, was, now) in members.iter().filter(|(_, was, now)| was != now) {
        let own = match (was == id, now == id) {
            (true, _) => format!("Merged into {now}"),
            (_, true) => format!("Separated from {was}"),
            _ => format!("Moved from {was} to {now}"),
        };
        let others = [
            (was, format!("Gave back {id}")),
            (now, format!("Took in {id}")),
        ];
        let others = others.into_iter().filter(|(other, _)| *other != id);
        for (finding, text) in Vec::from_iter([(id, own)].into_iter().chain(others)) {
            history::record(db, finding, EventKind::Grouping, actor, &text).await?;
        }
    }
    let touched = Vec::from_iter(members.iter().flat_map(|(id, _, now)| [id, now]));
    summary::refresh(db, &touched).await?;
    causes::settle(db).await
}
