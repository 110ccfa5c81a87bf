//! A crash, with all that can be worked out before the write lock is taken.

use std::mem;

use mirfuzz_finding::script::Script;
use mirfuzz_finding::{Crash, Mark, Reproducer, digest};

use super::form_name;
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
    /// What it earns without any reproducer.
    pub(super) marks: Vec<Mark>,
    pub(super) offers: Vec<Offer>,
}

/// A reproducer that may be kept.
#[derive(Debug)]
pub(super) struct Offer {
    pub(super) id: String,
    pub(super) reproducer: Reproducer,
    pub(super) language: Language,
    pub(super) unconfirmed: bool,
    /// What the crash earns with this one alone, so that a file backs every mark that is shown.
    pub(super) marks: Vec<Mark>,
}

impl Arrival {
    pub(super) fn new(mut crash: Crash, at: i64) -> Arrival {
        let signature = crash.failure.signature.id();
        let mut offers = Vec::new();
        for reproducer in mem::take(&mut crash.reproducers) {
            let (form, text) = (form_name(reproducer.form), &reproducer.text);
            let id =
                digest([&signature, &crash.target, form, text])[..REPRODUCER_DIGITS].to_owned();
            let language = Language::of(text);
            let unconfirmed = Script::read(text).unconfirmed.is_some();
            crash.reproducers.push(reproducer);
            let mut marks = crash.marks();
            // From IR, LLVM itself makes every state.
            if language == Language::Ir && !marks.contains(&Mark::ReachedFromSsa) {
                marks.push(Mark::ReachedFromSsa);
                marks.sort();
            }
            let reproducer = crash.reproducers.remove(0);
            offers.push(Offer {
                id,
                reproducer,
                language,
                unconfirmed,
                marks,
            });
        }
        // One case may fail several oracles.
        let key = digest([&crash.key, crash.failure.signature.oracle.name()]);
        Arrival {
            key: key[..KEY_DIGITS].to_owned(),
            marks: crash.marks(),
            crash,
            at,
            signature,
            offers,
        }
    }
}

/// Wrong code outranks all the other marks together.
pub(super) fn credibility(marks: &[Mark]) -> u32 {
    let weight = |mark: &Mark| match mark {
        Mark::WrongCode => Mark::ALL.len() as u32,
        _ => 1,
    };
    marks.iter().map(weight).sum()
}
