//! Which findings have one cause.
//!
//! Three kinds of fact are stored, and the column `cause` follows from them. A merge always puts a
//! duplicate in its original's cause. Then each piece of evidence, oldest first, joins two causes,
//! unless a person has told a finding of one apart from a finding of the other.

use std::collections::HashMap;

use sqlx::types::Json;

use super::rows::{Db, sql};
use super::{Store, findings, history};
use crate::model::Join;
use crate::{EventKind, Evidence, Finding, Joined, Rejection, Result, limits};

impl Store {
    /// The same evidence may be given again, and changes nothing.
    pub(crate) async fn join(&self, join: &Join, actor: Option<&str>) -> Result<Joined> {
        let (given, limit) = (join.findings.len(), limits::FINDINGS_AT_ONCE);
        if !(2..=limit).contains(&given) {
            return Err(Rejection::JoinSize { given, limit }.into());
        }
        let text = join.evidence.trim();
        limits::required("the evidence", text, limits::LINE_BYTES)?;
        let mut db = self.write().await?;
        let first = findings::resolve(&mut db, &join.findings[0]).await?.id;
        let mut others = Vec::new();
        for other in &join.findings[1..] {
            let other = findings::resolve(&mut db, other).await?.id;
            let added = sql!(
                "INSERT OR IGNORE INTO evidence (finding, other, text, at)
                 SELECT min(?1, ?2), max(?1, ?2), ?3, unixepoch() WHERE ?1 <> ?2",
                &first,
                &other,
                text,
            );
            let is_new = added.run(&mut db).await? > 0;
            others.push((other, is_new));
        }
        settle(&mut db).await?;

        let cause = findings::get(&mut db, &first).await?.cause;
        let mut kept_apart = Vec::new();
        for (other, is_new) in others {
            if findings::get(&mut db, &other).await?.cause != cause {
                kept_apart.push(other);
            } else if is_new {
                for (id, with) in [(&first, &other), (&other, &first)] {
                    let text = format!("Same cause as {with}: {text}");
                    history::record(&mut db, id, EventKind::Grouping, actor, &text).await?;
                }
            }
        }
        db.commit().await?;
        Ok(Joined { cause, kept_apart })
    }
}

/// Takes a finding out of its cause for good.
pub(super) async fn leave(db: &mut Db, finding: &Finding, actor: Option<&str>) -> Result<()> {
    for other in symptoms(db, finding).await? {
        tell_apart(db, &finding.id, &other.id).await?;
        for (id, from) in [(&finding.id, &other.id), (&other.id, &finding.id)] {
            let text = format!("Told apart from {from}");
            history::record(db, id, EventKind::Grouping, actor, &text).await?;
        }
    }
    settle(db).await
}

/// Forgets what a finding was told apart from.
pub(super) async fn rejoin(db: &mut Db, id: &str, actor: Option<&str>) -> Result<()> {
    for other in apart_from(db, id).await? {
        for (id, from) in [(id, other.as_str()), (&other, id)] {
            let text = format!("No longer told apart from {from}");
            history::record(db, id, EventKind::Grouping, actor, &text).await?;
        }
    }
    sql!("DELETE FROM apart WHERE ? IN (finding, other)", id)
        .run(db)
        .await?;
    settle(db).await
}

/// Call [`settle`] after it.
pub(super) async fn tell_apart(db: &mut Db, finding: &str, other: &str) -> Result<()> {
    sql!("INSERT OR IGNORE INTO apart VALUES (?, ?)", finding, other)
        .run(db)
        .await
        .map(drop)
}

/// Call it after any change to merges, evidence or what is told apart.
pub(super) async fn settle(db: &mut Db) -> Result<()> {
    let involved: Vec<(String, String, String)> = sql!(
        "SELECT id, coalesce(duplicate_of, id), cause FROM findings
         WHERE cause <> id OR duplicate_of IS NOT NULL OR id IN (
           SELECT finding FROM evidence UNION SELECT other FROM evidence
           UNION SELECT duplicate_of FROM findings WHERE duplicate_of IS NOT NULL)
         ORDER BY rowid"
    )
    .all(db)
    .await?;
    let evidence: Vec<(String, String)> = sql!("SELECT finding, other FROM evidence ORDER BY id")
        .all(db)
        .await?;
    let apart: Vec<(String, String)> = sql!("SELECT finding, other FROM apart").all(db).await?;

    // A cause is the index of its oldest finding that is no duplicate.
    let index: HashMap<_, _> = involved.iter().map(|(id, ..)| id).zip(0..).collect();
    let pairs = |pairs: &[(String, String)]| -> Vec<(usize, usize)> {
        pairs
            .iter()
            .filter_map(|(a, b)| Some((*index.get(a)?, *index.get(b)?)))
            .collect()
    };
    let mut causes = Vec::from_iter(involved.iter().map(|(_, holder, _)| index[holder]));
    let apart = pairs(&apart);
    for pair in pairs(&evidence) {
        let ends = |(a, b): (usize, usize)| (causes[a].min(causes[b]), causes[a].max(causes[b]));
        let (older, newer) = ends(pair);
        if older != newer && apart.iter().all(|&pair| ends(pair) != (older, newer)) {
            causes
                .iter_mut()
                .filter(|cause| **cause == newer)
                .for_each(|cause| *cause = older);
        }
    }

    let changes = involved
        .iter()
        .zip(causes)
        .filter_map(|((id, _, was), cause)| {
            Some((id, &involved[cause].0)).filter(|(_, now)| *now != was)
        });
    sql!(
        "UPDATE findings SET cause = value ->> 1 FROM jsonb_each(?) WHERE findings.id = value ->> 0",
        Json(Vec::from_iter(changes))
    )
    .run(db)
    .await
    .map(drop)
}

/// The other findings of its cause, without duplicates.
pub(super) async fn symptoms(db: &mut Db, finding: &Finding) -> Result<Vec<Finding>> {
    sql!(
        "SELECT * FROM findings WHERE cause = ? AND id <> ? AND state <> 'duplicate'
         ORDER BY standing DESC, credibility DESC, id",
        &finding.cause,
        finding.holder(),
    )
    .all(db)
    .await
}

pub(super) async fn evidence(db: &mut Db, cause: &str) -> Result<Vec<Evidence>> {
    sql!(
        "WITH members AS (SELECT id FROM findings WHERE cause = ?)
         SELECT * FROM evidence WHERE finding IN members AND other IN members ORDER BY id",
        cause
    )
    .all(db)
    .await
}

/// Without those that a later merge has put in its cause all the same.
pub(super) async fn apart_from(db: &mut Db, id: &str) -> Result<Vec<String>> {
    sql!(
        "SELECT id FROM findings
         WHERE id IN (SELECT other FROM apart WHERE finding = ?1 UNION SELECT finding FROM apart WHERE other = ?1)
           AND cause <> (SELECT cause FROM findings WHERE id = ?1) ORDER BY id",
        id
    )
    .values(db)
    .await
}
