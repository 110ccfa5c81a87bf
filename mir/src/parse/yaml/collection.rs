//! Mappings and sequences, by indentation and in brackets.

use foldhash::HashSet;

use super::{Reader, Result};
use crate::parse::MAX_NESTING;
use crate::{Diagnostic, Entry, Mapping, Name, Position, Value};

impl Reader<'_> {
    /// Reads the keys that start in the current column. `value` reads what follows a colon, and
    /// may keep it for itself.
    pub(super) fn block_mapping(
        &mut self,
        mut value: impl FnMut(&mut Self, &str) -> Result<Option<(Value, Position)>>,
    ) -> Result<Mapping> {
        let column = self.column();
        let mut entries = Vec::new();
        while !self.at_document_end() && self.column() == column {
            let key = self.key(false)?;
            if let Some((value, position)) = value(self, &key)? {
                entries.push(Entry {
                    key,
                    value,
                    position,
                });
            }
            self.skip_blank();
        }
        mapping(entries)
    }

    /// Reads the value of a key that stands in `column`. Its sequence need not be indented.
    pub(super) fn value_of_key(
        &mut self,
        column: usize,
        depth: usize,
    ) -> Result<(Value, Position)> {
        let after_colon = self.position();
        self.skip_blank();
        let is_inside =
            self.column() > column || (self.column() == column && self.at_indicator("-"));
        if self.at_document_end() || !is_inside {
            return Ok((Value::Plain(Name::new()), after_colon));
        }
        let position = self.position();
        if position.line == after_colon.line && self.at_key() {
            return Err(self.error("a nested mapping must start on a new line"));
        }
        Ok((self.block_value(column, depth)?, position))
    }

    fn block_value(&mut self, parent_column: usize, depth: usize) -> Result<Value> {
        self.check_depth(depth)?;
        let column = self.column();
        if self.at_indicator("-") {
            self.block_sequence(depth)
        } else if self.peek() == Some(b'|') {
            Ok(Value::Quoted(self.text_block(parent_column)?.text().into()))
        } else if self.at_key() {
            let value =
                |reader: &mut Self, _: &str| reader.value_of_key(column, depth + 1).map(Some);
            self.block_mapping(value).map(Value::Mapping)
        } else {
            self.flow_value(false, depth)
        }
    }

    fn block_sequence(&mut self, depth: usize) -> Result<Value> {
        let column = self.column();
        let mut items = Vec::new();
        while self.column() == column && self.at_indicator("-") {
            self.at += 1;
            self.skip_blank();
            items.push(match self.at_document_end() || self.column() <= column {
                true => Value::Quoted(Name::new()),
                false => self.block_value(column, depth + 1)?,
            });
            self.skip_blank();
        }
        Ok(Value::Sequence(items))
    }

    fn flow_value(&mut self, in_brackets: bool, depth: usize) -> Result<Value> {
        self.check_depth(depth)?;
        match self.peek() {
            Some(b'[') => self
                .bracketed(b']', |reader| reader.flow_item(depth + 1))
                .map(Value::Sequence),
            Some(b'{') => mapping(self.bracketed(b'}', |reader| reader.flow_entry(depth + 1))?)
                .map(Value::Mapping),
            _ => self.scalar(in_brackets),
        }
    }

    fn flow_item(&mut self, depth: usize) -> Result<Value> {
        match self.flow_value(true, depth)? {
            Value::Plain(text) if text.is_empty() => Err(self.error("expected a value")),
            value => Ok(value),
        }
    }

    fn flow_entry(&mut self, depth: usize) -> Result<Entry> {
        let key = self.key(true)?;
        self.skip_blank();
        let position = self.position();
        Ok(Entry {
            key,
            value: self.flow_value(true, depth)?,
            position,
        })
    }

    fn bracketed<T>(
        &mut self,
        close: u8,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let unclosed =
            |reader: &Self| reader.error(format!("expected ',' or '{}'", char::from(close)));
        let mut items = Vec::new();
        let mut may_start_item = true;
        self.at += 1;
        loop {
            self.skip_blank();
            match self.peek() {
                _ if self.at_document_end() => return Err(unclosed(self)),
                Some(byte) if byte == close => break,
                Some(b',') => {
                    self.at += 1;
                    may_start_item = true;
                }
                _ if may_start_item => {
                    items.push(item(self)?);
                    may_start_item = false;
                }
                _ => return Err(unclosed(self)),
            }
        }
        self.at += 1;
        Ok(items)
    }

    fn check_depth(&self, depth: usize) -> Result<()> {
        if depth > MAX_NESTING {
            return Err(self.error(format!(
                "YAML is nested deeper than the limit of {MAX_NESTING} levels"
            )));
        }
        Ok(())
    }
}

fn mapping(entries: Vec<Entry>) -> Result<Mapping> {
    /// Up to this many keys, comparing all pairs is faster than hashing.
    const FEW: usize = 16;
    let mut seen = HashSet::default();
    let is_repeated = |&(index, entry): &(usize, &Entry)| match entries.len() {
        ..=FEW => entries[..index]
            .iter()
            .any(|earlier| earlier.key == entry.key),
        _ => !seen.insert(entry.key.clone()),
    };
    if let Some((_, second)) = entries.iter().enumerate().find(is_repeated) {
        return Err(Diagnostic::new(
            second.position,
            format!("duplicated mapping key '{}'", second.key),
        ));
    }
    Ok(Mapping { entries })
}
