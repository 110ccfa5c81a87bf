//! LLVM builds. The view `build_order` says which of two is the later, where that is known.

use mirfuzz_finding::Build;

use super::rows::{Db, sql};
use super::{Store, summary};
use crate::model::{DatedBuild, KnownBuild};
use crate::{Result, limits};

impl Store {
    /// Latest first.
    pub(crate) async fn builds(&self) -> Result<Vec<KnownBuild>> {
        let query = sql!("SELECT * FROM builds ORDER BY rank DESC, committed DESC, rowid DESC");
        query.all(&mut *self.read().await?).await
    }

    /// It changes no state: a retest does that.
    pub(crate) async fn date_build(&self, dated: &DatedBuild) -> Result<()> {
        limits::check_build(&dated.build)?;
        let mut db = self.write().await?;
        register(&mut db, &dated.build).await?;
        let concerned = sql!(
            "UPDATE builds SET committed = ?2 WHERE id = ?1;
             SELECT DISTINCT finding FROM results JOIN variants ON id = variant WHERE build = ?1",
            &dated.build.id,
            dated.committed,
        );
        let concerned: Vec<String> = concerned.values(&mut db).await?;
        summary::refresh(&mut db, &concerned).await?;
        Ok(db.commit().await?)
    }
}

pub(super) async fn register(db: &mut Db, build: &Build) -> Result<()> {
    sql!(
        "INSERT OR IGNORE INTO builds (id, version, assertions, rank, first_seen)
         VALUES (?, ?, ?, ?, unixepoch())",
        &build.id,
        &build.version,
        build.assertions,
        sortable(&build.version),
    )
    .run(db)
    .await
    .map(drop)
}

/// Major, minor and patch, padded so that they sort as text.
fn sortable(version: &str) -> String {
    let numbers = version.split(|c: char| !c.is_ascii_digit());
    let mut numbers = numbers.filter_map(|number| number.parse::<u32>().ok());
    let parts = [(); 3].map(|()| format!("{:010}", numbers.next().unwrap_or(0)));
    parts.join(".")
}

#[test]
fn versions_sort_by_their_numbers() {
    let versions = ["9.0.1", "19.1.7", "22", "22.1.8", "22.1.10", "23.0.0git"];
    assert!(versions.map(sortable).is_sorted_by(|a, b| a < b));
}
