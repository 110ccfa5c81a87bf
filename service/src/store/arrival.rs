//! A crash, with all that can be worked out before the write lock is taken.

use std::mem;

use mirfuzz_finding::{Crash, Failure, Reproducer, digest};

use super::form_name;
use super::rating::Rating;
use crate::Language;

/// 128 bits of a key's hash are kept.
const KEY_DIGITS: usize = 32;
const REPRODUCER_DIGITS: usize = 16;

#[derive(Debug)]
pub(super) struct Arrival {
    /// Without its reproducers.
    pub(super) crash: Crash,
    /// When it happened, which is earlier than now if it waited in a spool.
    pub(super) at: i64,
    pub(super) key: String,
    pub(super) signature: String,
    pub(super) offers: Vec<Offer>,
}

/// A reproducer that may be kept.
#[derive(Debug)]
pub(super) struct Offer {
    pub(super) id: String,
    pub(super) reproducer: Reproducer,
    pub(super) language: Language,
    pub(super) rating: Rating,
}

impl Arrival {
    pub(super) fn new(mut crash: Crash, at: i64) -> Arrival {
        let signature = crash.failure.signature.id();
        let reproducers = mem::take(&mut crash.reproducers);
        let offer = |reproducer: Reproducer| {
            let (form, text) = (form_name(reproducer.form), &reproducer.text);
            let failure = reproducer.failure.as_ref().unwrap_or(&crash.failure);
            Offer {
                id: digest([&signature, &crash.target, form, text])[..REPRODUCER_DIGITS].to_owned(),
                language: Language::of(text),
                rating: Rating::of(text, reproducer.instructions, &crash.target, failure),
                reproducer,
            }
        };
        let offers = reproducers.into_iter().map(offer).collect();
        // One case may fail several oracles.
        let key = digest([&crash.key, crash.failure.signature.oracle.name()]);
        Arrival {
            key: key[..KEY_DIGITS].to_owned(),
            crash,
            at,
            signature,
            offers,
        }
    }

    /// How one of its offers fails.
    pub(super) fn failure<'a>(&'a self, offer: &'a Offer) -> &'a Failure {
        offer
            .reproducer
            .failure
            .as_ref()
            .unwrap_or(&self.crash.failure)
    }
}
