//! LLVM builds, and which of two is the later.

use mirfuzz_finding::Build;

use super::Store;
use super::rows::{Db, sql};
use crate::Result;
use crate::model::{KnownBuild, now};

impl Store {
    /// Latest first.
    pub(crate) async fn builds(&self) -> Result<Vec<KnownBuild>> {
        let query = sql!("SELECT * FROM builds ORDER BY rank DESC");
        query.all(&mut *self.read().await?).await
    }
}

/// Returns the build's rank, which is greater for a later build.
pub(super) async fn register(db: &mut Db, build: &Build) -> Result<String> {
    let known = sql!("SELECT rank FROM builds WHERE id = ?", &build.id);
    if let Some((rank,)) = known.optional(db).await? {
        return Ok(rank);
    }
    sql!(
        "INSERT INTO builds (id, version, assertions, first_seen, rank)
         VALUES (?, ?, ?, ?, format('%s#%010d', ?, (SELECT count(*) FROM builds)))
         RETURNING rank",
        &build.id,
        &build.version,
        build.assertions,
        now(),
        sortable(&build.version),
    )
    .value(db)
    .await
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
