//! Campaigns and their statistics.

use std::time::Duration;

use sqlx::types::Json;

use super::rows::sql;
use super::{Store, builds};
use crate::model::{RunReport, RunSummary, Tested};
use crate::units::ago;
use crate::{Ending, Rejection, Result, limits};

macro_rules! select_runs {
    ($rest:literal) => {
        concat!(
            "SELECT runs.*, (SELECT version FROM builds WHERE id = build) AS version,
                    (SELECT count(*) FROM findings
                     WHERE first_run = runs.id AND +state <> 'duplicate') AS new_findings
             FROM runs ",
            $rest
        )
    };
}

impl Store {
    /// `age` is how long the report has waited in a spool.
    pub(crate) async fn report_run(&self, report: &RunReport, age: Duration) -> Result<()> {
        let fuzzed = limits::duration(report.statistics.seconds)?;
        let elapsed = limits::duration(report.elapsed.unwrap_or_default())?.max(fuzzed);
        let statistics = serde_json::to_string(&report.statistics)?;
        limits::name("the run's id", &report.id)?;
        limits::at_most(
            "the run's description",
            &report.description,
            limits::NOTE_BYTES,
        )?;
        limits::at_most("the run's statistics", &statistics, limits::NOTE_BYTES)?;
        limits::check_build(&report.build)?;
        if let Some(Ending::Failed(error)) = &report.ending {
            limits::at_most("the run's error", error, limits::NOTE_BYTES)?;
        }
        let tested = report.tested.as_ref().map(serde_json::to_string);
        let tested = tested.transpose()?;
        if let Some(tested) = &tested {
            limits::at_most("what the run has tested", tested, limits::FILE_BYTES)?;
        }
        let mut db = self.write().await?;
        builds::register(&mut db, &report.build).await?;
        sql!(
            "INSERT INTO runs (id, description, build, statistics, finished, started, updated, ending)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
             ON CONFLICT DO UPDATE SET statistics = ?4, finished = ?5, updated = max(updated, ?7), ending = ?8
             WHERE (?5, ?4 ->> 'seconds') >= (finished, statistics ->> 'seconds')",
            &report.id,
            &report.description,
            &report.build.id,
            statistics,
            report.finished,
            ago(age + elapsed), ago(age), report.ending.as_ref().map(Json),
        )
        .run(&mut db)
        .await?;
        if let Some(tested) = tested {
            sql!(
                "INSERT OR REPLACE INTO tested VALUES (?, ?)",
                &report.id,
                tested
            )
            .run(&mut db)
            .await?;
        }
        Ok(db.commit().await?)
    }

    /// Empty until the run has ended, and for one of an earlier release.
    pub(crate) async fn tested(&self, id: &str) -> Result<Tested> {
        let query = sql!(
            "SELECT coalesce(account, '{}') FROM runs LEFT JOIN tested ON run = id WHERE id = ?",
            id
        );
        let row: Option<(Json<Tested>,)> = query.optional(&mut *self.read().await?).await?;
        let (Json(tested),) = row.ok_or_else(|| Rejection::NoRun { id: id.to_owned() })?;
        Ok(tested)
    }

    /// Latest first.
    pub(crate) async fn runs(&self, limit: u32) -> Result<Vec<RunSummary>> {
        let query = sql!(
            select_runs!("ORDER BY started DESC, rowid DESC LIMIT ?"),
            limit
        );
        query.all(&mut *self.read().await?).await
    }

    pub(crate) async fn run(&self, id: &str) -> Result<RunSummary> {
        let run = sql!(select_runs!("WHERE id = ?"), id)
            .optional(&mut *self.read().await?)
            .await?;
        Ok(run.ok_or_else(|| Rejection::NoRun { id: id.to_owned() })?)
    }
}
