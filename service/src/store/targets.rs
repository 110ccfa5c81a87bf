//! Some of the targets, and a finding as their owner sees it.

use sqlx::AssertSqlSafe;
use sqlx::types::Json;

use super::rows::{Db, sql};
use super::{history, summary};
use crate::model::back_end::is_among;
use crate::{EventKind, Finding, Rejection, Result};

/// The stored targets that `names` mean.
pub(super) async fn chosen(db: &mut Db, names: Option<&str>) -> Result<Option<Json<Vec<String>>>> {
    let Some(names) = names else { return Ok(None) };
    let mut targets: Vec<String> = sql!("SELECT DISTINCT target FROM variants")
        .values(db)
        .await?;
    targets.retain(|target| is_among(target, names));
    Ok(Some(Json(targets)))
}

/// A duplicate has no targets, and looks the same to all.
pub(super) async fn view(db: &mut Db, finding: Finding, names: Option<&str>) -> Result<Finding> {
    let Some(names) = names.filter(|_| finding.duplicate_of.is_none()) else {
        return Ok(finding);
    };
    let statement = format!(
        "WITH chosen AS (SELECT value FROM jsonb_each(?1)) {}",
        summary::VIEW_OF_ONE
    );
    let targets = Json(among(&finding, names));
    let viewed = sql!(AssertSqlSafe(statement), targets, &finding.id)
        .optional(db)
        .await?;
    let (id, target) = (finding.id, names.to_owned());
    Ok(viewed.ok_or(Rejection::NotOnTarget { id, target })?)
}

/// Sets a finding aside for some of its targets, and leaves it as it is for the others.
pub(super) async fn ignore(
    db: &mut Db,
    finding: &Finding,
    names: &str,
    actor: Option<&str>,
) -> Result<()> {
    let targets = among(finding, names);
    set_ignored(db, finding, &targets, true).await?;
    let text = format!("Ignored for {}", targets.join(", "));
    history::record(db, &finding.id, EventKind::State, actor, &text).await
}

/// Undoes that, for some targets or for all.
pub(super) async fn heed(db: &mut Db, finding: &Finding, names: Option<&str>) -> Result<()> {
    let targets = names.map_or_else(|| finding.targets.clone(), |names| among(finding, names));
    set_ignored(db, finding, &targets, false).await
}

async fn set_ignored(
    db: &mut Db,
    finding: &Finding,
    targets: &[String],
    ignored: bool,
) -> Result<()> {
    let statement = "UPDATE variants SET ignored = ? WHERE finding = ? AND target IN (SELECT value FROM jsonb_each(?))";
    sql!(statement, ignored, &finding.id, Json(targets))
        .run(db)
        .await?;
    summary::refresh(db, &[&finding.id]).await
}

fn among(finding: &Finding, names: &str) -> Vec<String> {
    let targets = finding
        .targets
        .iter()
        .filter(|target| is_among(target, names));
    targets.cloned().collect()
}
