//! A filter as SQL.

use sqlx::types::Json;
use sqlx::{Encode, QueryBuilder, Sqlite, Type};

use super::rows::{Db, Row};
use super::search::Search;
use super::{summary, targets};
use crate::{Filter, Rejection, Result, Sort, StateFilter};

/// A statement that starts with two tables: `viewed` has the findings as the filter's targets see
/// them, and `ranked` the keys of those that match.
pub(super) struct Matching(pub(super) QueryBuilder<Sqlite>);

impl Matching {
    pub(super) async fn in_state(db: &mut Db, filter: &Filter) -> Result<Matching> {
        Matching::new(
            db,
            filter,
            &condition(filter.state.unwrap_or(StateFilter::All)),
        )
        .await
    }

    pub(super) async fn new(db: &mut Db, filter: &Filter, state: &str) -> Result<Matching> {
        let mut query = Matching(QueryBuilder::new("WITH "));
        let mut scope = "true";
        if let Some(chosen) = &targets::chosen(db, filter.target.as_deref()).await? {
            query.bind("chosen AS (SELECT value FROM jsonb_each(?)), ", chosen);
            query.push(&format!("viewed AS MATERIALIZED ({}), ", summary::VIEW));
            scope = "variants.target IN chosen";
        } else {
            query.push("viewed AS NOT MATERIALIZED (SELECT * FROM findings), ");
        }
        let position = position(filter.sort.unwrap_or_default());
        query.push(&format!(
            "ranked AS (SELECT id, cause, state, harm, count, first_seen, {position} AS position FROM viewed WHERE {state}"
        ));
        query.and("oracle = ?", filter.oracle.map(|oracle| oracle.name()));
        let passes = filter
            .pass
            .as_ref()
            .map(|_| Json([&filter.pass, &filter.pass_description]));
        query.and(
            "pass COLLATE NOCASE IN (SELECT value FROM jsonb_each(?))",
            passes,
        );
        query.and("harm = ?", filter.harm);
        query.and("from_ir = ?", filter.ir);
        query.and("cause = ?", filter.cause.as_ref());
        query.and("first_run = ?", filter.run.as_ref());
        query.and("instr(marks, ?)", filter.mark.map(Json));
        query.and("first_seen >= ?", filter.since);
        query.and("regression = ?", filter.regression);
        query.and(
            &format!("id IN (SELECT finding FROM results JOIN variants ON variants.id = variant
                    WHERE build = ? AND {scope} AND (crashes > 0 OR outcome IN ('fails', 'flaky')))"),
            filter.build.as_ref(),
        );
        match Search::of(filter.q.as_deref().unwrap_or_default())? {
            Search::Id(id) => query.and(
                "id IN (?, (SELECT duplicate_of FROM findings WHERE id = ?))",
                Some(&id),
            ),
            Search::Message(signature) => {
                query.and("instr(title, ?)", Some(signature.message()));
                // An earlier release left the subject out.
                let condition = "(instr(title, '[' || ? || ']') OR title NOT LIKE '%]')";
                query.and(condition, signature.subject());
            }
            Search::Words(words) => words.into_iter().for_each(|word| {
                let condition =
                    "instr(lower(concat_ws(' ', title, pass, oracle, targets, id)), lower(?))";
                query.and(condition, Some(word));
            }),
        }
        query.push(") ");
        Ok(query)
    }

    pub(super) fn push(&mut self, sql: &str) {
        self.0.push(sql);
    }

    /// Each `?` stands for the value.
    pub(super) fn bind<'t>(
        &mut self,
        sql: &str,
        value: impl Encode<'t, Sqlite> + Type<Sqlite> + Copy,
    ) {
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
    pub(super) fn page(&mut self, filter: &Filter) -> Result<()> {
        self.compare(">", filter)?;
        self.bind(" ORDER BY position, id LIMIT ?", page_size(filter) + 1);
        Ok(())
    }

    /// Takes the row that stands a page before the cursor.
    pub(super) fn page_back(&mut self, filter: &Filter) -> Result<()> {
        self.compare("<=", filter)?;
        self.bind(
            " ORDER BY position DESC, id DESC LIMIT 1 OFFSET ?",
            page_size(filter),
        );
        Ok(())
    }

    fn compare(&mut self, operator: &str, filter: &Filter) -> Result<()> {
        if let Some(cursor) = &filter.cursor {
            let parts = cursor.split_once('_');
            let parsed = parts.and_then(|(position, id)| Some((position.parse::<i64>().ok()?, id)));
            let (position, id) = parsed.ok_or_else(|| Rejection::BadCursor {
                cursor: cursor.clone(),
            })?;
            self.bind(&format!(" WHERE (position, id) {operator} (?, "), position);
            self.bind("?)", id);
        }
        Ok(())
    }

    pub(super) async fn all<T: Row + Send + Unpin>(mut self, db: &mut Db) -> Result<Vec<T>> {
        Ok(self.0.build_query_as().fetch_all(db).await?)
    }
}

pub(super) fn condition(state: StateFilter) -> String {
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
            "coalesce(instructions, 1 << 32) - (credibility << 33) - (standing << 41)"
        }
        Sort::FirstSeen => "-first_seen",
        Sort::LastSeen => "-last_seen",
        Sort::Count => "-count",
        Sort::Size => "coalesce(instructions, 1 << 32)",
    }
}

pub(super) fn page_size(filter: &Filter) -> u32 {
    filter
        .limit
        .unwrap_or(Filter::DEFAULT_LIMIT)
        .clamp(1, Filter::MAX_LIMIT)
}
