//! Plain, quoted and block scalars.

use super::{Reader, Result};
use crate::spelling::{is_identifier_byte, is_plain_scalar};
use crate::{Diagnostic, Name, Position, Value};

/// The lines after a `|`, still in the source.
pub(in crate::parse) struct TextBlock<'a> {
    source: &'a str,
    indent: usize,
    /// Of the `|`.
    pub(in crate::parse) position: Position,
}

impl<'a> TextBlock<'a> {
    /// Each line with its number, indented as in the file.
    pub(in crate::parse) fn lines(&self) -> impl Iterator<Item = (u32, &'a str)> + use<'a> {
        let (source, mut start) = (self.source, 0);
        let ends = memchr::memchr_iter(b'\n', source.as_bytes()).chain([source.len()]);
        let lines = ends
            .map(move |end| source[std::mem::replace(&mut start, end + 1)..end].trim_ascii_end());
        (self.position.line + 1..).zip(lines)
    }

    /// The text without its indentation and its blank last lines.
    pub(in crate::parse) fn text(&self) -> String {
        let mut text = String::with_capacity(self.source.len());
        for line in self.source.trim_ascii_end().lines() {
            text.push_str(line.trim_ascii_end().get(self.indent..).unwrap_or_default());
            text.push('\n');
        }
        text
    }
}

impl<'a> Reader<'a> {
    /// Reads from a `|` through the lines that are indented beyond `parent_column`.
    pub(super) fn text_block(&mut self, parent_column: usize) -> Result<TextBlock<'a>> {
        let position = self.position();
        let header = &self.rest_of_line()[1..];
        let (indicators, comment) = header.split_at(header.find('#').unwrap_or(header.len()));
        if !indicators
            .trim_ascii_end()
            .bytes()
            .all(|byte| matches!(byte, b'+' | b'-' | b'1'..=b'9'))
        {
            return Err(self.error("expected a line break after '|'"));
        }
        if !comment.is_empty() {
            self.comments.push(comment.trim_ascii_end().to_owned());
        }
        self.next_line();
        let start = self.at;
        let mut indent = None;
        while self.peek().is_some() {
            let whole = self.rest_of_line();
            let line = whole.trim_ascii_end();
            let spaces = line.bytes().take_while(|&byte| byte == b' ').count();
            if !line.is_empty() {
                if spaces <= parent_column {
                    break;
                }
                if spaces < *indent.get_or_insert(spaces) {
                    if line[spaces..].starts_with('#') {
                        break;
                    }
                    self.at += spaces;
                    return Err(self.error("a text line is less indented than the block scalar"));
                }
            }
            self.at += whole.len();
            self.next_line();
        }
        Ok(TextBlock {
            source: &self.text[start..self.at],
            indent: indent.unwrap_or(0),
            position,
        })
    }

    /// Whether a scalar and a colon are ahead on this line.
    pub(super) fn at_key(&self) -> bool {
        let rest = self.rest();
        let length = match self.peek() {
            Some(b'[' | b'{') => return false,
            Some(quote @ (b'\'' | b'"')) => quoted_length(rest, quote).unwrap_or(0),
            _ => plain_length(rest, false),
        };
        length > 0
            && rest[length..]
                .trim_start_matches([' ', '\t'])
                .starts_with(':')
    }

    /// Reads a key and its colon.
    pub(super) fn key(&mut self, in_brackets: bool) -> Result<Name> {
        let position = self.position();
        let key = self.scalar(in_brackets)?;
        self.at += self
            .rest()
            .bytes()
            .take_while(|byte| matches!(byte, b' ' | b'\t'))
            .count();
        match key {
            Value::Plain(key) | Value::Quoted(key) if self.peek() == Some(b':') => {
                self.at += 1;
                Ok(key)
            }
            _ => Err(Diagnostic::new(position, "expected a key and ':'")),
        }
    }

    pub(super) fn scalar(&mut self, in_brackets: bool) -> Result<Value> {
        let rest = self.rest();
        let Some(quote @ (b'\'' | b'"')) = self.peek() else {
            let text = rest[..plain_length(rest, in_brackets)].trim_ascii_end();
            self.at += text.len();
            let name = self.names.get(text);
            // The printer puts values inside braces, where fewer can go without quotes.
            return Ok(if is_plain_scalar(text) {
                Value::Plain(name)
            } else {
                Value::Quoted(name)
            });
        };
        let length =
            quoted_length(rest, quote).ok_or_else(|| self.error("the quote is never closed"))?;
        let inside = &rest[1..length - 1];
        let text = if inside.contains(['\'', '\\', '\n']) {
            let folded = fold_lines(inside);
            let text = if quote == b'\'' {
                Some(folded.replace("''", "'"))
            } else {
                unescape(&folded)
            };
            text.ok_or_else(|| self.error("unrecognized escape code"))?
                .into()
        } else {
            self.names.get(inside)
        };
        let end = self.at + length;
        while self.text[self.at..end].contains('\n') {
            self.next_line();
        }
        self.at = end;
        Ok(Value::Quoted(text))
    }
}

/// A plain scalar ends with its line, at a comment or at the colon of a key.
fn plain_length(text: &str, in_brackets: bool) -> usize {
    let bytes = text.as_bytes();
    let ends_word =
        |byte: u8| byte.is_ascii_whitespace() || (in_brackets && b",[]{}".contains(&byte));
    let is_end = |&index: &usize| match bytes[index] {
        b'\n' => true,
        b':' => bytes.get(index + 1).copied().is_none_or(ends_word),
        b' ' | b'\t' => bytes.get(index + 1) == Some(&b'#'),
        b',' | b'[' | b']' | b'{' | b'}' => in_brackets,
        _ => false,
    };
    let word = bytes
        .iter()
        .take_while(|&&byte| is_identifier_byte(byte))
        .count();
    (word..bytes.len()).find(is_end).unwrap_or(bytes.len())
}

/// The length of the quoted scalar at the start of `text`, with both quotes.
fn quoted_length(text: &str, quote: u8) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut index = 1;
    loop {
        index += match (quote, *bytes.get(index)?, bytes.get(index + 1)) {
            (b'"', b'\\', _) | (b'\'', b'\'', Some(b'\'')) => 2,
            (_, byte, _) if byte == quote => return Some(index + 1),
            _ => 1,
        };
    }
}

/// A line break inside quotes reads as one space.
fn fold_lines(text: &str) -> String {
    let mut lines = text.split('\n');
    let mut folded = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        folded.truncate(folded.trim_ascii_end().len());
        folded.push(' ');
        folded.push_str(line.trim_ascii_start());
    }
    folded
}

fn unescape(text: &str) -> Option<String> {
    let mut unescaped = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            unescaped.push(character);
            continue;
        }
        let escape = characters.next()?;
        let mut code = |digits| {
            let code = (0..digits).try_fold(0, |code, _| {
                Some(code << 4 | characters.next()?.to_digit(16)?)
            });
            char::from_u32(code?)
        };
        unescaped.push(match escape {
            '0' => '\0',
            'a' => '\x07',
            'b' => '\x08',
            't' => '\t',
            'n' => '\n',
            'v' => '\x0b',
            'f' => '\x0c',
            'r' => '\r',
            'e' => '\x1b',
            'N' => '\u{85}',
            '_' => '\u{a0}',
            'L' => '\u{2028}',
            'P' => '\u{2029}',
            'x' => code(2)?,
            'u' => code(4)?,
            'U' => code(8)?,
            ' ' | '"' | '/' | '\\' => escape,
            _ => return None,
        });
    }
    Some(unescaped)
}
