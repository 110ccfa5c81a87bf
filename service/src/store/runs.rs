//! Campaigns and their statistics.

use super::rows::sql;
use super::{Store, builds};
use crate::model::{RunReport, RunSummary, now};
use crate::{Rejection, Result, limits};

const LONGEST_RUN_SECONDS: f64 = 10.0 * 365.0 * 24.0 * 3600.0;

impl Store {
    pub(crate) async fn report_run(&self, report: &RunReport) -> Result<()> {
        let seconds = report.statistics.seconds;
        let statistics = serde_json::to_string(&report.statistics)?;
        limits::name("the run's id", &report.id)?;
        limits::at_most(
            "the run's description",
            &report.description,
            limits::NOTE_BYTES,
        )?;
        limits::at_most("the run's statistics", &statistics, limits::NOTE_BYTES)?;
        limits::check_build(&report.build)?;
        if !(0.0..LONGEST_RUN_SECONDS).contains(&seconds) {
            return Err(Rejection::ImpossibleLength { seconds }.into());
        }
        let mut db = self.write().await?;
        builds::register(&mut db, &report.build).await?;
        sql!(
            "INSERT INTO runs (id, description, build, statistics, finished, started, updated)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             ON CONFLICT DO UPDATE SET statistics = ?4, finished = ?5, updated = ?7
             WHERE (?5, ?4 ->> 'seconds') >= (finished, statistics ->> 'seconds')",
            &report.id,
            &report.description,
            &report.build.id,
            statistics,
            report.finished,
            now() - seconds as i64,
            now(),
        )
        .run(&mut db)
        .await?;
        Ok(db.commit().await?)
    }

    /// Latest first.
    pub(crate) async fn runs(&self, limit: u32) -> Result<Vec<RunSummary>> {
        sql!(
            "SELECT runs.*, (SELECT version FROM builds WHERE id = build) AS version,
                    (SELECT count(*) FROM findings WHERE first_run = runs.id) AS new_findings
             FROM runs ORDER BY started DESC, rowid DESC LIMIT ?",
            limit
        )
        .all(&mut *self.read().await?)
        .await
    }
}
