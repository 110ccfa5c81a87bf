//! One finding, by its id.

use mirfuzz_finding::Signature;
use sqlx::types::Json;

use super::rows::{Db, sql};
use super::{Store, causes, history, reproducers, targets};
use crate::model::id;
use crate::{BuildResult, Choice, Detail, Finding, Rejection, ReproducerInfo, Result};

impl Store {
    pub(crate) async fn finding(&self, id: &str) -> Result<Finding> {
        resolve(&mut *self.read().await?, id).await
    }

    /// With a `target`, as the owner of those targets sees it.
    pub(crate) async fn detail(&self, id: &str, target: Option<&str>) -> Result<Detail> {
        let db = &mut *self.snapshot().await?;
        let finding = resolve(db, id).await?;
        let finding = targets::view(db, finding, target).await?;
        let id = &finding.id;
        let choice = Choice {
            target: target.map(str::to_owned),
            ..Choice::default()
        };
        let first = reproducers::first(db, &finding, &choice, None).await?;
        let failure = match first.filter(|first| first.finding == *id) {
            Some(first) => Some(first.failure),
            None => {
                let statement = "SELECT failure FROM variants JOIN samples ON variant = id WHERE home = ? LIMIT 1";
                sql!(statement, id)
                    .optional(db)
                    .await?
                    .map(|(Json(failure),)| failure)
            }
        };
        let duplicates = sql!(
            "SELECT id FROM findings WHERE duplicate_of = ? ORDER BY id",
            id
        );
        let links = sql!(
            "SELECT id, link FROM findings WHERE duplicate_of = ? AND link IS NOT NULL ORDER BY id",
            id
        );
        let before = sql!("SELECT state_before_merge FROM findings WHERE id = ?", id);
        let reproducers = reproducers::list(db, id).await?;
        Ok(Detail {
            failure,
            results: results(db, id, None, &reproducers).await?,
            reproducers,
            duplicates: duplicates.values(db).await?,
            duplicate_links: links.all(db).await?,
            state_before_merge: before.value(db).await?,
            symptoms: causes::symptoms(db, &finding).await?,
            evidence: causes::evidence(db, &finding.cause).await?,
            apart_from: causes::apart_from(db, id).await?,
            history: history::of(db, id).await?,
            finding,
        })
    }

    /// The results of one finding's own crashes, among those that `holder` holds.
    pub(crate) async fn own_results(
        &self,
        holder: &str,
        id: &str,
        reproducers: &[ReproducerInfo],
    ) -> Result<Vec<BuildResult>> {
        results(&mut *self.read().await?, holder, Some(id), reproducers).await
    }
}

async fn results(
    db: &mut Db,
    holder: &str,
    home: Option<&str>,
    reproducers: &[ReproducerInfo],
) -> Result<Vec<BuildResult>> {
    // The outcomes' names sort from the worst to the best, but for one.
    let results = sql!(
        "SELECT build, version, assertions, committed, target, sum(crashes) AS crashes,
                coalesce(min(nullif(outcome, 'no-longer-parses')), min(outcome)) AS outcome
         FROM variants
         JOIN results ON variant = variants.id
         JOIN builds ON builds.id = build
         WHERE finding = ? AND home = coalesce(?, home) GROUP BY build, target
         ORDER BY rank DESC, committed DESC, builds.rowid DESC, target",
        holder,
        home
    );
    let mut results: Vec<BuildResult> = results.all(db).await?;
    for result in &mut results {
        result.only_before_pass = result.is_masked(reproducers);
    }
    Ok(results)
}

pub(super) async fn get(db: &mut Db, id: &str) -> Result<Finding> {
    let finding = sql!("SELECT * FROM findings WHERE id = ?", id)
        .optional(db)
        .await?;
    finding.ok_or_else(|| Rejection::no_finding(id).into())
}

/// The finding that a person means by an id, a prefix of one, or a page's address.
pub(super) async fn resolve(db: &mut Db, text: &str) -> Result<Finding> {
    let prefix = id::prefix(text).ok_or_else(|| Rejection::no_finding(text))?;
    let statement = "SELECT * FROM findings WHERE id >= ?1 AND id < ?1 || 'g' ORDER BY id LIMIT 2";
    let mut found: Vec<Finding> = sql!(statement, &prefix).all(db).await?;
    if found.len() > 1 {
        let ids = found.into_iter().map(|finding| finding.id).collect();
        return Err(Rejection::AmbiguousId { prefix, ids }.into());
    }
    Ok(found.pop().ok_or(Rejection::NoFinding { id: prefix })?)
}

/// Adds one that has no crashes yet. Returns false if the id is taken.
pub(super) async fn insert(db: &mut Db, id: &str, signature: &Signature) -> Result<bool> {
    let added = sql!(
        "INSERT OR IGNORE INTO findings (id, cause, oracle, pass, title, first_seen, last_seen)
         VALUES (?1, ?1, ?2, ?3, ?4, unixepoch(), unixepoch())",
        id,
        signature.oracle.name(),
        &signature.pass,
        &signature.title,
    );
    Ok(added.run(db).await? > 0)
}
