//! Totals over all findings. Each query is answered from one index.

use sqlx::FromRow;
use sqlx::types::Json;

use super::Store;
use super::rows::sql;
use crate::{Result, State};

#[derive(FromRow)]
pub(crate) struct StateCount {
    pub(crate) state: State,
    pub(crate) findings: u64,
    pub(crate) crashes: u64,
}

/// The findings in one pass that have exactly these targets.
#[derive(FromRow)]
pub(crate) struct PassCount {
    pub(crate) pass: String,
    #[sqlx(json)]
    pub(crate) targets: Vec<String>,
    pub(crate) open: u64,
}

impl Store {
    pub(crate) async fn state_counts(&self) -> Result<Vec<StateCount>> {
        sql!(
            "SELECT state, count(*) AS findings, sum(count) AS crashes FROM findings GROUP BY state"
        )
        .all(&mut *self.read().await?)
        .await
    }

    pub(crate) async fn pass_counts(&self) -> Result<Vec<PassCount>> {
        sql!(
            "SELECT pass, targets, sum(state IN ('new', 'confirmed', 'reported')) AS open
             FROM findings GROUP BY pass, targets"
        )
        .all(&mut *self.read().await?)
        .await
    }

    /// When each finding was first seen, in order.
    pub(crate) async fn discoveries(&self) -> Result<Vec<i64>> {
        let Json(times) = sql!(
            "SELECT json_group_array(first_seen) FROM (
               SELECT first_seen FROM findings WHERE state <> 'duplicate' ORDER BY first_seen)"
        )
        .value(&mut *self.read().await?)
        .await?;
        Ok(times)
    }

    /// Fails if the file cannot be read.
    pub(crate) async fn ping(&self) -> Result<()> {
        sql!("SELECT id FROM findings LIMIT 1")
            .run(&mut *self.read().await?)
            .await
            .map(drop)
    }
}
