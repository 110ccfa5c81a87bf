//! Which reproducers are kept: for each variant, language and form, the smallest few, the most
//! credible, and the best to hand out. Of two that are as good, the older stays. One whose `RUN:`
//! lines were not seen to fail counts as the largest.

use std::cmp::Reverse;
use std::collections::HashSet;

use mirfuzz_finding::Form;
use sqlx::FromRow;
use sqlx::types::Json;

use super::arrival::{Arrival, Offer};
use super::rating;
use super::rows::{Db, sql};
use crate::model::Word;
use crate::{Language, Result, limits};

#[derive(FromRow)]
struct Candidate {
    id: String,
    variant: i64,
    language: Language,
    #[sqlx(try_from = "Word<Form>")]
    form: Form,
    instructions: u32,
    bytes: u32,
    credibility: u32,
    unconfirmed: bool,
    preference: i64,
}

impl Candidate {
    fn of(variant: i64, offer: &Offer) -> Candidate {
        Candidate {
            id: offer.id.clone(),
            variant,
            language: offer.language,
            form: offer.reproducer.form,
            instructions: offer.reproducer.instructions,
            bytes: offer.reproducer.text.len() as u32,
            credibility: offer.rating.credibility,
            unconfirmed: offer.rating.unconfirmed,
            preference: offer.rating.preference,
        }
    }

    fn class(&self) -> (i64, Language, Form) {
        (self.variant, self.language, self.form)
    }
}

/// Takes each arrival with its variant. Returns the variants whose harm or reproducers have changed.
pub(super) async fn keep_best(db: &mut Db, arrivals: &[(i64, &Arrival)]) -> Result<Vec<i64>> {
    if arrivals.is_empty() {
        return Ok(Vec::new());
    }
    let failures = arrivals.iter().flat_map(|&(variant, arrival)| {
        arrival
            .offers
            .iter()
            .map(move |offer| (variant, arrival.failure(offer)))
    });
    let failures = Vec::from_iter(failures);
    let mut changed = rating::raise_harm(db, &failures).await?;

    let held: Vec<Candidate> = sql!(
        "SELECT id, variant, language, form, instructions, bytes, credibility, unconfirmed, preference
         FROM reproducers WHERE variant IN (SELECT value FROM jsonb_each(?)) ORDER BY rowid",
        Json(Vec::from_iter(arrivals.iter().map(|(variant, _)| variant)))
    )
    .all(db)
    .await?;
    let mut ids: HashSet<_> = held.iter().map(|one| &one.id).collect();
    let mut offered = Vec::new();
    for &(variant, arrival) in arrivals {
        let unseen = arrival.offers.iter().filter(|offer| ids.insert(&offer.id));
        offered.extend(unseen.map(|offer| (Candidate::of(variant, offer), offer, arrival)));
    }
    let kept = best(
        held.iter()
            .chain(offered.iter().map(|(one, ..)| one))
            .collect(),
    );

    let dropped = Vec::from_iter(
        held.iter()
            .map(|one| &one.id)
            .filter(|id| !kept.contains(id)),
    );
    let added = Vec::from_iter(offered.iter().filter(|(one, ..)| kept.contains(&one.id)));
    if added.is_empty() {
        return Ok(changed);
    }
    let rows = added.iter().map(|(one, offer, arrival)| {
        (
            &one.id,
            one.variant,
            one.language,
            one.form,
            one.instructions,
            one.bytes,
            one.credibility,
            &offer.rating.marks,
            &arrival.crash.build.id,
            &arrival.crash.origin,
            arrival.at,
            &offer.reproducer.text,
            arrival.failure(offer),
            one.unconfirmed,
            one.preference,
            offer.rating.demotion,
        )
    });
    sql!(
        "DELETE FROM reproducers WHERE id IN (SELECT value FROM jsonb_each(?1));
         INSERT INTO reproducers (id, variant, language, form, instructions, bytes, credibility,
                                  marks, build, origin, created, text, failure, unconfirmed, preference, demotion)
         SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4, value ->> 5, value ->> 6,
                value -> 7, value ->> 8, value ->> 9, value ->> 10, value ->> 11, value -> 12,
                value ->> 13, value ->> 14, value ->> 15
         FROM jsonb_each(?2)",
        Json(dropped),
        Json(Vec::from_iter(rows)),
    )
    .run(db)
    .await?;
    changed.extend(added.iter().map(|(one, ..)| one.variant));
    Ok(changed)
}

/// The ids of those to keep, given the oldest first.
fn best(mut all: Vec<&Candidate>) -> HashSet<&String> {
    all.sort_by_key(|one| (one.class(), one.unconfirmed, one.instructions, one.bytes));
    let mut kept = HashSet::new();
    for class in all.chunk_by(|a, b| a.class() == b.class()) {
        let smallest = class.iter().take(limits::SMALLEST_KEPT);
        let most_credible = class.iter().min_by_key(|one| Reverse(one.credibility));
        let preferred = class
            .iter()
            .min_by_key(|one| (one.unconfirmed, one.preference));
        kept.extend(
            smallest
                .chain(most_credible)
                .chain(preferred)
                .map(|one| &one.id),
        );
    }
    kept
}
