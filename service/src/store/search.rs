//! What the text in a search box asks for.

use crate::Rejection;
use crate::model::id;

const MOST_WORDS: usize = 32;

#[derive(Debug, PartialEq)]
pub(super) enum Search<'a> {
    /// The text starts with an id, as a row of a campaign's table does, or is a page's address.
    Id(String),
    /// Each must occur in the finding.
    Words(Vec<&'a str>),
}

impl Search<'_> {
    pub(super) fn of(text: &str) -> Result<Search<'_>, Rejection> {
        let first = text.split_whitespace().next().unwrap_or_default();
        if let Some(id) = id::prefix(first).filter(|id| id::is_whole(id)) {
            return Ok(Search::Id(id));
        }
        // A campaign prints counts and whether a finding is new before `PASS: TITLE`.
        let (columns, rest) = text.split_once(": ").unwrap_or(("", text));
        let is_tally = |word: &&str| matches!(*word, "new" | "seen") || word.parse::<u64>().is_ok();
        let words = words(columns)
            .filter(|word| !is_tally(word))
            .chain(words(rest));
        match Vec::from_iter(words) {
            words if words.len() > MOST_WORDS => Err(Rejection::LongSearch { limit: MOST_WORDS }),
            words => Ok(Search::Words(words)),
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || c == ',');
    words
        .map(|word| word.trim_end_matches(':'))
        .filter(|word| !word.is_empty())
}
