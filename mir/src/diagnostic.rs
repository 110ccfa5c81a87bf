//! An error at a place in a MIR file.

use std::fmt::Write;

use crate::Position;

/// How much of a long line is shown on each side of the caret, in bytes.
const CONTEXT_BYTES: usize = 160;

/// Why a file is rejected, and where. It displays as `LINE:COL: error: message`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}:{}: error: {message}", position.line, position.column)]
pub struct Diagnostic {
    pub position: Position,
    pub message: String,
}

impl Diagnostic {
    pub fn new(position: Position, message: impl Into<String>) -> Self {
        Self {
            position,
            message: message.into(),
        }
    }

    /// `FILE:LINE:COL: error: message`, then the line of `source` with a caret under the column.
    pub fn render(&self, file_name: &str, source: &str) -> String {
        let mut text = format!("{file_name}:{self}");
        if let Some(line) = self.position.line_in(source) {
            let caret = line.floor_char_boundary(self.position.column.saturating_sub(1) as usize);
            let start = line.floor_char_boundary(caret.saturating_sub(CONTEXT_BYTES));
            let end = line.floor_char_boundary(caret + CONTEXT_BYTES);
            // Control characters would act on the terminal, and tabs would move the caret.
            let shown = line[start..end].replace(char::is_control, " ");
            let indent = line[start..caret].chars().count();
            let _ = write!(text, "\n{shown}\n{:indent$}^", "");
        }
        text
    }
}

pub(crate) fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// The lines as the parser counts them: a CR alone ends one too.
fn lines(source: &str) -> impl Iterator<Item = &str> {
    let lines = without_bom(source).lines();
    lines.flat_map(|line| line.split('\r'))
}

impl Position {
    /// The line of `source` that this position is on.
    pub(crate) fn line_in(self, source: &str) -> Option<&str> {
        let index = self.line.checked_sub(1)?;
        let line = lines(source).nth(index as usize)?;
        Some(line.trim_end())
    }

    /// Where `text` next stands in `source`, from here on and outside comment lines.
    pub fn of_next(self, text: &str, source: &str) -> Option<Position> {
        let lines = (1..).zip(lines(source));
        let lines = lines.skip(self.line.checked_sub(1)? as usize);
        lines
            .filter(|(_, content)| !content.trim_start().starts_with(['#', ';']))
            .find_map(|(line, content)| {
                let start = if line == self.line {
                    self.column.checked_sub(1)?
                } else {
                    0
                };
                let offset = content.get(start as usize..)?.find(text)?;
                let column = start + offset as u32 + 1;
                Some(Position { line, column })
            })
    }
}
