//! The program of a case, as comments in its file.

use mirfuzz_generator::{Call, Listing, Program, Target};
use mirfuzz_llvm::Language;

const PROGRAM: &str = "PROGRAM: ";
const CALL: &str = "CALL: ";
const OMITTED: &str = "OMITTED: ";
pub const MOST_CALLS: usize = 8;

pub(super) fn sign(language: Language) -> char {
    match language {
        Language::Mir => '#',
        Language::Ir => ';',
    }
}

pub(super) fn write(listing: &Listing, language: Language) -> String {
    let Program { style, steps, .. } = &listing.program;
    let words = Vec::from_iter(
        [style]
            .into_iter()
            .chain(steps)
            .map(|word| format!("{word:x}")),
    );
    let omitted = Vec::from_iter(listing.omitted.iter().map(usize::to_string));
    let calls = listing.calls.iter().map(|call| (CALL, call.to_string()));
    let fields = [(PROGRAM, words.join(" ")), (OMITTED, omitted.join(" "))];
    let fields = fields
        .into_iter()
        .chain(calls)
        .filter(|(_, value)| !value.is_empty());
    let line = |(key, value)| format!("{} {key}{value}\n", sign(language));
    fields.map(line).collect()
}

fn values<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    let value = move |line: &'a str| line.strip_prefix(['#', ';'])?.trim().strip_prefix(key);
    text.lines().filter_map(value)
}

pub(super) fn is_in(text: &str) -> bool {
    values(text, PROGRAM).next().is_some()
}

/// The program that a file says it holds.
pub(super) fn read(target: Target, text: &str) -> Option<Listing> {
    let words = values(text, PROGRAM).next()?.split_whitespace();
    let mut words = words.map(|word| u64::from_str_radix(word, 16).ok());
    let omitted = values(text, OMITTED).flat_map(str::split_whitespace);
    let listing = Listing {
        program: Program {
            target,
            style: words.next()??,
            steps: words.collect::<Option<_>>()?,
        },
        calls: values(text, CALL).map(Call::read).collect::<Option<_>>()?,
        omitted: omitted
            .map(|word| word.parse().ok())
            .collect::<Option<_>>()?,
    };
    let is_small = listing.program.steps.len() <= Program::MOST_STEPS;
    (is_small && listing.calls.len() <= MOST_CALLS).then_some(listing)
}
