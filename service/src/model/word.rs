//! Columns that hold an enum of another crate, as the word that JSON has for it.

use mirfuzz_finding::{Form, Oracle};
use serde::de::DeserializeOwned;
use sqlx::error::BoxDynError;
use sqlx::sqlite::{SqliteTypeInfo, SqliteValueRef};
use sqlx::{Decode, Sqlite, Type};

pub(crate) struct Word<T>(T);

impl<T> Type<Sqlite> for Word<T> {
    fn type_info() -> SqliteTypeInfo {
        <str as Type<Sqlite>>::type_info()
    }
}

impl<T: DeserializeOwned> Decode<'_, Sqlite> for Word<T> {
    fn decode(value: SqliteValueRef<'_>) -> Result<Self, BoxDynError> {
        let word = <&str as Decode<Sqlite>>::decode(value)?;
        Ok(Word(serde_json::from_value(word.into())?))
    }
}

impl From<Word<Oracle>> for Oracle {
    fn from(word: Word<Oracle>) -> Oracle {
        word.0
    }
}

impl From<Word<Form>> for Form {
    fn from(word: Word<Form>) -> Form {
        word.0
    }
}
