//! Reading signatures afresh from stored logs, after the rules for them have changed.

use mirfuzz_finding::{Failure, Oracle, Signature};
use sqlx::types::Json;

use super::rows::{Db, sql};
use super::{Store, crashes, findings, grouping};
use crate::{Result, State};

/// The crashes of one finding on one target, which belong under another signature.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    let to = signature.id();
    let old = findings::get(db, from).await?;
    if crashes::insert_finding(db, &to, signature, None).await? {
        // The same bug under a new name keeps its triage.
        sql!(
            "UPDATE findings SET (state, link, duplicate_of, reopens_from, reopened, first_run) =
               (SELECT state, link, duplicate_of, reopens_from, reopened, first_run FROM findings WHERE id = ?)
             WHERE id = ?",
            from,
            &to,
        )
        .run(db)
        .await?;
    }
    let holder = findings::get(db, &to)
        .await?
        .duplicate_of
        .unwrap_or_else(|| to.clone());
    sql!(
        "UPDATE variants SET home = ?, finding = ? WHERE id = ?",
        &to,
        &holder,
        variant
    )
    .run(db)
    .await?;
    // So that a retest expects the new signature.
    sql!(
        "UPDATE reproducers SET failure = json_set(failure, '$.signature', json(?)) WHERE variant = ?",
        Json(signature),
        variant,
    )
    .run(db)
    .await?;
    let text = format!("Crashes regrouped from {from} to {to}");
    grouping::moved(db, old.duplicate_of.as_deref().unwrap_or(from), None, &text).await?;
    grouping::moved(db, &holder, None, &text).await?;

    // An emptied finding stays as a pointer, so that links to it keep working.
    let emptied: bool = sql!(
        "SELECT NOT EXISTS (SELECT * FROM variants WHERE home = ?)",
        from
    )
    .value(db)
    .await?;
    if emptied && old.state != State::Duplicate && holder != from {
        grouping::merge(db, from, &to, None).await?;
    }
    Ok(())
}
