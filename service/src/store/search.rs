//! What the text in a search box asks for.

use mirfuzz_finding::Signature;

use crate::Rejection;
use crate::model::id;

const MOST_WORDS: usize = 64;
/// What comes before `PASS: TITLE` in a reproducer, and in the output of `check`.
const LABELS: [&str; 2] = ["FAILURE:", "FAILED:"];
const QUOTES: [char; 3] = ['"', '“', '”'];

#[derive(Debug, PartialEq)]
pub(super) enum Search<'a> {
    /// The text starts with an id, as a row of a campaign's table does, or is a page's address.
    Id(String),
    /// One of LLVM's, as a title has it.
    Message(Signature),
    /// Each must occur in the finding. A quoted phrase is one.
    Words(Vec<&'a str>),
}

impl Search<'_> {
    pub(super) fn of(text: &str) -> Result<Search<'_>, Rejection> {
        let first = text.split_whitespace().next().unwrap_or_default();
        if let Some(id) = id::prefix(first).filter(|id| id::is_whole(id)) {
            return Ok(Search::Id(id));
        }
        let text = unquoted(text.trim());
        let labelled = LABELS
            .iter()
            .find_map(|label| Some(text.split_once(label)?.1));
        if let Some(signature) = Signature::of_pasted(text).filter(|_| labelled.is_none()) {
            return Ok(Search::Message(signature));
        }
        let text = labelled.unwrap_or(text);
        // A campaign prints counts and whether a finding is new before `PASS: TITLE`.
        let parts = text
            .split_once(": ")
            .filter(|(columns, _)| !columns.contains(QUOTES));
        let (columns, rest) = parts.unwrap_or(("", text));
        let is_tally = |word: &&str| matches!(*word, "new" | "seen") || word.parse::<u64>().is_ok();
        let words = words(columns)
            .filter(|word| !is_tally(word))
            .chain(terms(rest));
        match Vec::from_iter(words) {
            words if words.len() > MOST_WORDS => Err(Rejection::LongSearch { limit: MOST_WORDS }),
            words => Ok(Search::Words(words)),
        }
    }
}

/// Without the quotes around a whole message, or single ones around anything.
fn unquoted(text: &str) -> &str {
    let inner = |quotes: &[char]| text.strip_prefix(quotes)?.strip_suffix(quotes);
    let message = inner(&QUOTES).filter(|inner| Signature::of_pasted(inner).is_some());
    message.or_else(|| inner(&['\'', '`'])).unwrap_or(text)
}

fn terms(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(QUOTES).zip([false, true].into_iter().cycle());
    parts.flat_map(|(part, is_quoted)| match is_quoted {
        // It may span the pass and the title.
        true => Vec::from_iter(part.split(": ").map(str::trim)),
        false => Vec::from_iter(words(part)),
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || c == ',');
    words
        .map(|word| word.trim_end_matches(':'))
        .filter(|word| !word.is_empty())
}
