//! The SQLite file: one writer and a pool of readers, in any number of processes.

mod arrival;
mod backup;
mod builds;
mod causes;
mod conflicts;
mod crashes;
mod findings;
mod fixes;
mod history;
mod jobs;
mod lists;
mod matching;
mod merges;
mod older_signatures;
mod open;
mod overview;
mod rating;
mod regroup;
mod reproducers;
mod retention;
mod retests;
mod rows;
mod runs;
mod search;
mod split;
mod submissions;
mod summary;
mod targets;
mod tokens;
mod triage;
mod uploads;

pub(crate) use jobs::ClaimedJob;
pub(crate) use lists::Tally;
pub(crate) use overview::{HarmCount, PassCount};
pub use regroup::Regrouped;
pub(crate) use reproducers::form_name;
pub(crate) use submissions::Asker;

use sqlx::pool::PoolConnection;
use sqlx::{Sqlite, SqlitePool, Transaction};

use crate::Result;

#[derive(Clone)]
pub(crate) struct Store {
    writer: SqlitePool,
    readers: SqlitePool,
    uploads: std::sync::Arc<uploads::Uploads>,
}

impl Store {
    /// Takes the write lock at once: a transaction that reads first cannot wait for it later.
    async fn write(&self) -> Result<Transaction<'static, Sqlite>> {
        Ok(self.writer.begin_with("BEGIN IMMEDIATE").await?)
    }

    async fn read(&self) -> Result<PoolConnection<Sqlite>> {
        Ok(self.readers.acquire().await?)
    }

    /// For several queries that must agree with each other.
    async fn snapshot(&self) -> Result<Transaction<'static, Sqlite>> {
        Ok(self.readers.begin().await?)
    }

    /// The last connection to close folds the write-ahead log into the file.
    pub(crate) async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }
}
