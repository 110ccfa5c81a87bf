//! YAML values: mappings by indentation, table rows in braces.

use std::fmt::{self, Write};

use super::Printer;
use crate::spelling::is_plain_scalar;
use crate::{Mapping, Value};

/// LLVM pads a key and its colon to this width.
const KEY_WIDTH: usize = 17;
const INDENT: usize = 2;

impl Printer<'_, '_> {
    /// Writes `key: value` and the end of its line.
    pub(super) fn entry(&mut self, indent: usize, key: &str, value: &Value) -> fmt::Result {
        write!(self.out, "{:indent$}", "")?;
        self.scalar(key)?;
        self.text(":")?;
        match value {
            Value::Plain(text) if text.is_empty() => self.text("\n"),
            Value::Mapping(mapping) if !value.is_empty() => {
                self.text("\n")?;
                mapping
                    .entries
                    .iter()
                    .try_for_each(|entry| self.entry(indent + INDENT, &entry.key, &entry.value))
            }
            Value::Sequence(rows)
                if rows.iter().any(|row| row.as_mapping().is_some())
                    || (key == "machineMetadataNodes" && !rows.is_empty()) =>
            {
                self.text("\n")?;
                rows.iter().try_for_each(|row| {
                    write!(self.out, "{:width$}- ", "", width = indent + INDENT)?;
                    self.flow(row)?;
                    self.text("\n")
                })
            }
            _ => {
                let padding = KEY_WIDTH.saturating_sub(key.len() + 1).max(1);
                write!(self.out, "{:padding$}", "")?;
                self.flow(value)?;
                self.text("\n")
            }
        }
    }

    fn flow(&mut self, value: &Value) -> fmt::Result {
        match value {
            Value::Plain(text) if text.is_empty() => Ok(()),
            Value::Plain(text) => self.scalar(text),
            Value::Quoted(text) => self.quoted_scalar(text),
            Value::Sequence(items) if items.is_empty() => self.text("[]"),
            Value::Sequence(items) => {
                self.text("[ ")?;
                self.separated(", ", items, Self::flow)?;
                self.text(" ]")
            }
            Value::Mapping(mapping) if mapping.entries.is_empty() => self.text("{}"),
            Value::Mapping(mapping) => {
                self.text("{ ")?;
                self.flow_entries("", mapping)?;
                self.text(" }")
            }
        }
    }

    /// Writes the entries for the inside of braces, the first of them after `lead`.
    pub(super) fn flow_entries(&mut self, lead: &str, mapping: &Mapping) -> fmt::Result {
        for (index, entry) in mapping.entries.iter().enumerate() {
            self.text(if index == 0 { lead } else { ", " })?;
            self.scalar(&entry.key)?;
            self.text(": ")?;
            self.flow(&entry.value)?;
        }
        Ok(())
    }

    /// Writes `text`, in quotes if it needs them. To LLVM a bare `!` starts a tag.
    pub(super) fn name_scalar(&mut self, text: &str) -> fmt::Result {
        if text.starts_with('!') {
            self.quoted_scalar(text)
        } else {
            self.scalar(text)
        }
    }

    fn scalar(&mut self, text: &str) -> fmt::Result {
        if !text.is_empty() && is_plain_scalar(text) {
            self.text(text)
        } else {
            self.quoted_scalar(text)
        }
    }

    pub(super) fn quoted_scalar(&mut self, text: &str) -> fmt::Result {
        if !text.contains(char::is_control) {
            self.text("'")?;
            self.separated("''", text.split('\''), Self::text)?;
            return self.text("'");
        }
        self.text("\"")?;
        for character in text.chars() {
            match character {
                '"' | '\\' => write!(self.out, "\\{character}")?,
                _ if character.is_control() => write!(self.out, "\\x{:02X}", u32::from(character))?,
                _ => self.out.write_char(character)?,
            }
        }
        self.text("\"")
    }
}
