//! What a file says for its finding, and how good it is to hand out.

use mirfuzz_finding::script::Script;
use mirfuzz_finding::{Failure, Mark};
use sqlx::types::Json;

use super::rows::{Db, sql};
use crate::model::back_end::is_experimental;
use crate::{Harm, Language, Result};

/// A file of more instructions is handed out only if there is no small one.
const SMALL: u32 = 40;
/// IR travels better and shows that the state is reachable. So it wins over MIR of half its size,
/// and of this many instructions fewer than that.
const IR_ALLOWANCE: u32 = 10;
/// The instructions of IR that starting from SSA is worth, and being free of undef.
const MARK_ALLOWANCE: u32 = 4;

#[derive(Debug)]
pub(super) struct Rating {
    pub(super) marks: Vec<Mark>,
    /// Its `RUN:` lines were not seen to fail.
    pub(super) unconfirmed: bool,
    /// How many classes of harm its finding drops.
    pub(super) demotion: u32,
    /// Orders the findings of one class. It is below 32.
    pub(super) credibility: u32,
    /// The least is handed out.
    pub(super) preference: i64,
}

impl Rating {
    pub(super) fn of(text: &str, instructions: u32, target: &str, failure: &Failure) -> Rating {
        let marks = Mark::of(text, failure);
        let lacks = |mark| u32::from(!marks.contains(&mark));
        let demotion = lacks(Mark::DefaultOptions) + u32::from(is_experimental(target));
        let is_ir = Language::of(text) == Language::Ir;

        let size = i64::from(instructions);
        let size = if is_ir {
            size
        } else {
            2 * size + i64::from(IR_ALLOWANCE)
        };
        let cost = size
            + i64::from(MARK_ALLOWANCE * (lacks(Mark::ReachedFromSsa) + lacks(Mark::FreeOfUndef)));
        // Of the small files, one that shows what a release compiler does wrong comes first.
        let shown = Harm::tried(failure)
            .unwrap_or_default()
            .max(Harm::BadMachineCode);
        let class = match instructions {
            ..=SMALL => i64::from(demotion) - shown as i64,
            _ => 1,
        };
        Rating {
            unconfirmed: Script::read(text).unconfirmed.is_some(),
            demotion,
            credibility: 8 * (2 - demotion)
                + 4 * (1 - lacks(Mark::FreeOfUndef))
                + 2 * u32::from(is_ir)
                + (1 - lacks(Mark::ReachedFromSsa)),
            preference: (class << 40) + cost,
            marks,
        }
    }
}

/// Raises each variant's harm to that of a failure, if it is worse or better known. Returns those raised.
pub(super) async fn raise_harm(db: &mut Db, failures: &[(i64, &Failure)]) -> Result<Vec<i64>> {
    let rows = failures.iter().map(|(variant, failure)| {
        (
            variant,
            Harm::tried(failure).is_some(),
            Harm::of(failure) as i32,
        )
    });
    let mut rows = Vec::from_iter(rows);
    rows.sort_by(|a, b| b.cmp(a));
    rows.dedup_by_key(|(variant, ..)| *variant);
    sql!(
        "UPDATE variants SET harm_is_tried = value ->> 1, harm = value ->> 2 FROM jsonb_each(?)
         WHERE variants.id = value ->> 0 AND (harm_is_tried, harm) < (value ->> 1, value ->> 2)
         RETURNING variants.id",
        Json(rows)
    )
    .values(db)
    .await
}

/// Rates a stored reproducer afresh. Returns the finding that holds it, whose summary is then stale.
pub(super) async fn renew(db: &mut Db, reproducer: &str) -> Result<Option<String>> {
    let stored: Option<(i64, String, String, u32, String, Json<Failure>)> = sql!(
        "SELECT variant, finding, target, instructions, text, failure
         FROM reproducers JOIN variants ON variants.id = variant WHERE reproducers.id = ?",
        reproducer
    )
    .optional(db)
    .await?;
    let Some((variant, finding, target, instructions, text, Json(failure))) = stored else {
        return Ok(None);
    };
    let rating = Rating::of(&text, instructions, &target, &failure);
    sql!(
        "UPDATE reproducers SET marks = ?, unconfirmed = ?, demotion = ?, credibility = ?, preference = ? WHERE id = ?",
        Json(&rating.marks),
        rating.unconfirmed,
        rating.demotion,
        rating.credibility,
        rating.preference,
        reproducer,
    )
    .run(db)
    .await?;
    raise_harm(db, &[(variant, &failure)]).await?;
    Ok(Some(finding))
}

/// After a migration, since an earlier release had other rules.
pub(super) async fn renew_all(db: &mut Db) -> Result<()> {
    let variants = sql!("UPDATE variants SET harm = 0, harm_is_tried = false RETURNING id");
    for variant in variants.values::<i64>(db).await? {
        let sample = sql!("SELECT failure FROM samples WHERE variant = ?", variant);
        for Json(failure) in sample.values::<Json<Failure>>(db).await? {
            raise_harm(db, &[(variant, &failure)]).await?;
        }
    }
    for id in sql!("SELECT id FROM reproducers")
        .values::<String>(db)
        .await?
    {
        renew(db, &id).await?;
    }
    Ok(())
}
