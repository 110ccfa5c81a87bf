//! Splits LLVM IR into tokens.

use crate::spelling::{is_identifier_byte, unescape};
use crate::{IrName, Name};

/// A name or a string as it is written: without its sigil, and with any quotes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Text<'a>(pub(super) &'a str);

impl Text<'_> {
    pub(super) fn name(self) -> Name {
        match self.0.strip_prefix('"') {
            Some(inside) => unescape(inside.strip_suffix('"').unwrap_or(inside)).into(),
            None => self.0.into(),
        }
    }

    pub(super) fn ir_name(self) -> IrName {
        self.0
            .parse()
            .map_or_else(|_| IrName::Named(self.name()), IrName::Slot)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    /// A keyword, a type, a number or a label.
    Word(&'a str),
    String(Text<'a>),
    /// `@name`
    Global(Text<'a>),
    /// `%name`
    Local(Text<'a>),
    /// `!name`, or `!` alone.
    Metadata(&'a str),
    /// `#0`
    Group(&'a str),
    Mark(char),
}

pub(super) struct Tokens<'a>(pub(super) &'a str);

impl<'a> Tokens<'a> {
    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    fn word(&mut self) -> &'a str {
        self.take(
            self.0
                .bytes()
                .take_while(|&byte| is_identifier_byte(byte))
                .count(),
        )
    }

    fn text(&mut self) -> Text<'a> {
        Text(match self.0.strip_prefix('"') {
            Some(inside) => self.take(inside.find('"').map_or(self.0.len(), |end| end + 2)),
            None => self.word(),
        })
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.0 = self.0.trim_ascii_start();
        while self.0.starts_with(';') {
            self.0 = self.0.split_once('\n')?.1.trim_ascii_start();
        }
        let first = self.0.chars().next()?;
        if first == '"' {
            return Some(Token::String(self.text()));
        }
        if u8::try_from(first).is_ok_and(is_identifier_byte) {
            return Some(Token::Word(self.word()));
        }
        self.take(first.len_utf8());
        Some(match first {
            '@' => Token::Global(self.text()),
            '%' => Token::Local(self.text()),
            '!' => Token::Metadata(self.word()),
            '#' => Token::Group(self.word()),
            _ => Token::Mark(first),
        })
    }
}
