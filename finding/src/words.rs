//! Words for a shell or a terminal: the one way in which they are split, quoted and counted.

/// `None` if a quote is left open.
pub fn split(command: &str) -> Option<Vec<String>> {
    shlex::split(command)
}

/// `word` as one word of a command on one line. Options such as `-mattr=+v` stay bare, as people
/// write them.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_=+,./:".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    // A terminal acts on control characters before the shell sees any quote.
    let one_line = word.replace(char::is_control, " ");
    format!("'{}'", one_line.replace('\'', r"'\''"))
}

pub fn join(words: impl IntoIterator<Item: AsRef<str>>) -> String {
    let quoted = words.into_iter().map(|word| quote(word.as_ref()));
    Vec::from_iter(quoted).join(" ")
}

/// `text` with each control character but line ends and tabs spelled as a string of IR spells it, so
/// that it cannot act on a terminal.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter.is_control() && !matches!(letter, '\n' | '\t') {
            true => shown.extend(
                letter
                    .to_string()
                    .bytes()
                    .map(|byte| format!("\\{byte:02X}")),
            ),
            false => shown.push(letter),
        }
    }
    shown
}

/// "1 crash", "2 crashes".
pub fn counted<N: std::fmt::Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    let ending = match count == N::from(1) {
        true => "",
        false if noun.ends_with("sh") || noun.ends_with('s') => "es",
        false => "s",
    };
    format!("{count} {noun}{ending}")
}
