//! A finding's id, as people type and paste it.

pub(crate) const DIGITS: usize = 12;

pub(crate) fn is_whole(word: &str) -> bool {
    word.len() == DIGITS && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The digits in an id, a prefix of one, or the address of a finding's page.
pub(crate) fn prefix(text: &str) -> Option<String> {
    let text = text.trim();
    let digits = match text.rsplit_once("/findings/") {
        Some((_, rest)) => rest.split(['/', '?', '#']).next().unwrap_or(rest),
        None => text,
    };
    let is_hexadecimal = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hexadecimal.then(|| digits.to_ascii_lowercase())
}
