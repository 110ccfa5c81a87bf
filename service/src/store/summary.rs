//! The columns of a finding that sum up its variants.

use mirfuzz_finding::Failure;
use serde::Serialize;
use sqlx::types::Json;

use super::rows::{Db, sql};
use crate::{Harm, Result};

/// Call it after any change to the variants, results or reproducers of the findings with these ids.
pub(super) async fn refresh(db: &mut Db, findings: &[impl Serialize]) -> Result<()> {
    if findings.is_empty() {
        return Ok(());
    }
    sql!(
        "UPDATE findings SET
           (first_seen, targets, harm) = (
             SELECT coalesce(min(first_seen), findings.first_seen),
                    json_group_array(DISTINCT target ORDER BY target),
                    coalesce(max(iif(harm = ?2 AND EXISTS (
                      SELECT * FROM reproducers WHERE variant = variants.id AND instr(failure, ?3)), 0, harm)), 0)
             FROM variants WHERE finding = findings.id),
           (count, last_seen) = (
             SELECT coalesce(sum(crashes), 0), coalesce(max(last_crash), findings.last_seen)
             FROM variants JOIN results ON variant = variants.id WHERE finding = findings.id),
           (marks, credibility) = (
             SELECT marks, credibility FROM variants WHERE finding = findings.id
             UNION ALL
             SELECT reproducers.marks, reproducers.credibility
             FROM variants JOIN reproducers ON variant = variants.id WHERE finding = findings.id
             UNION ALL
             SELECT '[]', 0 ORDER BY 2 DESC LIMIT 1),
           instructions = (
             SELECT instructions FROM variants JOIN reproducers ON variant = variants.id
             WHERE finding = findings.id ORDER BY home <> finding, language <> 'mir', instructions),
           from_ir = EXISTS (
             SELECT * FROM variants JOIN reproducers ON variant = variants.id
             WHERE finding = findings.id AND language = 'ir'),
           regression = reopened IS NOT NULL OR EXISTS (
             SELECT * FROM variants
             JOIN results AS good ON good.variant = id AND good.crashes = 0 AND good.outcome = 'passes'
             JOIN results AS bad ON bad.variant = id AND (bad.crashes > 0 OR bad.outcome IN ('fails', 'flaky'))
             JOIN build_order ON earlier = good.build AND later = bad.build
             WHERE finding = findings.id)
         WHERE id IN (SELECT value FROM jsonb_each(?1))",
        Json(findings),
        Harm::Difference,
        Failure::LEAVES_NO_TRACE,
    )
    .run(db)
    .await?;
    Ok(())
}
