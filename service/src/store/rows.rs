//! Statements with their parameters, whose errors are ours.

use sqlx::sqlite::{SqliteArguments, SqliteRow};
use sqlx::{Decode, FromRow, Sqlite, SqliteConnection, Type};

use crate::Result;

/// A statement and the values of its parameters.
macro_rules! sql {
    ($statement:expr $(, $value:expr)* $(,)?) => {
        $crate::store::rows::Query(sqlx::query($statement)$(.bind($value))*)
    };
}
pub(super) use sql;

pub(super) type Db = SqliteConnection;

/// A struct that is filled by column name, or a tuple that is filled by position.
pub(super) trait Row: for<'r> FromRow<'r, SqliteRow> {}
impl<T: for<'r> FromRow<'r, SqliteRow>> Row for T {}

pub(super) trait Cell: for<'r> Decode<'r, Sqlite> + Type<Sqlite> {}
impl<T: for<'r> Decode<'r, Sqlite> + Type<Sqlite>> Cell for T {}

pub(super) struct Query<'q>(pub(super) sqlx::query::Query<'q, Sqlite, SqliteArguments>);

impl Query<'_> {
    /// Returns the number of rows changed.
    pub(super) async fn run(self, db: &mut Db) -> Result<u64> {
        Ok(self.0.execute(db).await?.rows_affected())
    }

    pub(super) async fn all<T: Row>(self, db: &mut Db) -> Result<Vec<T>> {
        let rows = self.0.fetch_all(db).await?;
        rows.iter().map(|row| Ok(T::from_row(row)?)).collect()
    }

    pub(super) async fn optional<T: Row>(self, db: &mut Db) -> Result<Option<T>> {
        Ok(self.all(db).await?.pop())
    }

    pub(super) async fn one<T: Row>(self, db: &mut Db) -> Result<T> {
        Ok(self.optional(db).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// The only column of the only row.
    pub(super) async fn value<T: Cell>(self, db: &mut Db) -> Result<T> {
        let (value,) = self.one(db).await?;
        Ok(value)
    }

    /// The only column of every row.
    pub(super) async fn values<T: Cell>(self, db: &mut Db) -> Result<Vec<T>> {
        let rows: Vec<(T,)> = self.all(db).await?;
        Ok(rows.into_iter().map(|(value,)| value).collect())
    }
}
