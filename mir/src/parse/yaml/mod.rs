//! The YAML of a MIR file.
//!
//! A general YAML library does not fit: it drops comments, copies each body, and refuses the loose
//! indentation inside brackets that LLVM prints and reads. Anchors and tags, which LLVM's MIR
//! reader has no use for, are not interpreted.

mod collection;
mod scalar;

use std::mem::take;

use super::Result;
use super::names::Names;
use crate::{Diagnostic, Mapping, Position};
pub(super) use scalar::TextBlock;

const OLD_BODY: &str = "the body is a YAML list of blocks, the format of 2015 (LLVM 3.7); \
                        MIR since then has 'body: |' followed by text";

pub(super) enum Document<'a> {
    /// `--- |`
    Text(TextBlock<'a>),
    Keys(Keys<'a>),
}

/// A document that is a mapping.
pub(super) struct Keys<'a> {
    pub(super) mapping: Mapping,
    /// The text of `body: |`, which is left out of `mapping`.
    pub(super) body: Option<TextBlock<'a>>,
    /// The comments among the keys before the body.
    pub(super) comments: Vec<String>,
    pub(super) position: Position,
}

pub(super) struct Reader<'a> {
    text: &'a str,
    at: usize,
    line: u32,
    line_start: usize,
    /// The comments passed and not yet claimed.
    pub(super) comments: Vec<String>,
    pub(super) names: Names,
}

impl<'a> Reader<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            line: 1,
            line_start: 0,
            comments: Vec::new(),
            names: Names::for_text(text),
        }
    }

    /// The next document that is not empty, with the comments before it.
    pub(super) fn document(&mut self) -> Result<Option<(Vec<String>, Document<'a>)>> {
        self.skip_blank();
        while self.at_marker() {
            self.at += "---".len();
            self.skip_blank();
        }
        let Some(first) = self.peek() else {
            return Ok(None);
        };
        let comments = take(&mut self.comments);
        let document = match first {
            b'|' => Document::Text(self.text_block(0)?),
            _ => Document::Keys(self.keys()?),
        };
        self.skip_blank();
        // LLVM lets the first function follow the IR with no `---` between them.
        let starts_function = matches!(document, Document::Text(_)) && self.column() == 0;
        if !self.at_document_end() && !starts_function {
            return Err(self.error("unexpected text; is it indented as its neighbours are?"));
        }
        Ok(Some((comments, document)))
    }

    fn keys(&mut self) -> Result<Keys<'a>> {
        let (position, column) = (self.position(), self.column());
        if !self.at_key() {
            return Err(
                self.error("not a mapping: expected a machine function, which starts with 'name:'")
            );
        }
        let (mut body, mut comments) = (None, None);
        let mapping = self.block_mapping(|reader, key| {
            if key != "body" || body.is_some() {
                return reader.value_of_key(column, 1).map(Some);
            }
            reader.skip_blank();
            if reader.at_indicator("-") {
                return Err(reader.error(OLD_BODY));
            }
            if reader.peek() != Some(b'|') {
                return reader.value_of_key(column, 1).map(Some);
            }
            body = Some(reader.text_block(column)?);
            comments = Some(take(&mut reader.comments));
            Ok(None)
        })?;
        let comments = comments.unwrap_or_else(|| take(&mut self.comments));
        Ok(Keys {
            mapping,
            body,
            comments,
            position,
        })
    }

    #[inline]
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn rest_of_line(&self) -> &'a str {
        let rest = self.rest();
        &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())]
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// Counted from 0.
    fn column(&self) -> usize {
        self.at - self.line_start
    }

    fn position(&self) -> Position {
        Position {
            line: self.line,
            column: self.column() as u32 + 1,
        }
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(self.position(), message)
    }

    /// Whether `indicator` is ahead, with white space or the end after it.
    #[inline]
    fn at_indicator(&self, indicator: &str) -> bool {
        let after = self.rest().strip_prefix(indicator);
        after.is_some_and(|after| {
            after
                .bytes()
                .next()
                .is_none_or(|byte| byte.is_ascii_whitespace())
        })
    }

    fn at_marker(&self) -> bool {
        self.column() == 0 && (self.at_indicator("---") || self.at_indicator("..."))
    }

    fn at_document_end(&self) -> bool {
        self.peek().is_none() || self.at_marker()
    }

    /// Moves to the start of the next line, or to the end.
    fn next_line(&mut self) {
        self.at += self.rest_of_line().len();
        if self.peek().is_some() {
            self.at += 1;
            self.line += 1;
            self.line_start = self.at;
        }
    }

    /// Moves past white space and comments.
    fn skip_blank(&mut self) {
        loop {
            match self.peek() {
                Some(b'\n') => self.next_line(),
                Some(b'#') => {
                    self.comments
                        .push(self.rest_of_line().trim_ascii_end().to_owned());
                    self.next_line();
                }
                Some(byte) if byte.is_ascii_whitespace() => self.at += 1,
                _ => return,
            }
        }
    }
}
