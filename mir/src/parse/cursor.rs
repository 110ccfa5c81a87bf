//! The tokens of one line of a function's body.
//!
//! The cursor always rests on the start of a token, so an error points at what was not expected.

use super::Result;
use super::definitions::Definitions;
use super::names::Names;
use crate::model::unknown::MARK;
use crate::spelling::{is_identifier_byte, unescape};
use crate::{Diagnostic, IrName, Name, Position};

pub(super) struct Cursor<'a> {
    line: &'a str,
    at: usize,
    line_number: u32,
    names: &'a mut Names,
    /// The function that references are checked against, if there is one.
    pub(super) definitions: Option<&'a mut Definitions>,
    /// The `/* */` comments passed and not yet claimed.
    pub(super) inline_comments: Vec<&'a str>,
    /// The unknown flags of the register operand just read.
    pub(super) unknown_flags: Vec<&'a str>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(
        line: &'a str,
        line_number: u32,
        names: &'a mut Names,
        definitions: Option<&'a mut Definitions>,
    ) -> Self {
        let mut cursor = Self {
            line,
            at: 0,
            line_number,
            names,
            definitions,
            inline_comments: Vec::new(),
            unknown_flags: Vec::new(),
        };
        cursor.skip_space();
        cursor
    }

    #[inline]
    pub(super) fn position(&self) -> Position {
        Position {
            line: self.line_number,
            column: self.at as u32 + 1,
        }
    }

    #[cold]
    pub(super) fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.position(), message)
    }

    #[inline]
    pub(super) fn name(&mut self, text: &str) -> Name {
        self.names.get(text)
    }

    #[inline]
    pub(super) fn rest(&self) -> &'a str {
        &self.line[self.at..]
    }

    /// As [`Cursor::rest`], without the check for the boundary of a character.
    #[inline]
    fn bytes(&self) -> &'a [u8] {
        &self.line.as_bytes()[self.at..]
    }

    #[inline]
    pub(super) fn peek(&self) -> Option<u8> {
        self.line.as_bytes().get(self.at).copied()
    }

    /// Whether nothing but a comment is left.
    #[inline]
    pub(super) fn at_end(&self) -> bool {
        matches!(self.peek(), None | Some(b';'))
    }

    #[inline]
    pub(super) fn skip_space(&mut self) {
        while matches!(self.peek(), Some(b' ' | b'\t')) {
            self.at += 1;
        }
        if self.peek() == Some(b'/') {
            self.skip_comments();
        }
    }

    #[cold]
    fn skip_comments(&mut self) {
        while let Some(length) = self
            .rest()
            .strip_prefix("/*")
            .and_then(|inside| inside.find("*/"))
        {
            let comment = self.take(length + "/**/".len());
            self.inline_comments.push(comment);
            self.at += self.run(|byte| matches!(byte, b' ' | b'\t')).len();
        }
    }

    /// Consumes `length` bytes of a token that may go on.
    #[inline]
    pub(super) fn take(&mut self, length: usize) -> &'a str {
        let text = &self.rest()[..length];
        self.at += length;
        text
    }

    /// Consumes the last `length` bytes of a token.
    #[inline]
    pub(super) fn token(&mut self, length: usize) -> &'a str {
        let text = self.take(length);
        self.skip_space();
        text
    }

    /// The ASCII run ahead that `accept` takes, without consuming it.
    #[inline]
    pub(super) fn run(&self, accept: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        &rest[..rest
            .bytes()
            .position(|byte| !accept(byte))
            .unwrap_or(rest.len())]
    }

    /// Consumes `prefix` as the start of a token.
    #[inline]
    pub(super) fn eat_prefix(&mut self, prefix: &str) -> bool {
        let found = self.bytes().starts_with(prefix.as_bytes());
        if found {
            self.at += prefix.len();
        }
        found
    }

    #[inline]
    pub(super) fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == Some(punctuation);
        if found {
            self.token(1);
        }
        found
    }

    pub(super) fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) {
            return Ok(());
        }
        Err(self.error(format!("expected '{}'", char::from(punctuation))))
    }

    /// The identifier ahead, or the empty string.
    #[inline]
    pub(super) fn word(&self) -> &'a str {
        match self.peek() {
            Some(first) if first.is_ascii_alphabetic() || first == b'_' => {
                self.run(is_identifier_byte)
            }
            _ => "",
        }
    }

    #[inline]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.bytes().starts_with(word.as_bytes()) && self.word() == word;
        if found {
            self.token(word.len());
        }
        found
    }

    /// Consumes an identifier, or fails with `message`.
    pub(super) fn identifier(&mut self, message: &str) -> Result<Name> {
        match self.word() {
            "" => Err(self.error(message)),
            word => Ok(self.consume_name(word)),
        }
    }

    /// Consumes `text`, which is ahead and ends a token.
    #[inline]
    pub(super) fn consume_name(&mut self, text: &str) -> Name {
        self.token(text.len());
        self.name(text)
    }

    /// The decimal literal ahead, with its sign, or the empty string.
    #[inline]
    pub(super) fn decimal(&self) -> &'a str {
        let rest = self.rest();
        let sign = usize::from(rest.starts_with('-'));
        match rest
            .bytes()
            .skip(sign)
            .take_while(u8::is_ascii_digit)
            .count()
        {
            0 => "",
            digits => &rest[..sign + digits],
        }
    }

    /// Consumes an unsigned decimal or hexadecimal literal, or fails with `message`.
    pub(super) fn unsigned<T: TryFrom<u64>>(&mut self, message: &str) -> Result<T> {
        let start = self.position();
        let radix = if self.eat_prefix("0x") || self.eat_prefix("0X") {
            16
        } else {
            10
        };
        let digits = self.run(|byte| char::from(byte).is_digit(radix));
        if digits.is_empty() {
            return Err(Diagnostic::new(start, message));
        }
        self.token(digits.len());
        fit(digits, radix, start)
    }

    /// Consumes the digits inside a token that began at `start`.
    #[inline]
    pub(super) fn index(&mut self, start: Position) -> Result<u32> {
        let mut value = 0_u64;
        while let Some(digit @ b'0'..=b'9') = self.peek() {
            value = value
                .saturating_mul(10)
                .saturating_add((digit - b'0').into());
            self.at += 1;
        }
        value.try_into().map_err(|_| too_large::<u32>(start))
    }

    /// Whether `prefix` and a digit are ahead.
    #[inline]
    pub(super) fn at_indexed(&self, prefix: &str) -> bool {
        let rest = self.bytes().strip_prefix(prefix.as_bytes());
        rest.and_then(<[u8]>::first).is_some_and(u8::is_ascii_digit)
    }

    /// Consumes the text between the `delimiter` ahead and the next one.
    pub(super) fn delimited(&mut self, delimiter: char) -> Result<&'a str> {
        let Some(length) = self.rest()[1..].find(delimiter) else {
            self.at = self.line.len();
            return Err(self.error(format!(
                "end of machine instruction reached before the closing '{delimiter}'"
            )));
        };
        Ok(&self.token(length + 2)[1..=length])
    }

    /// Consumes a string in double quotes, or fails with `message`.
    pub(super) fn string(&mut self, message: &str) -> Result<Name> {
        if self.peek() != Some(b'"') {
            return Err(self.error(message));
        }
        let text = self.delimited('"')?;
        Ok(if text.contains(['\\', MARK]) {
            self.name(&unescape(text))
        } else {
            self.name(text)
        })
    }

    /// Consumes the name after a sigil, quoted or not.
    pub(super) fn symbol(&mut self) -> Result<Name> {
        match self.peek() {
            Some(b'"') => self.string("expected a name"),
            _ => Ok(self.consume_name(self.run(is_identifier_byte))),
        }
    }

    /// Consumes `prefix` and the name or number after it, if `prefix` is ahead.
    pub(super) fn ir_name(&mut self, prefix: &str) -> Result<Option<IrName>> {
        let (start, is_slot) = (self.position(), self.at_indexed(prefix));
        if !self.eat_prefix(prefix) {
            return Ok(None);
        }
        if !is_slot {
            return Ok(Some(IrName::Named(self.symbol()?)));
        }
        let slot = self.index(start)?;
        self.skip_space();
        Ok(Some(IrName::Slot(slot)))
    }

    /// Consumes a `+ 8` or a `- 8`, if there is one.
    pub(super) fn offset(&mut self) -> Result<i64> {
        let sign = match self.peek() {
            Some(sign @ (b'+' | b'-')) => char::from(sign),
            _ => return Ok(0),
        };
        self.token(1);
        let literal = self.decimal();
        if literal.is_empty() {
            return Err(self.error(format!("expected an integer literal after '{sign}'")));
        }
        let signed = literal.parse::<i128>().ok().and_then(|value| {
            if sign == '-' {
                value.checked_neg()
            } else {
                Some(value)
            }
        });
        let offset = signed.and_then(|value| i64::try_from(value).ok());
        let offset = offset.ok_or_else(|| self.error("expected 64-bit integer (too large)"))?;
        self.token(literal.len());
        Ok(offset)
    }

    /// Consumes what `read` does if it succeeds, and otherwise nothing.
    pub(super) fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (at, comments) = (self.at, self.inline_comments.len());
        let value = read(self);
        if value.is_none() {
            self.at = at;
            self.inline_comments.truncate(comments);
        }
        value
    }

    /// Consumes items separated by commas.
    pub(super) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(b',') {
            items.push(item(self)?);
        }
        items.shrink_to_fit();
        Ok(items)
    }

    /// Consumes `(`, what `inside` reads, and `)`.
    pub(super) fn parenthesized<T>(
        &mut self,
        inside: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect(b'(')?;
        let value = inside(self)?;
        self.expect(b')')?;
        Ok(value)
    }
}

#[inline]
fn fit<T: TryFrom<u64>>(digits: &str, radix: u32, position: Position) -> Result<T> {
    let value = u64::from_str_radix(digits, radix)
        .ok()
        .and_then(|value| value.try_into().ok());
    value.ok_or_else(|| too_large::<T>(position))
}

#[cold]
fn too_large<T>(position: Position) -> Diagnostic {
    let bits = size_of::<T>() as u32 * u8::BITS;
    Diagnostic::new(position, format!("expected {bits}-bit integer (too large)"))
}
