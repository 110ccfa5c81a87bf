//! What sums up a finding's variants: all of them in its own row, or those of some targets in a view.

use serde::Serialize;
use sqlx::types::Json;

use super::rows::{Db, sql};
use crate::Result;

/// Whether a retest has seen a row of `reproducers` fail only at times.
macro_rules! is_flaky {
    () => {
        "EXISTS (SELECT * FROM retests WHERE reproducer = reproducers.id AND outcome = 'flaky')"
    };
}
pub(super) use is_flaky;

/// A row for each of `$findings`, which sums up its variants in `$scope`. `file` is the reproducer
/// that is handed out, so the order is that of [`first`](super::reproducers::first).
macro_rules! summaries {
    ($findings:literal, $scope:literal) => {
        concat!(
            "SELECT id, first_seen, last_seen, count, harm, regression, on_targets, ignored_on,
                    on_targets = ignored_on AND on_targets <> '[]' AS ignored,
                    file ->> 'target' AS file_target, file ->> 'instructions' AS instructions,
                    file ->> 'language' IS 'ir' AS from_ir, file ->> 'flaky' IS 1 AS flaky,
                    coalesce(file ->> 'marks', iif(harm = 4, '[\"wrong-code\"]', '[]')) AS marks,
                    coalesce(file ->> 'credibility' + iif(file ->> 'flaky', 0, 32), 0) AS credibility,
                    iif(harm = 0, 0, max(1, harm - coalesce(file ->> 'demotion', 1))) AS standing
             FROM (
               SELECT findings.id, coalesce(min(variants.first_seen), findings.first_seen) AS first_seen,
                      coalesce(max(last_crash), findings.last_seen) AS last_seen,
                      coalesce(sum(crashes), 0) AS count, coalesce(max(variants.harm), 0) AS harm,
                      json_group_array(DISTINCT variants.target ORDER BY variants.target)
                        FILTER (WHERE variants.id IS NOT NULL) AS on_targets,
                      json_group_array(DISTINCT variants.target ORDER BY variants.target)
                        FILTER (WHERE ignored) AS ignored_on,
                      reopened IS NOT NULL OR total(CASE WHEN crashes = 0 AND outcome = 'passes' THEN EXISTS (
                        SELECT * FROM results AS bad JOIN build_order ON earlier = results.build AND later = bad.build
                        WHERE bad.variant = variants.id AND (bad.crashes > 0 OR bad.outcome IN ('fails', 'flaky'))
                      ) END) > 0 AS regression,
                      (SELECT jsonb_object('target', variants.target, 'language', language, 'demotion', demotion,
                                'instructions', reproducers.instructions, 'marks', reproducers.marks,
                                'credibility', reproducers.credibility, 'flaky', ",
            $crate::store::summary::is_flaky!(),
            ")         FROM variants JOIN reproducers ON variant = variants.id
                       WHERE finding = findings.id AND ",
            $scope,
            "          ORDER BY home <> finding, unconfirmed, ",
            $crate::store::summary::is_flaky!(),
            ",                  preference, reproducers.instructions, form DESC, bytes, variants.target, reproducers.id
                       LIMIT 1) AS file
               FROM findings LEFT JOIN variants ON finding = findings.id LEFT JOIN results ON variant = variants.id
               WHERE ",
            $findings,
            " AND ",
            $scope,
            " GROUP BY findings.id)"
        )
    };
}

/// Findings as the owner of the targets in the table `chosen` sees them.
macro_rules! view {
    ($findings:literal) => {
        concat!(
            "SELECT id, cause, oracle, pass, title, link, duplicate_of, first_run, targets, findings.ignored_on,
                    iif(ignored AND state IN ('new', 'confirmed', 'reported'), 'ignored', state) AS state,
                    own.first_seen, own.last_seen, own.count, own.harm, own.regression, own.file_target,
                    own.instructions, own.from_ir, own.flaky, own.marks, own.credibility, own.standing
             FROM (",
            summaries!($findings, "+variants.target IN chosen"),
            ") AS own JOIN findings USING (id)"
        )
    };
}

/// Most findings have no other target, and their own rows will do.
pub(super) const VIEW: &str = concat!(
    "WITH concerned AS MATERIALIZED (
       SELECT DISTINCT finding AS id,
              EXISTS (SELECT * FROM variants WHERE finding = own.finding AND +target NOT IN chosen) AS is_shared
       FROM variants AS own WHERE target IN chosen)
     SELECT id, cause, oracle, pass, title, link, duplicate_of, first_run, targets, ignored_on, state,
            first_seen, last_seen, count, harm, regression, file_target, instructions, from_ir, flaky, marks,
            credibility, standing
     FROM concerned JOIN findings USING (id) WHERE NOT is_shared
     UNION ALL ",
    view!("findings.id IN (SELECT id FROM concerned WHERE is_shared)")
);
/// Of the finding `?2`.
pub(super) const VIEW_OF_ONE: &str = view!("findings.id = ?2");

/// Call it after any change to the variants, results or reproducers of the findings with these ids.
///
/// An open finding is ignored for as long as the owner of each of its targets ignores it.
pub(super) async fn refresh(db: &mut Db, findings: &[impl Serialize]) -> Result<()> {
    if findings.is_empty() {
        return Ok(());
    }
    let statement = concat!(
        "UPDATE findings SET
           (first_seen, last_seen, count, harm, regression, targets, ignored_on, file_target, instructions,
            from_ir, flaky, marks, credibility, standing) =
           (own.first_seen, own.last_seen, own.count, own.harm, own.regression, on_targets, own.ignored_on,
            own.file_target, own.instructions, own.from_ir, own.flaky, own.marks, own.credibility, own.standing),
           state = CASE WHEN ignored AND state IN ('new', 'confirmed', 'reported') THEN 'ignored'
                        WHEN ignored OR state <> 'ignored' THEN state
                        WHEN state_before_ignoring = 'reported' AND link IS NULL THEN 'confirmed'
                        ELSE coalesce(state_before_ignoring, state) END,
           state_before_ignoring = CASE WHEN ignored AND state IN ('new', 'confirmed', 'reported') THEN state
                                        WHEN ignored OR state = 'duplicate' THEN state_before_ignoring END
         FROM (",
        summaries!("findings.id IN (SELECT value FROM jsonb_each(?))", "true"),
        ") AS own WHERE findings.id = own.id"
    );
    sql!(statement, Json(findings)).run(db).await.map(drop)
}
