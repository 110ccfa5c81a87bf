//! Queries whose rows are read with serde.
//!
//! A struct is filled by column name and a tuple by position. A list, map or struct inside one is
//! read from a column of JSON. (sqlx's own derive would compile SQLite a second time.)

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::Value;
use sqlx::sqlite::{SqliteArguments, SqliteRow};
use sqlx::{Column, Row, Sqlite, SqliteConnection, TypeInfo, ValueRef};

use crate::Result;

/// A statement and the values of its parameters.
macro_rules! sql {
    ($statement:expr $(, $value:expr)* $(,)?) => {
        $crate::store::rows::Query(sqlx::query($statement)$(.bind($value))*)
    };
}
pub(super) use sql;

pub(super) type Db = SqliteConnection;

pub(super) struct Query<'q>(pub(super) sqlx::query::Query<'q, Sqlite, SqliteArguments>);

impl Query<'_> {
    /// Returns the number of rows changed.
    pub(super) async fn run(self, db: &mut Db) -> Result<u64> {
        Ok(self.0.execute(db).await?.rows_affected())
    }

    pub(super) async fn all<T: DeserializeOwned>(self, db: &mut Db) -> Result<Vec<T>> {
        let rows = self.0.fetch_all(db).await?;
        rows.iter().map(decode).collect()
    }

    pub(super) async fn optional<T: DeserializeOwned>(self, db: &mut Db) -> Result<Option<T>> {
        Ok(self.all(db).await?.pop())
    }

    pub(super) async fn one<T: DeserializeOwned>(self, db: &mut Db) -> Result<T> {
        Ok(self.optional(db).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// The only column of the only row.
    pub(super) async fn value<T: DeserializeOwned>(self, db: &mut Db) -> Result<T> {
        let (value,) = self.one(db).await?;
        Ok(value)
    }

    /// The only column of every row.
    pub(super) async fn values<T: DeserializeOwned>(self, db: &mut Db) -> Result<Vec<T>> {
        let rows: Vec<(T,)> = self.all(db).await?;
        Ok(rows.into_iter().map(|(value,)| value).collect())
    }
}

pub(super) fn decode<T: DeserializeOwned>(row: &SqliteRow) -> Result<T> {
    let mut cells = Vec::with_capacity(row.len());
    for (index, column) in row.columns().iter().enumerate() {
        let raw = row.try_get_raw(index)?;
        let value = match raw.type_info().name() {
            _ if raw.is_null() => Value::Null,
            "TEXT" => row.try_get_unchecked::<String, _>(index)?.into(),
            _ => row.try_get::<i64, _>(index)?.into(),
        };
        cells.push((column.name(), Cell(value)));
    }
    Ok(T::deserialize(Cells(cells))?)
}

type Decoded<T> = serde_json::Result<T>;

struct Cells<'row>(Vec<(&'row str, Cell)>);

impl<'de> Deserializer<'de> for Cells<'_> {
    type Error = serde_json::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        MapDeserializer::new(self.0.into_iter()).deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Decoded<V::Value> {
        SeqDeserializer::new(self.0.into_iter().map(|(_, cell)| cell)).deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple_struct map struct enum identifier ignored_any
    }
}

struct Cell(Value);

impl IntoDeserializer<'_, serde_json::Error> for Cell {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Cell {
    type Error = serde_json::Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        self.0.deserialize_any(visitor)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        visitor.visit_bool(self.0 != 0)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        match self.0 {
            Value::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Decoded<V::Value> {
        self.0.deserialize_enum(name, variants, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        let json: Value = self.0.as_str().unwrap_or_default().parse()?;
        json.deserialize_any(visitor)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Decoded<V::Value> {
        self.deserialize_map(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Decoded<V::Value> {
        self.deserialize_map(visitor)
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct identifier ignored_any
    }
}
