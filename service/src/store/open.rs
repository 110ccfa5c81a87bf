//! Opening, checking and migrating a database.

use std::path::Path;
use std::time::{Duration, Instant};

use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection};

use super::rows::{Db, sql};
use super::{Store, rating, summary};
use crate::{Error, Result};

/// A database's `user_version` counts those that it has had. A released one never changes.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/0001_first_release.sql"),
    include_str!("../../migrations/0002_causes.sql"),
    include_str!("../../migrations/0003_build_order.sql"),
    include_str!("../../migrations/0004_unconfirmed.sql"),
    include_str!("../../migrations/0005_views_by_target.sql"),
    include_str!("../../migrations/0006_what_was_tested.sql"),
];
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"MIRf");
const READERS: u32 = 4;
/// For each connection. A list reads every finding, and 10,000 do not fit SQLite's 2 MB.
const CACHE_KIB: u32 = 16 << 10;
/// A checkpoint waits for the disk twice, and writes a page once however often it has changed.
const CHECKPOINT_PAGES: u32 = 8000;
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

impl Store {
    /// Creates the file if there is none. One that cannot be used is left as it is.
    pub(crate) async fn open(path: &Path) -> Result<Store> {
        connect(path).await.map_err(|cause| Error::Open {
            path: path.to_owned(),
            cause: Box::new(cause),
        })
    }
}

async fn connect(path: &Path) -> Result<Store> {
    // SQLite gives names such as `:memory:` and `file:x` a meaning, but not absolute ones.
    let path = std::path::absolute(path)?;
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    let options = SqliteConnectOptions::new()
        .filename(path)
        .create_if_missing(true)
        .synchronous(SqliteSynchronous::Full)
        .pragma("cache_size", format!("-{CACHE_KIB}"))
        // Or a statement that changes many pages keeps its journal in a file.
        .pragma("temp_store", "memory")
        .pragma("wal_autocheckpoint", CHECKPOINT_PAGES.to_string())
        .busy_timeout(BUSY_TIMEOUT)
        .disable_statement_logging();

    let mut db = options.connect().await?;
    let prepared = prepare(&mut db).await;
    db.close().await?;
    prepared?;

    let pool = |size| {
        SqlitePoolOptions::new()
            .max_connections(size)
            .test_before_acquire(false)
    };
    Ok(Store {
        writer: pool(1).connect_with(options.clone()).await?,
        readers: pool(READERS).connect_lazy_with(options.pragma("query_only", "on")),
        uploads: Default::default(),
    })
}

async fn prepare(db: &mut Db) -> Result<()> {
    let version = schema_version(db).await?;
    let verdict: String = sql!("PRAGMA quick_check(1)").value(db).await?;
    if verdict != "ok" {
        return Err(Error::Corrupt(verdict.replace('\n', " ")));
    }
    use_write_ahead_log(db).await?;
    if version < MIGRATIONS.len() {
        migrate(db).await?;
    }
    Ok(())
}

async fn schema_version(db: &mut Db) -> Result<usize> {
    let (application, found, empty): (i32, u32, bool) = sql!(
        "SELECT application_id, user_version, NOT EXISTS (SELECT * FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version"
    )
    .one(db)
    .await?;
    let (found, supported) = (found as usize, MIGRATIONS.len());
    match application {
        APPLICATION_ID if found > supported => Err(Error::NewerSchema { found, supported }),
        APPLICATION_ID => Ok(found),
        0 if empty => Ok(0),
        _ => Err(Error::ForeignDatabase),
    }
}

/// Two processes that create a file together both switch its mode, and SQLite does not wait there.
async fn use_write_ahead_log(db: &mut Db) -> Result<()> {
    const PAUSE: Duration = Duration::from_millis(10);
    let start = Instant::now();
    loop {
        match sql!("PRAGMA journal_mode = WAL").run(db).await {
            Err(Error::Busy) if start.elapsed() < BUSY_TIMEOUT => tokio::time::sleep(PAUSE).await,
            result => return result.map(drop),
        }
    }
}

async fn migrate(db: &mut Db) -> Result<()> {
    let mut db = db.begin_with("BEGIN IMMEDIATE").await?;
    for migration in &MIGRATIONS[schema_version(&mut db).await?..] {
        sqlx::raw_sql(*migration).execute(&mut *db).await?;
    }
    rating::renew_all(&mut db).await?;
    let findings: Vec<String> = sql!("SELECT id FROM findings").values(&mut db).await?;
    summary::refresh(&mut db, &findings).await?;
    let version = MIGRATIONS.len();
    let stamp =
        format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {version}");
    sqlx::raw_sql(AssertSqlSafe(stamp))
        .execute(&mut *db)
        .await?;
    Ok(db.commit().await?)
}
