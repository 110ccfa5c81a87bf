//! Recording a group of crashes, each once.
//!
//! Every statement is a round trip to SQLite's thread, so each takes the whole group, as one JSON
//! array of rows.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;
use sqlx::FromRow;
use sqlx::types::Json;

use super::arrival::Arrival;
use super::rows::{Db, sql};
use super::{builds, fixes, retention, summary};
use crate::{Harm, Receipt, Result, State};

#[derive(Clone, FromRow)]
struct Variant {
    id: i64,
    signature: String,
    target: String,
    first_seen: i64,
    finding: String,
    /// Of the finding.
    state: State,
}

impl Variant {
    fn place(&self) -> (&str, &str) {
        (&self.signature, &self.target)
    }
}

impl Arrival {
    fn place(&self) -> (&str, &str) {
        (&self.signature, &self.crash.target)
    }
}

/// The variant of each crash, by its key.
type Variants = HashMap<String, Variant>;

/// Gives what recording them one after another would.
pub(super) async fn record(db: &mut Db, group: &[&Arrival]) -> Result<Vec<Receipt>> {
    let mut registered = HashSet::new();
    for build in group.iter().map(|one| &one.crash.build) {
        if registered.insert(&build.id) {
            builds::register(db, build).await?;
        }
    }
    let mut variants = counted_before(db, group).await?;
    let mut keys = HashSet::new();
    let mut fresh = group.to_vec();
    fresh.retain(|one| !variants.contains_key(&one.key) && keys.insert(&one.key));

    variants.extend(variants_of(db, &fresh).await?);
    let mut unknown = fresh.clone();
    unknown.retain(|one| !variants.contains_key(&one.key));
    let mut new = HashSet::new();
    if !unknown.is_empty() {
        new = add_findings(db, &unknown).await?;
        add_variants(db, &unknown).await?;
        variants.extend(variants_of(db, &unknown).await?);
    }

    let mut changed = count(db, &fresh, &variants).await?;
    let (mut receipts, mut offers) = (Vec::new(), Vec::new());
    for &one in group {
        let (variant, build) = (&variants[&one.key], &one.crash.build);
        let counted = keys.remove(&one.key);
        let reopened = counted
            && variant.state == State::Fixed
            && fixes::reopen(db, &variant.finding, &build.id).await?;
        let is_earliest = counted && one.at < variant.first_seen;
        if is_earliest {
            backdate(db, one, variant).await?;
        }
        if reopened || is_earliest {
            changed.insert(variant.id);
        }
        // A key that comes back with another failure has no reproducer of the first.
        if variant.place() == one.place() && !one.offers.is_empty() {
            offers.push((variant.id, one));
        }
        receipts.push(Receipt {
            finding: variant.finding.clone(),
            counted,
            new: counted && new.remove(&one.signature),
            reopened,
        });
    }
    changed.extend(retention::keep_best(db, &offers).await?);
    let changed = variants
        .values()
        .filter(|variant| changed.contains(&variant.id));
    summary::refresh(db, &Vec::from_iter(changed.map(|variant| &variant.finding))).await?;
    Ok(receipts)
}

fn rows<'a, T: Serialize>(
    group: &[&'a Arrival],
    row: impl FnMut(&'a Arrival) -> T,
) -> Json<Vec<T>> {
    Json(group.iter().copied().map(row).collect())
}

#[derive(FromRow)]
struct Keyed {
    key: String,
    #[sqlx(flatten)]
    variant: Variant,
}

fn by_key(rows: Vec<Keyed>) -> Variants {
    rows.into_iter().map(|row| (row.key, row.variant)).collect()
}

async fn counted_before(db: &mut Db, group: &[&Arrival]) -> Result<Variants> {
    let query = sql!(
        "SELECT value AS key, variants.*, state FROM jsonb_each(?)
         JOIN crashes ON crashes.key = unhex(value)
         JOIN variants ON variants.id = variant
         JOIN findings ON findings.id = finding",
        rows(group, |one| &one.key)
    );
    query.all(db).await.map(by_key)
}

async fn variants_of(db: &mut Db, group: &[&Arrival]) -> Result<Variants> {
    let query = sql!(
        "SELECT value ->> 0 AS key, variants.*, state FROM jsonb_each(?)
         JOIN variants ON signature = value ->> 1 AND target = value ->> 2
         JOIN findings ON findings.id = finding",
        rows(group, |one| (&one.key, &one.signature, &one.crash.target))
    );
    query.all(db).await.map(by_key)
}

/// Returns the ids of those that were not there.
async fn add_findings(db: &mut Db, group: &[&Arrival]) -> Result<HashSet<String>> {
    let added = sql!(
        "INSERT OR IGNORE INTO findings (id, cause, oracle, pass, title, first_run, first_seen, last_seen)
         SELECT value ->> 0, value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4,
                value ->> 5, value ->> 5
         FROM jsonb_each(?) RETURNING id",
        rows(group, |one| {
            let signature = &one.crash.failure.signature;
            (&one.signature, signature.oracle, &signature.pass, &signature.title, &one.crash.run, one.at)
        })
    );
    let added = HashSet::from_iter(added.values(db).await?);
    let mut untold = added.clone();
    let mut firsts = group.to_vec();
    firsts.retain(|one| untold.remove(&one.signature));
    sql!(
        "INSERT INTO events (finding, at, kind, text)
         SELECT value ->> 0, value ->> 1, 'found', format('Found on %s with LLVM %s', value ->> 2, value ->> 3)
         FROM jsonb_each(?)",
        rows(&firsts, |one| (&one.signature, one.at, &one.crash.target, &one.crash.build.version))
    )
    .run(db)
    .await?;
    Ok(added)
}

async fn add_variants(db: &mut Db, group: &[&Arrival]) -> Result<()> {
    let mut places = BTreeSet::new();
    let mut firsts = group.to_vec();
    firsts.retain(|one| places.insert(one.place()));
    sql!(
        "INSERT INTO variants (signature, home, finding, target, harm_is_tried, harm, first_seen)
         SELECT findings.id, findings.id, coalesce(duplicate_of, findings.id),
                value ->> 1, value ->> 2, value ->> 3, value ->> 4
         FROM jsonb_each(?) JOIN findings ON findings.id = value ->> 0",
        rows(&firsts, |one| {
            let failure = &one.crash.failure;
            let (is_tried, harm) = (Harm::tried(failure).is_some(), Harm::of(failure) as i32);
            (&one.signature, &one.crash.target, is_tried, harm, one.at)
        })
    )
    .run(db)
    .await?;
    sql!(
        "INSERT INTO samples SELECT variants.id, value -> 2
         FROM jsonb_each(?) JOIN variants ON signature = value ->> 0 AND target = value ->> 1",
        rows(&firsts, |one| (
            &one.signature,
            &one.crash.target,
            &one.crash.failure
        ))
    )
    .run(db)
    .await?;
    Ok(())
}

/// Returns the variants that have had their first crash on a build.
async fn count(db: &mut Db, fresh: &[&Arrival], variants: &Variants) -> Result<HashSet<i64>> {
    let crashes = rows(fresh, |one| {
        let variant = &variants[&one.key];
        (
            &one.key,
            variant.id,
            &one.crash.build.id,
            one.at,
            &variant.finding,
        )
    });
    let results: Vec<(i64, bool)> = sql!(
        "INSERT INTO crashes SELECT unhex(value ->> 0), value ->> 1 FROM jsonb_each(?1);

         UPDATE findings SET count = count + added, last_seen = max(last_seen, latest)
         FROM (SELECT value ->> 4 AS finding, count(*) AS added, max(value ->> 3) AS latest
               FROM jsonb_each(?1) GROUP BY finding)
         WHERE id = finding;

         INSERT INTO results (variant, build, crashes, last_crash)
         SELECT value ->> 1, value ->> 2, 1, value ->> 3 FROM jsonb_each(?1) WHERE true
         ON CONFLICT DO UPDATE SET crashes = crashes + 1,
                                   last_crash = max(coalesce(last_crash, 0), excluded.last_crash)
         RETURNING variant, crashes = 1",
        crashes
    )
    .all(db)
    .await?;
    let firsts = results.into_iter().filter(|(_, is_first)| *is_first);
    Ok(firsts.map(|(variant, _)| variant).collect())
}

/// A crash that waited in a spool may be older than the one that came first.
async fn backdate(db: &mut Db, arrival: &Arrival, variant: &Variant) -> Result<()> {
    sql!(
        "UPDATE variants SET first_seen = min(first_seen, ?1) WHERE id = ?2;
         UPDATE findings SET first_seen = ?1, first_run = ?3 WHERE id = ?4 AND first_seen > ?1",
        arrival.at,
        variant.id,
        &arrival.crash.run,
        &arrival.signature,
    )
    .run(db)
    .await?;
    Ok(())
}
