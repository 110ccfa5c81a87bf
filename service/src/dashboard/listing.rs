//! Code as rows for a page: a file or a diff, with the offending instruction marked.

use std::time::Duration;

use mirfuzz_finding::Comparison;
use similar::{Algorithm, ChangeTag, DiffTag, TextDiff, capture_diff_slices};

use super::highlight::{Outline, Span, spans};

/// A page stays quick however large the file; the download has all of it.
const MAX_ROWS: usize = 600;
const MAX_LINE_BYTES: usize = 1000;
const CONTEXT_LINES: usize = 4;
/// After this the diff is still right, but may not be the shortest.
const DIFF_TIMEOUT: Duration = Duration::from_millis(20);

pub(super) struct Listing<'a> {
    pub(super) rows: Vec<Row<'a>>,
    pub(super) left_out: u64,
}

#[derive(Clone)]
pub(super) struct Row<'a> {
    /// A CSS class: empty, `added`, `removed` or `gap`.
    pub(super) kind: &'static str,
    /// What stands in the margin.
    pub(super) margin: String,
    pub(super) offending: bool,
    pub(super) spans: Vec<Span<'a>>,
    /// The spans in which it differs from the row that it replaces, or is replaced by.
    pub(super) changed: Vec<usize>,
}

impl<'a> Listing<'a> {
    pub(super) fn file(text: &'a str, instruction: Option<&str>) -> Listing<'a> {
        let lines = text
            .lines()
            .zip(1..)
            .map(|(line, number): (_, usize)| ("", number.to_string(), line));
        Listing::of(lines, instruction)
    }

    pub(super) fn diff(comparison: &'a Comparison, instruction: Option<&str>) -> Listing<'a> {
        let [left, right] = [&comparison.left, &comparison.right]
            .map(|side| side.text.lines().map(str::trim_end).collect::<Vec<_>>());
        let diff = TextDiff::configure()
            .timeout(DIFF_TIMEOUT)
            .diff_slices(&left, &right);
        let mut lines = Vec::new();
        for group in diff.grouped_ops(CONTEXT_LINES) {
            if !lines.is_empty() {
                lines.push(("gap", "⋯".to_owned(), ""));
            }
            for change in group
                .iter()
                .flat_map(|operation| operation.iter_changes(&left, &right))
            {
                let (kind, margin) = match change.tag() {
                    ChangeTag::Equal => ("", ""),
                    ChangeTag::Delete => ("removed", "−"),
                    ChangeTag::Insert => ("added", "+"),
                };
                lines.push((kind, margin.to_owned(), change.value()));
            }
        }
        let mut listing = Listing::of(lines.into_iter(), instruction);
        mark_changed_words(&mut listing.rows);
        listing
    }

    /// A diff as the code before, and the code after.
    pub(super) fn sides(&self) -> [Listing<'a>; 2] {
        ["added", "removed"].map(|other| Listing {
            rows: self
                .rows
                .iter()
                .filter(|row| row.kind != other)
                .cloned()
                .collect(),
            left_out: self.left_out,
        })
    }

    fn of(
        mut lines: impl Iterator<Item = (&'static str, String, &'a str)>,
        instruction: Option<&str>,
    ) -> Listing<'a> {
        let row = |(kind, margin, line): (_, _, &'a str)| {
            let (start, rest) = line.split_at(line.floor_char_boundary(MAX_LINE_BYTES));
            let mut spans = spans(start);
            spans.extend((!rest.is_empty()).then_some(("comment", "…")));
            Row {
                kind,
                margin,
                offending: false,
                spans,
                changed: Vec::new(),
            }
        };
        let mut rows: Vec<Row> = lines.by_ref().take(MAX_ROWS).map(row).collect();
        let left_out = lines.count() as u64;
        if let Some(index) =
            instruction.and_then(|instruction| offender(&rows, instruction, left_out == 0))
        {
            rows[index].offending = true;
        }
        Listing { rows, left_out }
    }
}

/// Pairs the rows of each replacement that keeps the number of lines and their opcodes.
fn mark_changed_words(rows: &mut [Row]) {
    let opcode = |row: &Row| Outline::of(&row.spans).map(|outline| outline.opcode.to_owned());
    for run in
        rows.chunk_by_mut(|a, b| a.kind == b.kind || (a.kind, b.kind) == ("removed", "added"))
    {
        let (removed, added) = run.split_at_mut(run.partition_point(|row| row.kind == "removed"));
        if removed.len() != added.len() {
            continue;
        }
        for (old, new) in removed
            .iter_mut()
            .zip(added)
            .filter(|(old, new)| opcode(old) == opcode(new))
        {
            let operations = capture_diff_slices(Algorithm::Myers, &old.spans, &new.spans);
            for operation in operations.iter().filter(|one| one.tag() != DiffTag::Equal) {
                old.changed.extend(operation.old_range());
                new.changed.extend(operation.new_range());
            }
        }
    }
}

/// LLVM quotes the instruction as the passes left it. It is the row with the same opcode and
/// registers, or else the only one with that opcode. If that is in doubt, no row is marked.
fn offender(rows: &[Row], instruction: &str, is_whole: bool) -> Option<usize> {
    let wanted = Outline::of(&spans(instruction))?;
    let rows = rows
        .iter()
        .enumerate()
        .filter(|(_, row)| row.kind != "removed");
    let outlines = rows.filter_map(|(index, row)| Some((index, Outline::of(&row.spans)?)));
    let alike: Vec<_> = outlines
        .filter(|(_, outline)| outline.opcode == wanted.opcode)
        .collect();
    let same: Vec<_> = alike
        .iter()
        .filter(|(_, outline)| outline.registers == wanted.registers)
        .collect();
    // Passes make copies and kills of their own.
    let is_distinctive = is_whole && !matches!(wanted.opcode, "COPY" | "KILL" | "IMPLICIT_DEF");
    match (&same[..], &alike[..]) {
        ([(index, _)], _) => Some(*index),
        ([], [(index, _)]) if is_distinctive => Some(*index),
        _ => None,
    }
}

#[test]
fn only_an_instruction_that_is_beyond_doubt_is_marked() {
    let text = "%0:gpr = COPY $x1\n%1:gpr = ADD %0, %0\n%2:gpr = ADD %1, %0\nFENCE 3, implicit %2";
    let marked = |instruction| {
        Listing::file(text, Some(instruction))
            .rows
            .iter()
            .position(|row| row.offending)
    };
    assert_eq!(marked("48B\t%2:gpr = ADD killed %1:gpr, %0:gpr"), Some(2));
    assert_eq!(marked("FENCE 3, implicit $x5"), Some(3));
    assert_eq!(marked("$x5 = ADD $x1, $x1"), None);
    assert_eq!(marked("$x5 = COPY $x6"), None);
}

#[test]
fn a_replaced_line_shows_the_words_that_changed() {
    let side = |text: &str| mirfuzz_finding::Output {
        label: String::new(),
        text: text.to_owned(),
    };
    let comparison = Comparison {
        left: side("$w0 = ADD $w1, 4\nRET"),
        right: side("$w0 = ADD $w2, 4\nRET"),
    };
    let rows = Listing::diff(&comparison, None).rows;
    let changed = rows
        .iter()
        .flat_map(|row| row.changed.iter().map(|&at| row.spans[at].1));
    assert_eq!(Vec::from_iter(changed), ["$w1", "$w2"]);
}
