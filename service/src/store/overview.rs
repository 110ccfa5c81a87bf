//! Totals over many findings.

use sqlx::FromRow;
use sqlx::types::Json;

use super::Store;
use super::matching::Matching;
use super::rows::sql;
use crate::{Filter, Harm, Result, State};

#[derive(FromRow)]
pub(crate) struct StateCount {
    pub(crate) state: State,
    pub(crate) findings: u64,
    pub(crate) crashes: u64,
}

#[derive(FromRow)]
pub(crate) struct HarmCount {
    pub(crate) harm: Harm,
    pub(crate) causes: u64,
    pub(crate) crashes: u64,
}

/// The findings in one pass that have exactly these targets.
#[derive(FromRow)]
pub(crate) struct PassCount {
    pub(crate) pass: String,
    #[sqlx(json)]
    pub(crate) targets: Vec<String>,
    #[sqlx(json)]
    pub(crate) ignored_on: Vec<String>,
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
            "SELECT pass, targets, ignored_on, sum(state IN ('new', 'confirmed', 'reported')) AS open
             FROM findings GROUP BY pass, targets, ignored_on"
        )
        .all(&mut *self.read().await?)
        .await
    }

    /// Worst first.
    pub(crate) async fn harm_counts(&self, filter: &Filter) -> Result<Vec<HarmCount>> {
        let db = &mut *self.snapshot().await?;
        let mut query = Matching::in_state(db, filter).await?;
        query.push(
            "SELECT harm, count(DISTINCT cause) AS causes, sum(count) AS crashes FROM ranked
             GROUP BY harm ORDER BY harm DESC",
        );
        query.all(db).await
    }

    /// When each finding was first seen, in order.
    pub(crate) async fn discoveries(&self, filter: &Filter) -> Result<Vec<i64>> {
        let db = &mut *self.snapshot().await?;
        let mut query = Matching::in_state(db, filter).await?;
        query.push("SELECT json_group_array(first_seen) FROM (SELECT first_seen FROM ranked ORDER BY first_seen)");
        let times: Option<(Json<Vec<i64>>,)> = query.all(db).await?.pop();
        Ok(times.map(|(Json(times),)| times).unwrap_or_default())
    }

    /// Fails if the file cannot be read.
    pub(crate) async fn ping(&self) -> Result<()> {
        sql!("SELECT id FROM findings LIMIT 1")
            .run(&mut *self.read().await?)
            .await
            .map(drop)
    }
}
