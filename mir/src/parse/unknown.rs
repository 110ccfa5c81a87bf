//! Finds the extent of syntax that this release does not know, by its shape alone.

use super::Result;
use super::cursor::Cursor;
use crate::spelling::is_identifier_byte;

/// Whether `word` could be one of LLVM's keywords, none of which has a capital.
pub(super) fn is_keyword_like(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_lowercase())
        && !word.bytes().any(|byte| byte.is_ascii_uppercase())
}

/// What follows the words at the start of `text` that could be keywords, if there is such a word.
fn after_keywords(text: &str) -> Option<&str> {
    let mut rest = text;
    while let Some((word, after)) = rest.split_once([' ', '\t'])
        && is_keyword_like(word)
        && word.bytes().all(is_identifier_byte)
    {
        rest = after.trim_start_matches([' ', '\t']);
    }
    (rest.len() < text.len()).then_some(rest)
}

fn starts_with_register(text: &str) -> bool {
    match text.as_bytes() {
        [b'$', ..] | [b'%', b'0'..=b'9', ..] => true,
        [b'%', name @ ..] => {
            let mut name = name.iter().take_while(|&&byte| is_identifier_byte(byte));
            name.all(|&byte| byte != b'.')
        }
        _ => false,
    }
}

impl<'a> Cursor<'a> {
    /// Whether words and then a register are ahead.
    pub(super) fn at_flagged_register(&self) -> bool {
        after_keywords(self.rest()).is_some_and(starts_with_register)
    }

    /// Whether a definition with an unknown flag starts the instruction ahead.
    pub(super) fn at_flagged_def(&self) -> bool {
        let mut code = self.rest().split([';', '"', '`', '!']);
        self.at_flagged_register() && code.next().is_some_and(|code| code.contains('='))
    }

    /// Whether the word ahead is a flag and not an opcode. Some opcodes are in lower case, but none
    /// has a hyphen, and no operand is a bare word with a capital.
    pub(super) fn at_instruction_flag(&self) -> bool {
        let is_opcode = |text: &str| {
            let length = text.bytes().take_while(|&b| is_identifier_byte(b)).count();
            let (word, after) = text.split_at(length);
            word.starts_with(|first: char| first.is_ascii_alphabetic())
                && !is_keyword_like(word)
                && !after.starts_with('(')
        };
        let word = self.word();
        is_keyword_like(word)
            && !self.rest()[word.len()..].trim_start().is_empty()
            && (word.contains('-') || after_keywords(self.rest()).is_some_and(is_opcode))
    }

    /// Consumes the text up to what ends an item of a list: a comma or a closing bracket that is
    /// not nested, the `::`, the `{` of a bundle, a comment, or the end of the line.
    pub(super) fn item_text(&mut self) -> Result<&'a str> {
        let rest = self.rest();
        let (mut depth, mut quote, mut length) = (0_usize, None, rest.len());
        for (index, byte) in rest.bytes().enumerate() {
            let is_pair = |pair: &str| rest.as_bytes()[index..].starts_with(pair.as_bytes());
            match byte {
                _ if quote.is_some() => quote = quote.filter(|&open| open != byte),
                b'"' | b'`' => quote = Some(byte),
                b'(' | b'<' | b'[' => depth += 1,
                b')' | b'>' | b']' if depth > 0 => depth -= 1,
                _ if depth > 0 => {}
                b',' | b';' | b'{' | b')' => length = index,
                _ if is_pair("::") || is_pair("/*") => length = index,
                _ => {}
            }
            if length == index {
                break;
            }
        }
        if depth > 0 || quote.is_some() {
            return Err(self.error("end of machine instruction reached inside an operand"));
        }
        Ok(self.token(rest[..length].trim_end().len()))
    }
}
