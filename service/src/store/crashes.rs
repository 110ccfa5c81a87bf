//! Recording a crash, once.

use mirfuzz_finding::{Crash, Signature, digest};
use sqlx::FromRow;

use super::credibility::Credibility;
use super::rows::{Db, sql};
use super::{builds, history, reproducers, summary, triage};
use crate::Result;
use crate::model::{EventKind, Receipt, State, now};

/// 128 bits of a key's hash are kept.
const KEY_DIGITS: usize = 32;

#[derive(FromRow)]
struct Variant {
    id: i64,
    finding: String,
    signature: String,
    target: String,
}

pub(super) async fn record(db: &mut Db, crash: &Crash) -> Result<Receipt> {
    let signature = &crash.failure.signature;
    // One case may fail several oracles.
    let key = &digest([&crash.key, signature.oracle.name()])[..KEY_DIGITS];
    let rank = builds::register(db, &crash.build).await?;
    let earlier: Option<Variant> = sql!(
        "SELECT variants.* FROM crashes JOIN variants ON id = variant WHERE key = unhex(?)",
        key
    )
    .optional(db)
    .await?;

    let counted = earlier.is_none();
    let (mut new, mut reopened, mut changed) = (false, false, false);
    let variant = match earlier {
        Some(variant) => variant,
        None => {
            let variant = match known_variant(db, crash).await? {
                Some(variant) => variant,
                None => {
                    changed = true;
                    new = add_finding(db, crash).await?;
                    add_variant(db, crash).await?
                }
            };
            let tally = count(db, key, &variant, crash).await?;
            changed |= tally.first_on_build;
            if tally.state == State::Fixed {
                reopened = triage::reopen(db, &variant.finding, &crash.build, &rank).await?;
            }
            variant
        }
    };
    // A key that comes back with another failure has no reproducer of the first.
    if variant.signature == signature.id() && variant.target == crash.target {
        for reproducer in &crash.reproducers {
            changed |= reproducers::offer(db, variant.id, crash, reproducer).await?;
        }
    }
    if changed || reopened {
        summary::refresh(db, &variant.finding).await?;
    }
    Ok(Receipt {
        finding: variant.finding,
        counted,
        new,
        reopened,
    })
}

async fn known_variant(db: &mut Db, crash: &Crash) -> Result<Option<Variant>> {
    let statement = "SELECT * FROM variants WHERE signature = ? AND target = ?";
    sql!(statement, crash.failure.signature.id(), &crash.target)
        .optional(db)
        .await
}

/// Returns false if it was there already.
pub(super) async fn insert_finding(
    db: &mut Db,
    id: &str,
    signature: &Signature,
    run: Option<&str>,
) -> Result<bool> {
    let added = sql!(
        "INSERT INTO findings (id, oracle, pass, title, first_run, first_seen, last_seen)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6) ON CONFLICT DO NOTHING",
        id,
        signature.oracle.name(),
        &signature.pass,
        &signature.title,
        run,
        now(),
    );
    Ok(added.run(db).await? > 0)
}

async fn add_finding(db: &mut Db, crash: &Crash) -> Result<bool> {
    let signature = &crash.failure.signature;
    let id = signature.id();
    let new = insert_finding(db, &id, signature, crash.run.as_deref()).await?;
    if new {
        let text = format!(
            "Found on {} with LLVM {}",
            crash.target, crash.build.version
        );
        history::record(db, &id, EventKind::Found, None, &text).await?;
    }
    Ok(new)
}

async fn add_variant(db: &mut Db, crash: &Crash) -> Result<Variant> {
    let Credibility { marks, score } = Credibility::of(crash, None)?;
    let variant: Variant = sql!(
        "INSERT INTO variants (signature, target, finding, home, marks, credibility, first_seen)
         SELECT id, ?, coalesce(duplicate_of, id), id, ?, ?, ? FROM findings WHERE id = ?
         RETURNING *",
        &crash.target,
        marks,
        score,
        now(),
        crash.failure.signature.id(),
    )
    .one(db)
    .await?;
    let failure = serde_json::to_string(&crash.failure)?;
    sql!("INSERT INTO samples VALUES (?, ?)", variant.id, failure)
        .run(db)
        .await?;
    Ok(variant)
}

struct Tally {
    first_on_build: bool,
    state: State,
}

async fn count(db: &mut Db, key: &str, variant: &Variant, crash: &Crash) -> Result<Tally> {
    sql!("INSERT INTO crashes VALUES (unhex(?), ?)", key, variant.id)
        .run(db)
        .await?;
    let first_on_build = sql!(
        "INSERT INTO results (variant, build, crashes, last_crash) VALUES (?1, ?2, 1, ?3)
         ON CONFLICT DO UPDATE SET crashes = crashes + 1, last_crash = ?3
         RETURNING crashes = 1",
        variant.id,
        &crash.build.id,
        now(),
    )
    .value(db)
    .await?;
    let statement =
        "UPDATE findings SET count = count + 1, last_seen = ? WHERE id = ? RETURNING state";
    let state = sql!(statement, now(), &variant.finding).value(db).await?;
    Ok(Tally {
        first_on_build,
        state,
    })
}
