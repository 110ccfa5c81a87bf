//! When a finding counts as fixed, and when it is back. Where the order of two builds is unknown,
//! a failure overrules a pass.

use super::rows::{Db, sql};
use super::{history, summary};
use crate::{EventKind, Result, State};

/// Where a build stands against others. Of several answers, the least holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Order {
    NotLater,
    Unknown,
    Later,
}

async fn order(db: &mut Db, build: &str, other: &str) -> Result<Order> {
    let known = sql!(
        "SELECT true FROM build_order WHERE (earlier, later) = (?2, ?1)
         UNION ALL SELECT false FROM build_order WHERE (earlier, later) = (?1, ?2)
         UNION ALL SELECT false WHERE ?1 = ?2",
        build,
        other,
    );
    Ok(match known.optional(db).await? {
        Some((true,)) => Order::Later,
        Some((false,)) => Order::NotLater,
        None => Order::Unknown,
    })
}

/// The builds that a finding has failed on. Only a build that is later than the first is later than all.
async fn failing_builds(db: &mut Db, finding: &str) -> Result<Vec<String>> {
    sql!(
        "SELECT id FROM builds WHERE id IN (
           SELECT build FROM variants JOIN results ON variant = variants.id
           WHERE finding = ? AND (crashes > 0 OR outcome IN ('fails', 'flaky')))
         ORDER BY rank DESC, committed DESC NULLS FIRST",
        finding
    )
    .values(db)
    .await
}

/// By a person's word.
pub(super) async fn set_state(db: &mut Db, finding: &str, state: State) -> Result<()> {
    let failing = failing_builds(db, finding).await?;
    let fixed_after = failing.first().filter(|_| state == State::Fixed);
    let statement = "UPDATE findings SET state = ?, fixed_on = NULL, fixed_after = ?, state_before_ignoring = NULL WHERE id = ?";
    sql!(statement, state, fixed_after, finding)
        .run(db)
        .await
        .map(drop)
}

/// Marks a finding that passes on a build as fixed, if that is later than all that it failed on.
pub(super) async fn fix(db: &mut Db, finding: &str, build: &str) -> Result<Order> {
    let mut standing = Order::Later;
    for failing in failing_builds(db, finding).await? {
        standing = standing.min(order(db, build, &failing).await?);
    }
    if standing == Order::Later {
        let statement =
            "UPDATE findings SET state = 'fixed', fixed_on = ?, fixed_after = NULL WHERE id = ?";
        sql!(statement, build, finding).run(db).await?;
        let text = format!("Fixed: it passes on LLVM {}", version(db, build).await?);
        history::record(db, finding, EventKind::State, None, &text).await?;
    }
    Ok(standing)
}

/// Where a build stands against a finding's fix. One that is not fixed has none to be later than.
async fn against_fix(db: &mut Db, finding: &str, build: &str) -> Result<Order> {
    let fix = sql!(
        "SELECT fixed_on, fixed_after FROM findings WHERE id = ? AND state = 'fixed'",
        finding
    );
    let fix: Option<(Option<String>, Option<String>)> = fix.optional(db).await?;
    Ok(match fix {
        None => Order::NotLater,
        Some((Some(passed), _)) if passed == build => Order::Later,
        Some((Some(bound), _) | (_, Some(bound))) => order(db, build, &bound).await?,
        Some((None, None)) => Order::Later,
    })
}

/// Reopens a fixed finding that has just failed on a build, unless that build is known to lack the fix.
pub(super) async fn reopen(db: &mut Db, finding: &str, build: &str) -> Result<bool> {
    let is_back = against_fix(db, finding, build).await? != Order::NotLater;
    if is_back {
        sql!(
            "UPDATE findings SET state = 'new', reopened = unixepoch(), fixed_on = NULL, fixed_after = NULL
             WHERE id = ?",
            finding
        )
        .run(db)
        .await?;
        let text = format!("Reopened: it fails on LLVM {}", version(db, build).await?);
        history::record(db, finding, EventKind::Reopened, None, &text).await?;
    }
    Ok(is_back)
}

/// For a finding that has been given other crashes, which may be from after its fix.
pub(super) async fn reopen_if_failing(db: &mut Db, finding: &str) -> Result<()> {
    for build in failing_builds(db, finding).await? {
        // These failures are not new, so they count only on a build that is known to have the fix.
        if against_fix(db, finding, &build).await? == Order::Later
            && reopen(db, finding, &build).await?
        {
            return summary::refresh(db, &[finding]).await;
        }
    }
    Ok(())
}

async fn version(db: &mut Db, build: &str) -> Result<String> {
    let query = sql!("SELECT version FROM builds WHERE id = ?", build);
    query.value(db).await
}
