//! The findings that match a filter: a page of them or of their causes, and how many there are.

use std::collections::HashMap;

use sqlx::types::Json;
use sqlx::{Encode, FromRow, QueryBuilder, Row as _, Sqlite, Type};

use super::Store;
use super::rows::{Db, Row};
use super::search::Search;
use crate::model::{CausePage, Page};
use crate::{Cause, Filter, Finding, Rejection, Result, Sort, StateFilter};

/// The size that `summary` gives a finding, among one target's reproducers.
const SIZE_ON_TARGET: &str = "(
    SELECT instructions FROM variants JOIN reproducers ON variant = variants.id
    WHERE finding = findings.id AND target = ?
    ORDER BY home <> finding, language <> 'mir', instructions)";

#[derive(Clone, Copy, Default, FromRow)]
pub(crate) struct Tally {
    pub(crate) causes: u64,
    pub(crate) findings: u64,
}

#[derive(FromRow)]
struct Listed {
    #[sqlx(flatten)]
    finding: Finding,
    size: Option<u32>,
    position: i64,
}

impl From<Listed> for Finding {
    fn from(listed: Listed) -> Finding {
        Finding {
            instructions: listed.size,
            ..listed.finding
        }
    }
}

impl Store {
    pub(crate) async fn findings(&self, filter: &Filter) -> Result<Page> {
        let mut query = Matching::in_state(filter)?;
        // Sorting bare keys and then fetching a page of rows is much cheaper than sorting rows.
        query.push("SELECT * FROM findings JOIN (SELECT id, size, position FROM ranked");
        query.page(filter)?;
        query.push(") USING (id) ORDER BY position, id");
        let mut rows: Vec<Listed> = query.all(&mut *self.read().await?).await?;
        let next = end_page(&mut rows, filter).map(|last| cursor(last.position, &last.finding.id));
        let findings = rows.into_iter().map(Finding::from).collect();
        Ok(Page { findings, next })
    }

    /// A cause stands where its first finding does, or by the sum of their counts.
    pub(crate) async fn causes(&self, filter: &Filter) -> Result<CausePage> {
        let db = &mut *self.snapshot().await?;
        let combined = if filter.sort == Some(Sort::Count) {
            "sum"
        } else {
            "min"
        };
        let mut query = Matching::in_state(filter)?;
        query.push(&format!(
            "SELECT * FROM (SELECT cause AS id, {combined}(position) AS position FROM ranked GROUP BY cause)"
        ));
        query.page(filter)?;
        let mut keys: Vec<(String, i64)> = query.all(db).await?;
        let next = end_page(&mut keys, filter).map(|(id, position)| cursor(*position, id));
        let ids = Vec::from_iter(keys.into_iter().map(|(id, _)| id));

        let mut query = Matching::in_state(filter)?;
        query.bind(
            "SELECT findings.*, size, position FROM ranked JOIN findings USING (id)
             WHERE ranked.cause IN (SELECT value FROM jsonb_each(?)) ORDER BY position, id",
            Json(&ids),
        );
        let mut members: HashMap<String, Vec<Finding>> = HashMap::new();
        for row in query.all::<Listed>(db).await? {
            members
                .entry(row.finding.cause.clone())
                .or_default()
                .push(row.into());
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

    pub(crate) async fn tally(&self, filter: &Filter) -> Result<Tally> {
        let mut query = Matching::in_state(filter)?;
        query.push("SELECT count(DISTINCT cause) AS causes, count(*) AS findings FROM ranked");
        Ok(query
            .all(&mut *self.read().await?)
            .await?
            .pop()
            .unwrap_or_default())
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
        let mut query = Matching::new(filter, "true")?;
        query.push(&format!(
            "SELECT {totals} FROM (SELECT {counts} FROM ranked GROUP BY cause)"
        ));
        let row = query.0.build().fetch_one(&self.readers).await?;
        let count = |column| row.get::<f64, usize>(column) as u64;
        Ok(std::array::from_fn(|at| Tally {
            causes: count(2 * at),
            findings: count(2 * at + 1),
        }))
    }
}

/// A statement that starts by naming the matching findings `ranked`.
struct Matching(QueryBuilder<Sqlite>);

impl Matching {
    fn in_state(filter: &Filter) -> Result<Matching> {
        Matching::new(filter, &condition(filter.state.unwrap_or(StateFilter::All)))
    }

    fn new(filter: &Filter, state: &str) -> Result<Matching> {
        let mut query = Matching(QueryBuilder::new("WITH matching AS (SELECT *, "));
        match &filter.target {
            Some(target) => query.bind(SIZE_ON_TARGET, target),
            None => query.push("instructions"),
        }
        query.push(&format!(" AS size FROM findings WHERE {state}"));
        query.and("oracle = ?", filter.oracle.map(|oracle| oracle.name()));
        query.and("pass = ?", filter.pass.as_ref());
        query.and("cause = ?", filter.cause.as_ref());
        query.and("first_run = ?", filter.run.as_ref());
        query.and("instr(targets, json_quote(?))", filter.target.as_ref());
        query.and("instr(marks, ?)", filter.mark.map(Json));
        query.and("first_seen >= ?", filter.since);
        query.and("regression = ?", filter.regression);
        query.and(
            "id IN (SELECT finding FROM results JOIN variants ON variants.id = variant
                    WHERE build = ? AND (crashes > 0 OR outcome IN ('fails', 'flaky')))",
            filter.build.as_ref(),
        );
        match Search::of(filter.q.as_deref().unwrap_or_default())? {
            Search::Id(id) => query.and(
                "id IN (?, (SELECT duplicate_of FROM findings WHERE id = ?))",
                Some(&id),
            ),
            Search::Words(words) => words.into_iter().for_each(|word| {
                let condition =
                    "instr(lower(concat_ws(' ', title, pass, oracle, targets, id)), lower(?))";
                query.and(condition, Some(word));
            }),
        }
        let position = position(filter.sort.unwrap_or_default());
        query.push(&format!(
            "), ranked AS (SELECT id, cause, state, size, {position} AS position FROM matching) "
        ));
        Ok(query)
    }

    fn push(&mut self, sql: &str) {
        self.0.push(sql);
    }

    /// Each `?` stands for the value.
    fn bind<'t>(&mut self, sql: &str, value: impl Encode<'t, Sqlite> + Type<Sqlite> + Copy) {
        for (index, part) in sql.split('?').enumerate() {
            if index > 0 {
                self.0.push_bind(value);
            }
            self.push(part);
        }
    }

    fn and<'t>(&mut self, sql: &str, value: Option<impl Encode<'t, Sqlite> + Type<Sqlite> + Copy>) {
        if let Some(value) = value {
            self.push(" AND ");
            self.bind(sql, value);
        }
    }

    /// Takes one row more than a page, which tells whether there is a next.
    fn page(&mut self, filter: &Filter) -> Result<()> {
        if let Some(cursor) = &filter.cursor {
            let parts = cursor.split_once('_');
            let parsed = parts.and_then(|(position, id)| Some((position.parse::<i64>().ok()?, id)));
            let (position, id) = parsed.ok_or_else(|| Rejection::BadCursor {
                cursor: cursor.clone(),
            })?;
            self.bind(" WHERE (position, id) > (?, ", position);
            self.bind("?)", id);
        }
        self.bind(" ORDER BY position, id LIMIT ?", page_size(filter) + 1);
        Ok(())
    }

    async fn all<T: Row + Send + Unpin>(mut self, db: &mut Db) -> Result<Vec<T>> {
        Ok(self.0.build_query_as().fetch_all(db).await?)
    }
}

fn condition(state: StateFilter) -> String {
    match state {
        // The plus keeps SQLite off an index that would match nearly every row.
        StateFilter::Open => "+state IN ('new', 'confirmed', 'reported')".to_owned(),
        StateFilter::All => "state <> 'duplicate'".to_owned(),
        state => format!("state = '{state}'"),
    }
}

/// An integer that is least for the finding that comes first.
fn position(sort: Sort) -> &'static str {
    match sort {
        Sort::Credibility => {
            "coalesce(size, 1 << 32) - (credibility << 33) - (from_ir << 40) - (harm << 41)"
        }
        Sort::FirstSeen => "-first_seen",
        Sort::LastSeen => "-last_seen",
        Sort::Count => "-count",
        Sort::Size => "coalesce(size, 1 << 32)",
    }
}

fn page_size(filter: &Filter) -> u32 {
    filter
        .limit
        .unwrap_or(Filter::DEFAULT_LIMIT)
        .clamp(1, Filter::MAX_LIMIT)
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
