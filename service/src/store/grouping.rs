//! Moving variants between findings: merging, splitting and regrouping.

use mirfuzz_finding::{Signature, digest};

use super::rows::{Db, sql};
use super::{Store, crashes, findings, history, summary};
use crate::model::{EventKind, Finding};
use crate::{Error, Rejection, Result};

impl Store {
    /// Moves a target's crashes, past and future, to a finding of their own.
    pub(crate) async fn split(
        &self,
        id: &str,
        target: &str,
        actor: Option<&str>,
    ) -> Result<Finding> {
        let mut db = self.write().await?;
        let whole = findings::get(&mut db, id).await?;
        if !whole.targets.iter().any(|known| known == target) {
            let (id, target) = (id.to_owned(), target.to_owned());
            return Err(Rejection::NotOnTarget { id, target }.into());
        }
        if whole.targets.len() == 1 {
            return Err(Rejection::OnlyTarget { id: whole.id }.into());
        }
        let part = &digest([id, target])[..id.len()];
        let signature = Signature {
            oracle: whole.oracle,
            pass: whole.pass,
            title: whole.title,
        };
        if !crashes::insert_finding(&mut db, part, &signature, None).await? {
            // It was split off before, and merged again.
            let merged = findings::get(&mut db, part).await?;
            unmerge(&mut db, &merged, actor).await?;
        }
        sql!(
            "UPDATE variants SET finding = ?1, home = ?1, pinned = 1 WHERE finding = ?2 AND target = ?3",
            part,
            id,
            target,
        )
        .run(&mut db)
        .await?;
        moved(&mut db, id, actor, &format!("{target} split off as {part}")).await?;
        moved(&mut db, part, actor, &format!("Split off from {id}")).await?;
        let part = findings::get(&mut db, part).await?;
        db.commit().await?;
        Ok(part)
    }
}

/// Makes `id` a duplicate, and gives its crashes, past and future, to the original.
pub(super) async fn merge(
    db: &mut Db,
    id: &str,
    original: &str,
    actor: Option<&str>,
) -> Result<()> {
    let original = match findings::get(db, original).await {
        Ok(finding) => finding.duplicate_of.unwrap_or(finding.id),
        Err(Error::NotFound(_)) => {
            return Err(Rejection::NoOriginal {
                id: original.to_owned(),
            }
            .into());
        }
        Err(error) => return Err(error),
    };
    if original == id {
        return Err(Rejection::OwnDuplicate { id: original }.into());
    }
    // Its own duplicates move too, so that there is never a chain to follow.
    sql!(
        "UPDATE findings SET state = 'duplicate', duplicate_of = ?1, reopens_from = NULL
         WHERE id = ?2 OR duplicate_of = ?2",
        &original,
        id,
    )
    .run(db)
    .await?;
    sql!(
        "UPDATE variants SET finding = ? WHERE finding = ?",
        &original,
        id
    )
    .run(db)
    .await?;
    moved(db, id, actor, &format!("Merged into {original}")).await?;
    moved(db, &original, actor, &format!("Took in {id}")).await
}

/// Gives a duplicate its own crashes back.
pub(super) async fn unmerge(db: &mut Db, finding: &Finding, actor: Option<&str>) -> Result<()> {
    let (id, Some(original)) = (&finding.id, &finding.duplicate_of) else {
        return Ok(());
    };
    sql!(
        "UPDATE findings SET state = 'new', duplicate_of = NULL WHERE id = ?",
        id
    )
    .run(db)
    .await?;
    sql!("UPDATE variants SET finding = home WHERE home = ?", id)
        .run(db)
        .await?;
    moved(db, id, actor, &format!("Separated from {original}")).await?;
    moved(db, original, actor, &format!("Gave back {id}")).await
}

pub(super) async fn moved(
    db: &mut Db,
    finding: &str,
    actor: Option<&str>,
    text: &str,
) -> Result<()> {
    summary::refresh(db, finding).await?;
    history::record(db, finding, EventKind::Grouping, actor, text).await
}
