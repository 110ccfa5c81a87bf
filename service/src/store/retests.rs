//! Recording what stored reproducers do on a build, and drawing the consequence.

use std::collections::BTreeMap;

use mirfuzz_finding::Form;

use super::fixes::{self, Order};
use super::rows::{Db, sql};
use super::{Store, builds, findings, summary};
use crate::model::{Retest, RetestOutcome, Retested, Word};
use crate::{Result, limits};

impl Store {
    /// An open finding is fixed once every target passes on a build that is known to be later than
    /// any that failed. A fixed one reopens if it fails on a build that is not known to be older.
    pub(crate) async fn record_retest(&self, id: &str, retest: &Retest) -> Result<Retested> {
        limits::check_build(&retest.build)?;
        let mut db = self.write().await?;
        let before = findings::get(&mut db, id).await?.state;
        builds::register(&mut db, &retest.build).await?;
        let outcomes = record_outcomes(&mut db, id, retest).await?;

        let build = &retest.build.id;
        let fails = outcomes
            .iter()
            .flatten()
            .any(|outcome| outcome.is_failure());
        let passes = |outcome: &Option<_>| *outcome == Some(RetestOutcome::Passes);
        let mut order = Order::NotLater;
        if fails {
            fixes::reopen(&mut db, id, build).await?;
        } else if before.is_open() && !outcomes.is_empty() && outcomes.iter().all(passes) {
            order = fixes::fix(&mut db, id, build).await?;
        }
        summary::refresh(&mut db, &[id]).await?;
        let after = findings::get(&mut db, id).await?.state;
        db.commit().await?;
        Ok(Retested {
            before,
            after,
            order_unknown: order == Order::Unknown,
        })
    }
}

/// Returns the [`verdict`] on each variant that has a reproducer. One that has been replaced since it
/// was fetched is passed over.
async fn record_outcomes(
    db: &mut Db,
    finding: &str,
    retest: &Retest,
) -> Result<Vec<Option<RetestOutcome>>> {
    let held: Vec<(String, i64, Word<Form>)> = sql!(
        "SELECT reproducers.id, variant, form FROM variants JOIN reproducers ON variant = variants.id
         WHERE finding = ?",
        finding
    )
    .all(db)
    .await?;
    let build = &retest.build.id;
    let mut variants: BTreeMap<i64, Vec<(Form, Option<RetestOutcome>)>> = BTreeMap::new();
    for (reproducer, variant, form) in held {
        let outcome = retest.outcomes.get(&reproducer).copied();
        variants
            .entry(variant)
            .or_default()
            .push((form.into(), outcome));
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
        let verdict = verdict(&outcomes);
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

/// The worst outcome, or none if a reproducer was left untested and no other fails.
///
/// A file may pass only because earlier passes have changed. So where the MIR from just before the
/// pass is held, nothing passes unless that does.
fn verdict(outcomes: &[(Form, Option<RetestOutcome>)]) -> Option<RetestOutcome> {
    let worst = outcomes.iter().filter_map(|(_, outcome)| *outcome).min()?;
    if worst.is_failure() {
        return Some(worst);
    }
    let is_complete = outcomes.iter().all(|(_, outcome)| outcome.is_some());
    let before_pass = outcomes
        .iter()
        .filter(|(form, _)| *form == Form::SinglePass);
    let before_pass = before_pass.filter_map(|(_, outcome)| *outcome).min();
    is_complete.then_some(before_pass.unwrap_or(worst))
}
