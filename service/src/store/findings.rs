//! Reading findings: a filtered page of them, or one in full.

use sqlx::types::Json;
use sqlx::{QueryBuilder, Row, Sqlite};

use super::rows::{Db, decode, sql};
use super::{Store, history, reproducers};
use crate::model::{Detail, Filter, Finding, Page, Sort, State, StateFilter};
use crate::{Rejection, Result};

const SEARCH_WORDS: usize = 32;

impl Store {
    pub(crate) async fn findings(&self, filter: &Filter) -> Result<Page> {
        let limit = filter
            .limit
            .unwrap_or(Filter::DEFAULT_LIMIT)
            .clamp(1, Filter::MAX_LIMIT);
        let position = position(filter.sort.unwrap_or_default());
        // Sorting bare keys and then fetching a page of rows is much cheaper than sorting rows.
        let select = format!("SELECT * FROM findings JOIN (SELECT id, {position} AS position");
        let mut query = matching(select, filter)?;
        match filter.state.unwrap_or(StateFilter::All) {
            // The plus keeps SQLite off an index that would match nearly every row.
            StateFilter::Open => query.push(" AND +state IN ('new', 'confirmed', 'reported')"),
            StateFilter::All => query.push(" AND state <> 'duplicate'"),
            state => query.push(" AND state = ").push_bind(state.to_string()),
        };
        if let Some(cursor) = &filter.cursor {
            let (after, id) = parse_cursor(cursor)?;
            query.push(" AND (position, id) > (").push_bind(after);
            query.push(", ").push_bind(id).push(")");
        }
        query
            .push(" ORDER BY position, id LIMIT ")
            .push_bind(limit + 1);
        query.push(") USING (id) ORDER BY position, id");

        let mut rows = query.build().fetch_all(&self.readers).await?;
        let more = rows.len() > limit as usize;
        rows.truncate(limit as usize);
        let next = rows.last().filter(|_| more).map(|last| {
            format!(
                "{}_{}",
                last.get::<i64, _>("position"),
                last.get::<&str, _>("id")
            )
        });
        let findings = rows.iter().map(decode).collect::<Result<_>>()?;
        Ok(Page { findings, next })
    }

    /// How many findings of each state match the rest of a filter.
    pub(crate) async fn count_by_state(&self, filter: &Filter) -> Result<Vec<(State, u64)>> {
        let mut query = matching("SELECT state, count(*)".to_owned(), filter)?;
        let rows = query
            .push(" GROUP BY state")
            .build()
            .fetch_all(&self.readers)
            .await?;
        rows.iter().map(decode).collect()
    }

    pub(crate) async fn detail(&self, id: &str) -> Result<Detail> {
        let db = &mut *self.snapshot().await?;
        let finding = get(db, id).await?;
        let failure = match reproducers::get(db, id, None).await? {
            Some(smallest) => Some(smallest.failure),
            None => sql!(
                "SELECT failure FROM variants JOIN samples ON variant = id WHERE finding = ? LIMIT 1",
                id
            )
            .optional(db).await?.map(|(Json(failure),)| failure),
        };
        // The outcomes' names sort from the worst to the best, but for one.
        let results = sql!(
            "SELECT build, version, assertions, target, sum(crashes) AS crashes,
                    coalesce(min(nullif(outcome, 'no-longer-parses')), min(outcome)) AS outcome
             FROM variants
             JOIN results ON variant = variants.id
             JOIN builds ON builds.id = build
             WHERE finding = ? GROUP BY build, target ORDER BY rank DESC, target",
            id
        );
        let duplicates = sql!(
            "SELECT id FROM findings WHERE duplicate_of = ? ORDER BY id",
            id
        );
        Ok(Detail {
            finding,
            failure,
            reproducers: reproducers::list(db, id).await?,
            results: results.all(db).await?,
            duplicates: duplicates.values(db).await?,
            history: history::of(db, id).await?,
        })
    }
}

pub(super) async fn get(db: &mut Db, id: &str) -> Result<Finding> {
    let finding = sql!("SELECT * FROM findings WHERE id = ?", id)
        .optional(db)
        .await?;
    finding.ok_or_else(|| Rejection::NoFinding { id: id.to_owned() }.into())
}

/// An integer that is least for the finding that comes first.
fn position(sort: Sort) -> &'static str {
    match sort {
        Sort::Credibility => "coalesce(instructions, 1 << 32) - (credibility << 33)",
        Sort::FirstSeen => "-first_seen",
        Sort::LastSeen => "-last_seen",
        Sort::Count => "-count",
        Sort::Size => "coalesce(instructions, 1 << 32)",
    }
}

fn parse_cursor(cursor: &str) -> Result<(i64, &str)> {
    let parts = cursor.split_once('_');
    let parsed = parts.and_then(|(position, id)| Some((position.parse().ok()?, id)));
    parsed.ok_or_else(|| {
        Rejection::BadCursor {
            cursor: cursor.to_owned(),
        }
        .into()
    })
}

/// All of the filter but its state.
fn matching(select: String, filter: &Filter) -> Result<QueryBuilder<Sqlite>> {
    let mut query = QueryBuilder::new(select);
    query.push(" FROM findings WHERE true");
    let words: Vec<&str> = filter.q.iter().flat_map(|q| q.split_whitespace()).collect();
    if words.len() > SEARCH_WORDS {
        return Err(Rejection::LongSearch {
            limit: SEARCH_WORDS,
        }
        .into());
    }
    let search = "instr(lower(concat_ws(' ', title, pass, targets, id)), lower(?))";
    let mark = filter
        .mark
        .as_ref()
        .map(serde_json::to_string)
        .transpose()?;
    let conditions = [
        ("oracle = ?", filter.oracle.map(|oracle| oracle.name())),
        ("pass = ?", filter.pass.as_deref()),
        ("first_run = ?", filter.run.as_deref()),
        ("instr(targets, json_quote(?))", filter.target.as_deref()),
        ("instr(marks, ?)", mark.as_deref()),
        (
            "id IN (SELECT finding FROM results JOIN variants ON variants.id = variant
                    WHERE build = ? AND (crashes > 0 OR outcome IN ('fails', 'flaky')))",
            filter.build.as_deref(),
        ),
    ];
    let searches = words.into_iter().map(|word| (search, Some(word)));
    for (condition, value) in conditions.into_iter().chain(searches) {
        if let (Some((before, after)), Some(value)) = (condition.split_once('?'), value) {
            query
                .push(" AND ")
                .push(before)
                .push_bind(value)
                .push(after);
        }
    }
    if let Some(since) = filter.since {
        query.push(" AND first_seen >= ").push_bind(since);
    }
    if let Some(regression) = filter.regression {
        query.push(" AND regression = ").push_bind(regression);
    }
    Ok(query)
}
