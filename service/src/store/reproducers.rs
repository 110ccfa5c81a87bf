//! Reading a finding's reproducers, and adding one.

use mirfuzz_finding::{Build, Crash, Failure, Form};
use sqlx::types::Json;

use super::arrival::Arrival;
use super::rows::{Db, sql};
use super::summary::is_flaky;
use super::{Store, builds, findings, rating, retention, summary, targets};
use crate::model::Addition;
use crate::units::now;
use crate::{
    Choice, Finding, Language, Rejection, ReproducerInfo, Result, StoredReproducer, limits,
};

/// A query over the reproducers that the finding `?1` holds. Ties go to the smallest.
macro_rules! held {
    ($columns:literal, $condition:literal, $order:literal, $limit:literal) => {
        concat!(
            "SELECT reproducers.id, home AS finding, target, language, form, instructions,
                    (SELECT version FROM builds WHERE id = build) AS version, ",
            is_flaky!(),
            " AS flaky, ",
            $columns,
            " FROM variants JOIN reproducers ON variant = variants.id WHERE variants.finding = ?1 ",
            $condition,
            " ORDER BY ",
            $order,
            // Backwards, the forms' names run from the most reduced to the least.
            " instructions, form DESC, bytes, target, reproducers.id ",
            $limit
        )
    };
}

impl Store {
    /// MIR before IR, and smallest first.
    pub(crate) async fn reproducers(&self, finding: &str) -> Result<Vec<StoredReproducer>> {
        let db = &mut *self.read().await?;
        findings::get(db, finding).await?;
        sql!(held!("text, failure", "", "language DESC,", ""), finding)
            .all(db)
            .await
    }

    /// The first of those that the choice leaves, with any in the `leading` language first.
    pub(crate) async fn reproducer(
        &self,
        id: &str,
        choice: &Choice,
        leading: Option<Language>,
    ) -> Result<StoredReproducer> {
        let db = &mut *self.snapshot().await?;
        let finding = findings::resolve(db, id).await?;
        let first = first(db, &finding, choice, leading).await?;
        let (finding, choice) = (finding.id, choice.clone());
        Ok(first.ok_or(Rejection::NoReproducer { finding, choice })?)
    }

    /// IR counts only for crashes that have no MIR.
    pub(crate) async fn smallest_reduced(
        &self,
        signature: &str,
        target: Option<&str>,
    ) -> Result<Option<u32>> {
        sql!(
            "SELECT min(instructions) FROM variants JOIN reproducers ON variant = variants.id
             WHERE signature = ? AND target = coalesce(?, target) AND form <> 'original'
               AND language = (SELECT max(language) FROM reproducers WHERE variant = variants.id)",
            signature,
            target,
        )
        .value(&mut *self.read().await?)
        .await
    }

    /// Counts no crash. The file takes the origin of the finding's smallest, which it was made from.
    pub(crate) async fn add_reproducer(&self, id: &str, addition: Addition) -> Result<Finding> {
        let Addition {
            target,
            build,
            mut reproducer,
        } = addition;
        limits::check_build(&build)?;
        limits::admit_reproducer(&mut reproducer)?;
        let mut db = self.write().await?;
        let finding = findings::resolve(&mut db, id).await?;
        let found: Option<(i64, Json<Failure>, String)> = sql!(
            "SELECT id, failure, coalesce((SELECT origin FROM reproducers WHERE variant = variants.id
                                           ORDER BY language DESC, instructions), '')
             FROM variants JOIN samples ON variant = id
             WHERE finding = ? AND target = ? ORDER BY home <> ?, id LIMIT 1",
            finding.holder(),
            &target,
            &finding.id,
        )
        .optional(&mut db)
        .await?;
        let Some((variant, Json(failure), origin)) = found else {
            return Err(Rejection::NotOnTarget {
                id: finding.id,
                target,
            }
            .into());
        };
        builds::register(&mut db, &build).await?;
        let crash = Crash {
            key: String::new(),
            target,
            build,
            failure,
            origin,
            run: None,
            reproducers: vec![reproducer],
        };
        retention::keep_best(&mut db, &[(variant, &Arrival::new(crash, now()))]).await?;
        summary::refresh(&mut db, &[finding.holder()]).await?;
        let finding = findings::get(&mut db, &finding.id).await?;
        db.commit().await?;
        Ok(finding)
    }

    /// It keeps its id, and so its links and its retests.
    pub(crate) async fn rewrite_reproducer(
        &self,
        id: &str,
        build: &Build,
        text: &str,
    ) -> Result<()> {
        limits::check_build(build)?;
        limits::required("a reproducer", text, limits::FILE_BYTES)?;
        let mut db = self.write().await?;
        builds::register(&mut db, build).await?;
        sql!(
            "UPDATE reproducers SET text = ?1, bytes = octet_length(?1), build = ?2 WHERE id = ?3",
            text,
            &build.id,
            id,
        )
        .run(&mut db)
        .await?;
        let finding = rating::renew(&mut db, id).await?;
        summary::refresh(&mut db, finding.as_slice()).await?;
        Ok(db.commit().await?)
    }
}

/// A duplicate answers from what its original holds, and each with its own failure first.
pub(super) async fn first(
    db: &mut Db,
    finding: &Finding,
    choice: &Choice,
    leading: Option<Language>,
) -> Result<Option<StoredReproducer>> {
    let targets = targets::chosen(db, choice.target.as_deref()).await?;
    let statement = held!(
        "text, failure",
        "AND reproducers.id = coalesce(?2, reproducers.id) AND language = coalesce(?4, language)
         AND (?3 IS NULL OR target IN (SELECT value FROM jsonb_each(?3)))",
        "home <> ?5, home <> ?1, unconfirmed, language <> ?6, flaky, preference,",
        "LIMIT 1"
    );
    sql!(
        statement,
        finding.holder(),
        &choice.reproducer,
        targets,
        choice.language,
        &finding.id,
        leading
    )
    .optional(db)
    .await
}

pub(super) async fn list(db: &mut Db, finding: &str) -> Result<Vec<ReproducerInfo>> {
    let statement = held!(
        "bytes, origin, reproducers.marks,
         (SELECT json_group_object(retests.build, outcome) FROM retests
          WHERE reproducer = reproducers.id) AS retests",
        "",
        "language DESC,",
        ""
    );
    sql!(statement, finding).all(db).await
}

pub(crate) fn form_name(form: Form) -> &'static str {
    match form {
        Form::Original => "original",
        Form::Reduced => "reduced",
        Form::SinglePass => "single-pass",
    }
}
