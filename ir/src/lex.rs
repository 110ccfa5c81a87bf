//! Splits IR into tokens, and finds and changes the symbols of a text without parsing it.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'a> {
    /// A keyword, a type, a number or a label.
    Word(&'a str),
    /// With its quotes.
    String(&'a str),
    /// A sigil and a name. The name of a lone `!` is empty.
    Symbol(char, &'a str),
    Mark(char),
}

#[derive(Clone, Debug)]
pub(crate) struct Spanned<'a> {
    pub(crate) token: Token<'a>,
    pub(crate) span: Range<usize>,
    pub(crate) starts_line: bool,
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte)
}

/// The length of the word or the string that `text` starts with.
fn name_length(text: &str) -> usize {
    match text.strip_prefix('"') {
        Some(inside) => inside.find('"').map_or(text.len(), |end| end + 2),
        None => text.bytes().take_while(|&byte| is_name_byte(byte)).count(),
    }
}

/// With the signs of a number such as `+1.0e+5`.
fn word_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_number = bytes[0].is_ascii_digit() || b"+-".contains(&bytes[0]);
    let goes_on = |byte: &&u8| is_name_byte(**byte) || is_number && **byte == b'+';
    bytes.iter().take_while(goes_on).count()
}

/// Without quotes that it does not need, so that one name has one spelling.
pub(crate) fn plain(name: &str) -> &str {
    let inside = name
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    let is_plain = |inside: &&str| {
        inside.bytes().all(is_name_byte) && inside.starts_with(|c: char| !c.is_ascii_digit())
    };
    inside.filter(is_plain).unwrap_or(name)
}

pub(crate) fn tokens(text: &str) -> Vec<Spanned<'_>> {
    let (mut all, mut at, mut starts_line) = (Vec::new(), 0, true);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let (token, length) = match first {
            ';' => (None, rest.find(['\n', '\r']).unwrap_or(rest.len())),
            '/' if rest.starts_with("/*") => {
                (None, rest.find("*/").map_or(rest.len(), |end| end + 2))
            }
            ' ' | '\t' | '\n' | '\r' | '\u{feff}' => {
                starts_line |= matches!(first, '\n' | '\r');
                (None, first.len_utf8())
            }
            '"' => (
                Some(Token::String(&rest[..name_length(rest)])),
                name_length(rest),
            ),
            '!' if rest.starts_with("!\"") => (Some(Token::Symbol('!', "")), 1),
            '@' | '%' | '!' | '#' | '$' | '^' => {
                let length = 1 + name_length(&rest[1..]);
                (Some(Token::Symbol(first, plain(&rest[1..length]))), length)
            }
            _ => match word_length(rest) {
                0 => (Some(Token::Mark(first)), first.len_utf8()),
                length => (Some(Token::Word(&rest[..length])), length),
            },
        };
        if let Some(token) = token {
            let (span, starts_line) = (at..at + length, std::mem::take(&mut starts_line));
            all.push(Spanned {
                token,
                span,
                starts_line,
            });
        }
        at += length;
    }
    all
}

/// The bytes of a string, which is written with its quotes.
pub(crate) fn unescape(quoted: &str) -> Vec<u8> {
    let (mut rest, mut bytes) = (quoted.trim_matches('"').as_bytes(), Vec::new());
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    loop {
        let (byte, length) = match rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => match digit(high).zip(digit(low)) {
                Some((high, low)) => ((high * 16 + low) as u8, 3),
                None => (b'\\', 1),
            },
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// `@global`, `%type` or `%value`, `#group`, `!node` or `$comdat`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol<'a> {
    pub sigil: char,
    /// In quotes if it needs them.
    pub name: Cow<'a, str>,
}

impl<'a> Symbol<'a> {
    pub fn new(sigil: char, name: impl Into<Cow<'a, str>>) -> Symbol<'a> {
        Symbol {
            sigil,
            name: name.into(),
        }
    }

    pub fn into_owned(self) -> Symbol<'static> {
        Symbol::new(self.sigil, self.name.into_owned())
    }

    /// The number of a metadata node.
    pub fn node(&self) -> Option<u32> {
        self.name.parse().ok().filter(|_| self.sigil == '!')
    }
}

/// Each mention of a symbol, outside strings and comments.
pub fn symbols(text: &str) -> impl Iterator<Item = Symbol<'_>> {
    tokens(text)
        .into_iter()
        .filter_map(|spanned| match spanned.token {
            Token::Symbol(sigil, name) if !name.is_empty() => Some(Symbol::new(sigil, name)),
            _ => None,
        })
}

/// `text` with each symbol that `new` has a name for under that name. A label counts as `%label`.
pub fn rename(text: &str, mut new: impl FnMut(&Symbol<'_>) -> Option<String>) -> String {
    let (all, mut renamed, mut done) = (tokens(text), String::new(), 0);
    for (
        index,
        Spanned {
            token,
            span,
            starts_line,
        },
    ) in all.iter().enumerate()
    {
        let is_label = || {
            all.get(index + 1)
                .is_some_and(|next| next.token == Token::Mark(':'))
        };
        let (symbol, start) = match *token {
            Token::Symbol(sigil, name) => (Symbol::new(sigil, name), span.start + 1),
            Token::Word(name) | Token::String(name) if *starts_line && is_label() => {
                (Symbol::new('%', plain(name)), span.start)
            }
            _ => continue,
        };
        if let Some(name) = new(&symbol) {
            renamed.extend([&text[done..start], &name]);
            done = span.end;
        }
    }
    renamed + &text[done..]
}
