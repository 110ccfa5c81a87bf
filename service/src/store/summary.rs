//! The columns of a finding that sum up its variants.

use super::rows::{Db, sql};
use crate::Result;

/// Call it after any change to a finding's variants, results or reproducers.
pub(super) async fn refresh(db: &mut Db, finding: &str) -> Result<()> {
    sql!(
        "WITH
           own AS (SELECT * FROM variants WHERE finding = ?1),
           seen AS (SELECT variant, crashes, last_crash, rank,
                           crashes > 0 OR outcome IN ('fails', 'flaky') AS fails,
                           crashes = 0 AND outcome = 'passes' AS passes
                    FROM own
                    JOIN results ON results.variant = own.id
                    JOIN builds ON builds.id = results.build),
           best AS (SELECT marks, credibility FROM own
                    UNION ALL
                    SELECT marks, credibility FROM reproducers WHERE variant IN (SELECT id FROM own)
                    ORDER BY credibility DESC LIMIT 1)
         UPDATE findings SET
           count = (SELECT coalesce(sum(crashes), 0) FROM seen),
           first_seen = coalesce((SELECT min(first_seen) FROM own), first_seen),
           last_seen = coalesce((SELECT max(last_crash) FROM seen), last_seen),
           targets = (SELECT json_group_array(DISTINCT target ORDER BY target) FROM own),
           marks = coalesce((SELECT marks FROM best), '[]'),
           credibility = coalesce((SELECT credibility FROM best), 0),
           instructions = (SELECT min(instructions) FROM own JOIN reproducers ON variant = own.id),
           regression = reopened IS NOT NULL OR EXISTS (
             SELECT * FROM seen GROUP BY variant
             HAVING min(rank) FILTER (WHERE passes) < max(rank) FILTER (WHERE fails))
         WHERE id = ?1",
        finding
    )
    .run(db)
    .await?;
    Ok(())
}
