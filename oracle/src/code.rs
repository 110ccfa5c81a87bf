//! The code in what `llc` prints, in a form that two runs can be compared in.
//!
//! This works on text, so that it reads MIR and the dumps of `-print-after-all` alike, from any
//! release. It drops what says nothing of the code: debug information, liveness flags, comments,
//! and the numbers that happen to name blocks, registers and stack objects.

use std::collections::HashMap;

use mirfuzz_finding::{Comparison, Output};

use crate::batch::documents;

/// What is followed by a number that LLVM is free to choose.
const NUMBERED: &[&str] = &["%stack.", "%fixed-stack.", "%const.", "%bb.", "bb.", "%"];
const LIVENESS_FLAGS: &[&str] = &["killed", "dead", "renamable", "undef", "internal"];

/// An implicit operand that names no register emits nothing, wherever it stands.
const NO_OPERANDS: [&str; 3] = [", implicit $noreg", "implicit $noreg, ", " implicit $noreg"];

/// The instructions of every function in `llc`'s MIR output.
pub(crate) fn of_mir(output: &str) -> String {
    documents(output)
        .map(|(_, document)| of_body(body(document)))
        .collect()
}

/// What follows `body:` in a function's document.
pub(crate) fn body(document: &str) -> &str {
    let after_key = document.split_once("\nbody:").map_or("", |(_, rest)| rest);
    after_key.split_once('\n').map_or("", |(_, body)| body)
}

/// The instructions of one function, from the label of its first block on.
pub(crate) fn of_body(body: &str) -> String {
    let mut code = String::new();
    for line in body.lines() {
        // With live intervals, a dump puts a slot index and a tab before each line.
        let line = line.rsplit('\t').next().unwrap_or(line);
        let ends = [";", " debug-location ", " debug-instr-number ", " :: "];
        let end = ends.iter().filter_map(|mark| line.find(mark)).min();
        let line = line[..end.unwrap_or(line.len())]
            .trim()
            .trim_end_matches([',', '{', ' ']);
        let skipped = ["DBG_", "liveins:", "successors:", "BUNDLE", "}", "#", "..."];
        if line.is_empty() || skipped.iter().any(|start| line.starts_with(start)) {
            continue;
        }
        code.push_str(if line.starts_with("bb.") { "" } else { " " });
        let words = Vec::from_iter(
            line.split(' ')
                .filter(|word| !LIVENESS_FLAGS.contains(word)),
        );
        let line = NO_OPERANDS
            .iter()
            .fold(words.join(" "), |line, operand| line.replace(operand, ""));
        let line = with_sorted_implicit_operands(&line);
        let words = line.split(' ');
        code.extend(words.flat_map(|word| [" ", word]));
        code.push('\n');
    }
    renumber(&without_symbol_numbers(&code))
}

/// Their order emits nothing, and the outliner takes it from a hash table. Virtual registers get their
/// numbers only later, so they stay where they are.
fn with_sorted_implicit_operands(line: &str) -> String {
    let mut operands = Vec::from_iter(line.split(", "));
    let is_implicit = |operand: &&&str| operand.starts_with("implicit") && !operand.contains('%');
    let count = operands.iter().rev().take_while(is_implicit).count();
    let explicit = operands.len() - count;
    operands[explicit..].sort_unstable();
    operands.join(", ")
}

/// A temporary symbol is numbered by a counter of the whole file.
pub(crate) fn without_symbol_numbers(text: &str) -> String {
    const OPENING: &str = "<mcsymbol ";
    let mut parts = text.split(OPENING);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let (name, rest) = part.split_at(part.find('>').unwrap_or(0));
        text + OPENING + name.trim_end_matches(|c: char| c.is_ascii_digit()) + rest
    })
}

/// Numbers blocks, registers and stack objects in the order in which they first appear.
pub(crate) fn renumber(text: &str) -> String {
    let mut seen: HashMap<&str, HashMap<&str, usize>> = HashMap::new();
    let mut result = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(['%', 'b']) {
        let prefix = NUMBERED
            .iter()
            .find(|prefix| rest[start..].starts_with(**prefix));
        let (before, after) = rest.split_at(start + prefix.map_or(1, |prefix| prefix.len()));
        let (digits, after) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
        result.push_str(before);
        match prefix.filter(|_| !digits.is_empty()) {
            Some(prefix) => {
                let numbers = seen.entry(prefix.trim_start_matches('%')).or_default();
                let next = numbers.len();
                result.push_str(&numbers.entry(digits).or_insert(next).to_string());
            }
            None => result.push_str(digits),
        }
        rest = after;
    }
    result + rest
}

/// `llc` prints some metadata as its address, which differs between runs.
pub(crate) fn without_addresses(text: &str) -> String {
    let mut parts = text.split("<0x");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        text + "<" + part.trim_start_matches(|c: char| c.is_ascii_hexdigit())
    })
}

/// The first pair of lines that differ, where the end of a text is an empty line.
pub(crate) fn first_difference<'a>(left: &'a str, right: &'a str) -> Option<(&'a str, &'a str)> {
    let count = left.lines().count().max(right.lines().count());
    let padded = |text: &'a str| text.lines().chain(std::iter::repeat(""));
    let mut pairs = padded(left).zip(padded(right)).take(count);
    pairs
        .find(|(left, right)| left != right)
        .map(|(left, right)| (left.trim(), right.trim()))
}

pub(crate) fn comparison(left: (&str, &str), right: (&str, &str)) -> Comparison {
    let output = |(label, text): (&str, &str)| Output {
        label: label.to_owned(),
        text: text.to_owned(),
    };
    Comparison {
        left: output(left),
        right: output(right),
    }
}

/// The code before and after a pass.
pub(crate) fn around(pass: &str, before: &str, after: &str) -> Comparison {
    comparison(
        (&format!("before {pass}"), before),
        (&format!("after {pass}"), after),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dump_and_mir_of_the_same_code_agree() {
        let mir = "  bb.3:\n    liveins: $w0\n    %7 = ADD killed %2, 1, debug-location !4\n    DBG_VALUE %7, $noreg\n    B %bb.3\n";
        let dump = "0B\tbb.0:\n\t; predecessors: %bb.0\n16B\t  dead %1 = ADD %5, 1; a.c:1\n32B\t  B %bb.0\n";
        assert_eq!(of_body(mir), " bb.0:\n  %0 = ADD %1, 1\n  B %bb.0\n");
        assert_eq!(of_body(dump), of_body(mir));
    }

    #[test]
    fn another_operand_is_other_code() {
        assert_ne!(of_body("%0 = ADD %1, %1"), of_body("%0 = ADD %1, %2"));
        assert_ne!(of_body("$b0 = MOV 1"), of_body("$b1 = MOV 1"));
    }

    #[test]
    fn only_implicit_operands_may_come_in_any_order() {
        assert_eq!(
            of_body("BL @f, implicit $wzr, implicit $sp"),
            of_body("BL @f, implicit $sp, implicit $wzr")
        );
        assert_ne!(of_body("SUB 0, $w1, $w2"), of_body("SUB 0, $w2, $w1"));
    }

    #[test]
    fn only_an_implicit_operand_without_a_register_is_no_code() {
        assert_eq!(
            of_body("CALL @f, implicit undef $noreg, implicit $x1"),
            of_body("CALL @f, implicit $x1")
        );
        assert_eq!(of_body("RET implicit $noreg"), of_body("RET"));
        assert_ne!(of_body("CALL @f, implicit $x1"), of_body("CALL @f"));
        assert_ne!(of_body("CALL @f, $noreg"), of_body("CALL @f"));
    }

    #[test]
    fn a_temporary_symbol_may_have_any_number() {
        let load = |symbol: &str| of_body(&format!("$x1 = LW $x2, <mcsymbol {symbol}>, 4"));
        assert_eq!(load(".Lpcrel_hi0"), load(".Lpcrel_hi17"));
        assert_ne!(load(".Lpcrel_hi0"), load(".Ltmp0"));
    }

    #[test]
    fn a_longer_text_differs_at_its_extra_line() {
        assert_eq!(first_difference("a\n", "a\nb\n"), Some(("", "b")));
        assert_eq!(first_difference("a\n", "a\n"), None);
    }
}
