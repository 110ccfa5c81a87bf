//! Reading signatures afresh from stored logs, after the rules for them have changed.

use mirfuzz_finding::{Failure, Oracle, Signature};
use sqlx::types::Json;

use super::rows::{Db, sql};
use super::{Store, findings, history, merges};
use crate::{EventKind, Result};

/// The crashes of one finding on one target, which belong under another signature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Regrouped {
    /// The id of the finding that they leave.
    pub from: String,
    pub target: String,
    pub to: Signature,
}

impl Store {
    pub(crate) async fn regroup(&self, apply: bool) -> Result<Vec<Regrouped>> {
        let variants = sql!("SELECT id FROM variants WHERE NOT pinned ORDER BY id");
        let variants: Vec<i64> = variants.values(&mut *self.read().await?).await?;
        let mut moves = Vec::new();
        // A transaction for each, so that campaigns can write in between.
        for variant in variants {
            let mut db = self.write().await?;
            let (from, target, Json(failure)): (String, String, Json<Failure>) =
                sql!("SELECT home, target, failure FROM variants JOIN samples ON variant = id WHERE id = ?", variant)
                    .one(&mut db)
                    .await?;
            // Only this oracle's signatures come from the log alone.
            let reread = Failure::from_log(&failure.log)
                .filter(|_| failure.signature.oracle == Oracle::Verifier);
            if let Some(Failure { signature: to, .. }) =
                reread.filter(|reread| reread.signature.id() != from)
            {
                if apply {
                    move_variant(&mut db, variant, &from, &to).await?;
                    db.commit().await?;
                }
                moves.push(Regrouped { from, target, to });
            }
        }
        Ok(moves)
    }
}

async fn move_variant(db: &mut Db, variant: i64, from: &str, signature: &Signature) -> Result<()> {
    let to = &signature.id();
    if findings::insert(db, to, signature).await? {
        inherit(db, to, from).await?;
    }
    let (old, new) = (findings::get(db, from).await?, findings::get(db, to).await?);
    // With the new signature in its reproducers, which a retest expects.
    sql!(
        "UPDATE variants SET home = ?1 WHERE id = ?2;
         UPDATE reproducers SET failure = json_set(failure, '$.signature', json(?3)) WHERE variant = ?2",
        to,
        variant,
        Json(signature),
    )
    .run(db)
    .await?;
    let text = format!("Crashes regrouped from {from} to {to}");
    for finding in [from, to] {
        history::record(db, finding, EventKind::Grouping, None, &text).await?;
    }

    // An emptied finding stays as a duplicate, so that links to it keep working.
    if !merges::has_own_crashes(db, from).await? {
        if merges::is_under(db, to, from).await? {
            inherit(db, to, from).await?;
        }
        merges::link(db, from, Some(to)).await?;
    }
    merges::settle(db, &[old.holder(), new.holder()], None).await
}

/// The same bug under another name keeps its triage, and its place among merges.
async fn inherit(db: &mut Db, heir: &str, from: &str) -> Result<()> {
    sql!(
        "UPDATE findings
         SET (state, link, merged_into, state_before_merge, fixed_on, fixed_after, reopened, first_run,
              state_before_ignoring) = (
           SELECT state, coalesce(link, findings.link), merged_into, state_before_merge, fixed_on,
                  fixed_after, reopened, first_run, state_before_ignoring
           FROM findings AS old WHERE id = ?)
         WHERE id = ?",
        from,
        heir,
    )
    .run(db)
    .await
    .map(drop)
}
