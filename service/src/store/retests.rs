//! Recording what stored reproducers do on a build, and drawing the consequence.

use std::collections::BTreeMap;

use super::rows::{Db, sql};
use super::{Store, builds, findings, history, summary, triage};
use crate::model::{EventKind, Retest, RetestOutcome, Retested, State};
use crate::{Result, limits};

impl Store {
    /// An open finding is fixed once every target passes on a build later than any that failed. A
    /// fixed one reopens if it fails.
    pub(crate) async fn record_retest(&self, id: &str, retest: &Retest) -> Result<Retested> {
        limits::check_build(&retest.build)?;
        let mut db = self.write().await?;
        let before = findings::get(&mut db, id).await?.state;
        let rank = builds::register(&mut db, &retest.build).await?;
        let outcomes = record_outcomes(&mut db, id, retest).await?;

        if outcomes
            .iter()
            .flatten()
            .any(|outcome| *outcome <= RetestOutcome::Flaky)
        {
            triage::reopen(&mut db, id, &retest.build.version, &rank).await?;
        } else if before.is_open()
            && !outcomes.is_empty()
            && outcomes
                .iter()
                .all(|outcome| *outcome == Some(RetestOutcome::Passes))
            && rank > triage::after_last_failure(&mut db, id).await?
        {
            triage::set_state(&mut db, id, State::Fixed, &rank).await?;
            let text = format!("Fixed: it passes on LLVM {}", retest.build.version);
            history::record(&mut db, id, EventKind::State, None, &text).await?;
        }
        summary::refresh(&mut db, &[id]).await?;
        let after = findings::get(&mut db, id).await?.state;
        db.commit().await?;
        Ok(Retested { before, after })
    }
}

/// Returns the outcome of each variant that has a reproducer: none, if any was left untested and
/// the others pass. A reproducer that has been replaced since it was fetched is passed over.
async fn record_outcomes(
    db: &mut Db,
    finding: &str,
    retest: &Retest,
) -> Result<Vec<Option<RetestOutcome>>> {
    let held: Vec<(String, i64)> = sql!(
        "SELECT reproducers.id, variant FROM variants JOIN reproducers ON variant = variants.id
         WHERE finding = ?",
        finding
    )
    .all(db)
    .await?;
    let build = &retest.build.id;
    let mut variants: BTreeMap<i64, Vec<Option<RetestOutcome>>> = BTreeMap::new();
    for (reproducer, variant) in held {
        let outcome = retest.outcomes.get(&reproducer).copied();
        variants.entry(variant).or_default().push(outcome);
        if let Some(outcome) = outcome {
            sql!(
                "REPLACE INTO retests VALUES (?, ?, ?)",
                reproducer,
                build,
                outcome
            )
            .run(db)
            .await?;
        }
    }

    let mut verdicts = Vec::new();
    for (variant, outcomes) in variants {
        let worst = outcomes.iter().flatten().min().copied();
        let verdict =
            worst.filter(|worst| *worst <= RetestOutcome::Flaky || !outcomes.contains(&None));
        if let Some(verdict) = verdict {
            sql!(
                "INSERT INTO results (variant, build, outcome, retested) VALUES (?1, ?2, ?3, unixepoch())
                 ON CONFLICT DO UPDATE SET outcome = ?3, retested = unixepoch()",
                variant,
                build,
                verdict,
            )
            .run(db)
            .await?;
        }
        verdicts.push(verdict);
    }
    Ok(verdicts)
}
