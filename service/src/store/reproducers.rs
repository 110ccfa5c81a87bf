//! The best few reproducers of each variant.

use mirfuzz_finding::{Crash, Form, Reproducer, digest};

use super::credibility::Credibility;
use super::rows::{Db, sql};
use super::{Store, findings};
use crate::model::{ReproducerInfo, StoredReproducer};
use crate::{Rejection, Result, limits};

const ID_DIGITS: usize = 16;

/// A query over the reproducers of the finding `?1`, smallest first.
macro_rules! smallest_first {
    ($columns:literal, $condition:literal, $limit:literal) => {
        concat!(
            "SELECT reproducers.id, target, form, instructions, ",
            $columns,
            " FROM variants JOIN reproducers ON variant = variants.id WHERE finding = ?1 ",
            $condition,
            // Backwards, the forms' names run from the most reduced to the least.
            " ORDER BY instructions, form DESC, bytes, reproducers.id ",
            $limit
        )
    };
}

impl Store {
    /// Smallest first.
    pub(crate) async fn reproducers(&self, finding: &str) -> Result<Vec<StoredReproducer>> {
        let db = &mut *self.read().await?;
        findings::get(db, finding).await?;
        sql!(smallest_first!("text, failure", "", ""), finding)
            .all(db)
            .await
    }

    /// The given one, or else the smallest. A merged finding answers with its original's.
    pub(crate) async fn reproducer(
        &self,
        finding: &str,
        id: Option<&str>,
    ) -> Result<StoredReproducer> {
        let db = &mut *self.read().await?;
        let finding = findings::get(db, finding).await?;
        let holder = finding.duplicate_of.as_ref().unwrap_or(&finding.id);
        let missing = || {
            Rejection::NoReproducer {
                finding: finding.id.clone(),
            }
            .into()
        };
        get(db, holder, id).await?.ok_or_else(missing)
    }

    pub(crate) async fn smallest_reduced(
        &self,
        signature: &str,
        target: Option<&str>,
    ) -> Result<Option<u32>> {
        sql!(
            "SELECT min(instructions) FROM variants JOIN reproducers ON variant = variants.id
             WHERE signature = ? AND target = coalesce(?, target) AND form <> 'original'",
            signature,
            target,
        )
        .value(&mut *self.read().await?)
        .await
    }
}

pub(super) async fn get(
    db: &mut Db,
    finding: &str,
    id: Option<&str>,
) -> Result<Option<StoredReproducer>> {
    let statement = smallest_first!(
        "text, failure",
        "AND (?2 IS NULL OR reproducers.id = ?2)",
        "LIMIT 1"
    );
    sql!(statement, finding, id).optional(db).await
}

pub(super) async fn list(db: &mut Db, finding: &str) -> Result<Vec<ReproducerInfo>> {
    let statement = smallest_first!(
        "bytes, origin, reproducers.marks, (SELECT version FROM builds WHERE id = build) AS version,
         (SELECT json_group_object(retests.build, outcome) FROM retests
          WHERE reproducer = reproducers.id) AS retests",
        "",
        ""
    );
    sql!(statement, finding).all(db).await
}

/// Keeps a reproducer if it is among the smallest of its form, or is the most credible. Returns
/// whether it did.
pub(super) async fn offer(
    db: &mut Db,
    variant: i64,
    crash: &Crash,
    reproducer: &Reproducer,
) -> Result<bool> {
    let form = form_name(reproducer.form);
    let signature = crash.failure.signature.id();
    let id = &digest([&signature, &crash.target, form, &reproducer.text])[..ID_DIGITS];
    let Credibility { marks, score } = Credibility::of(crash, Some(reproducer))?;
    let added = sql!(
        "WITH held AS (SELECT *, (instructions, bytes) <= (?4, ?5) AS as_small
                       FROM reproducers WHERE variant = ?2 AND form = ?3)
         INSERT OR IGNORE INTO reproducers (id, variant, form, instructions, bytes, credibility,
                                            marks, build, origin, text, failure, created)
         SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, unixepoch()
         WHERE (SELECT count(*) FROM held WHERE as_small) < ?12
            OR NOT EXISTS (SELECT * FROM held WHERE (credibility, as_small) >= (?6, true))",
        id,
        variant,
        form,
        reproducer.instructions,
        reproducer.text.len() as u32,
        score,
        marks,
        &crash.build.id,
        &crash.origin,
        &reproducer.text,
        serde_json::to_string(reproducer.failure.as_ref().unwrap_or(&crash.failure))?,
        limits::SMALLEST_KEPT,
    );
    if added.run(db).await? == 0 {
        return Ok(false);
    }
    sql!(
        "WITH held AS (SELECT rowid, instructions, bytes, credibility
                       FROM reproducers WHERE variant = ? AND form = ?)
         DELETE FROM reproducers
         WHERE rowid IN (SELECT rowid FROM held ORDER BY instructions, bytes, rowid LIMIT -1 OFFSET ?)
           AND rowid <> (SELECT rowid FROM held ORDER BY -credibility, instructions, bytes, rowid LIMIT 1)",
        variant,
        form,
        limits::SMALLEST_KEPT,
    )
    .run(db)
    .await?;
    Ok(true)
}

pub(crate) fn form_name(form: Form) -> &'static str {
    match form {
        Form::Original => "original",
        Form::Reduced => "reduced",
        Form::SinglePass => "single-pass",
    }
}
