//! Printing what the store holds, which may be anyone's upload, so that it cannot act on a terminal.

use std::time::{Duration, UNIX_EPOCH};

pub(crate) fn line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub(crate) fn paragraph(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

pub(crate) fn time(seconds: i64) -> String {
    // RFC 3339 ends with the year 9999.
    const LATEST: u64 = 253_402_300_799;
    let time = UNIX_EPOCH + Duration::from_secs(seconds.unsigned_abs().min(LATEST));
    humantime::format_rfc3339_seconds(time).to_string()
}

/// Each column is as wide as its widest cell.
pub(crate) fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = Vec::from_iter(rows.into_iter().map(|row| row.map(|cell| line(&cell))));
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    let mut text = String::new();
    for row in &rows {
        let cells = row
            .iter()
            .zip(widths)
            .filter(|(_, width)| *width > 0)
            .map(|(cell, width)| format!("{cell:width$}  "));
        text = text + String::from_iter(cells).trim_end() + "\n";
    }
    text
}
