//! The findings that match a filter: a page of them or of their causes, and how many there are.

use std::collections::HashMap;

use sqlx::types::Json;
use sqlx::{FromRow, Row as _};

use super::Store;
use super::matching::{Matching, condition, page_size};
use super::rows::Db;
use crate::model::{CausePage, Page};
use crate::{Cause, Filter, Finding, Result, Sort, StateFilter};

#[derive(Clone, Copy, Default, FromRow)]
pub(crate) struct Tally {
    pub(crate) causes: u64,
    pub(crate) findings: u64,
}

#[derive(FromRow)]
struct Listed {
    #[sqlx(flatten)]
    finding: Finding,
    position: i64,
}

impl Store {
    pub(crate) async fn findings(&self, filter: &Filter) -> Result<Page> {
        let db = &mut *self.snapshot().await?;
        let mut query = Matching::in_state(db, filter).await?;
        // Sorting bare keys and then fetching a page of rows is much cheaper than sorting rows.
        query.push("SELECT * FROM viewed JOIN (SELECT id, position FROM ranked");
        query.page(filter)?;
        query.push(") USING (id) ORDER BY position, id");
        let mut rows: Vec<Listed> = query.all(db).await?;
        let next = end_page(&mut rows, filter).map(|last| cursor(last.position, &last.finding.id));
        let findings = rows.into_iter().map(|row| row.finding).collect();
        Ok(Page { findings, next })
    }

    pub(crate) async fn causes(&self, filter: &Filter) -> Result<CausePage> {
        let db = &mut *self.snapshot().await?;
        let mut query = keys_of_causes(db, filter).await?;
        query.page(filter)?;
        let mut keys: Vec<(String, i64)> = query.all(db).await?;
        let next = end_page(&mut keys, filter).map(|(id, position)| cursor(*position, id));
        let ids = Vec::from_iter(keys.into_iter().map(|(id, _)| id));

        let mut query = Matching::in_state(db, filter).await?;
        query.bind(
            "SELECT viewed.*, position FROM ranked JOIN viewed USING (id)
             WHERE ranked.cause IN (SELECT value FROM jsonb_each(?)) ORDER BY position, id",
            Json(&ids),
        );
        let mut members: HashMap<String, Vec<Finding>> = HashMap::new();
        for row in query.all::<Listed>(db).await? {
            members
                .entry(row.finding.cause.clone())
                .or_default()
                .push(row.finding);
        }
        let cause = |id| {
            Some(Cause {
                findings: members.remove(&id)?,
                id,
            })
        };
        let causes = ids.into_iter().filter_map(cause).collect();
        Ok(CausePage { causes, next })
    }

    /// The cursor of the page of causes before the filter's, unless that is the first.
    pub(crate) async fn cursor_before(&self, filter: &Filter) -> Result<Option<String>> {
        let db = &mut *self.snapshot().await?;
        let mut query = keys_of_causes(db, filter).await?;
        query.page_back(filter)?;
        let key: Option<(String, i64)> = query.all(db).await?.pop();
        Ok(key.map(|(id, position)| cursor(position, &id)))
    }

    pub(crate) async fn tally(&self, filter: &Filter) -> Result<Tally> {
        let db = &mut *self.snapshot().await?;
        let mut query = Matching::in_state(db, filter).await?;
        query.push("SELECT count(DISTINCT cause) AS causes, count(*) AS findings FROM ranked");
        Ok(query.all(db).await?.pop().unwrap_or_default())
    }

    /// The tally of the rest of a filter, under each choice of state.
    pub(crate) async fn tallies<const N: usize>(
        &self,
        filter: &Filter,
        states: [StateFilter; N],
    ) -> Result<[Tally; N]> {
        let counts = states.map(|state| {
            format!(
                "count(*) FILTER (WHERE {}) AS \"{state}\"",
                condition(state)
            )
        });
        let totals = states.map(|state| format!("total(\"{state}\" > 0), total(\"{state}\")"));
        let (counts, totals) = (counts.join(", "), totals.join(", "));
        let db = &mut *self.snapshot().await?;
        let mut query = Matching::new(db, filter, "true").await?;
        query.push(&format!(
            "SELECT {totals} FROM (SELECT {counts} FROM ranked GROUP BY cause)"
        ));
        let row = query.0.build().fetch_one(db).await?;
        let count = |column| row.get::<f64, usize>(column) as u64;
        Ok(std::array::from_fn(|at| Tally {
            causes: count(2 * at),
            findings: count(2 * at + 1),
        }))
    }
}

/// A cause stands where its first finding does, or by the sum of their counts.
async fn keys_of_causes(db: &mut Db, filter: &Filter) -> Result<Matching> {
    let combined = if filter.sort == Some(Sort::Count) {
        "sum"
    } else {
        "min"
    };
    let mut query = Matching::in_state(db, filter).await?;
    query.push(&format!(
        "SELECT * FROM (SELECT cause AS id, {combined}(position) AS position FROM ranked GROUP BY cause)"
    ));
    Ok(query)
}

/// Cuts the rows to a page. Returns its last, if there is a next page.
fn end_page<'a, T>(rows: &'a mut Vec<T>, filter: &Filter) -> Option<&'a T> {
    let more = rows.len() > page_size(filter) as usize;
    rows.truncate(page_size(filter) as usize);
    rows.last().filter(|_| more)
}

fn cursor(position: i64, id: &str) -> String {
    format!("{position}_{id}")
}
