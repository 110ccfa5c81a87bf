//! Acting once on a form that is sent twice, as a double click sends it.
//!
//! The browser drops the first request at any point, so only the transaction that acts can tell.

use super::rows::{Db, sql};
use crate::Result;

/// After this, the same form again is meant.
const REMEMBERED_SECONDS: u32 = 60;

#[derive(Clone, Copy, Default)]
pub(crate) struct Asker<'a> {
    /// The name of the token, for the history.
    pub(crate) actor: Option<&'a str>,
    /// Equal for two requests that send one form with the same contents.
    pub(crate) submission: Option<&'a str>,
}

impl Asker<'_> {
    /// The id of what this submission made or changed, if it has been sent before.
    pub(super) async fn earlier(self, db: &mut Db) -> Result<Option<String>> {
        let results = sql!(
            "DELETE FROM submissions WHERE at < unixepoch() - ?1;
             SELECT result FROM submissions WHERE key = ?2",
            REMEMBERED_SECONDS,
            self.submission,
        );
        Ok(results.values(db).await?.pop())
    }

    pub(super) async fn remember(self, db: &mut Db, result: &str) -> Result<()> {
        let statement = "INSERT INTO submissions SELECT ?1, ?2, unixepoch() WHERE ?1 IS NOT NULL";
        sql!(statement, self.submission, result)
            .run(db)
            .await
            .map(drop)
    }
}
