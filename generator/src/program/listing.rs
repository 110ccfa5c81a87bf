//! A program with what it has borrowed, and with what a reduction has taken out of its steps.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::writer::Writer;
use super::{Call, Program};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    pub program: Program,
    /// They must have no side effects.
    pub calls: Vec<Call>,
    /// The stores that are left out and the operands that are constants, by their numbers. Only
    /// the findings of the first release have any.
    pub omitted: BTreeSet<usize>,
}

impl From<Program> for Listing {
    fn from(program: Program) -> Listing {
        Listing {
            program,
            calls: Vec::new(),
            omitted: BTreeSet::new(),
        }
    }
}

impl Listing {
    pub fn definition(&self, name: &str) -> String {
        let mut body = Writer::new(self).function();
        if !self.omitted.is_empty() {
            body = without_dead_code(&body);
        }
        format!("define i32 @{name}(ptr %memory, i32 %argument) nounwind {{\nentry:\n{body}}}\n")
    }
}

/// Selection keeps a value that only dead code in another block reads.
fn without_dead_code(body: &str) -> String {
    fn pure(line: &str) -> Option<(&str, &str)> {
        let has_effects = line.contains("volatile") || line.contains("@callee");
        line.trim_start().split_once(" = ").filter(|_| !has_effects)
    }
    let definitions = HashMap::<_, _>::from_iter(body.lines().filter_map(pure));
    let mut waiting = Vec::from_iter(body.lines().filter(|line| pure(line).is_none()));
    let mut live = HashSet::new();
    while let Some(text) = waiting.pop() {
        let words = text.split([' ', ',', ')']);
        let found = words.filter(|&word| word.starts_with('%') && live.insert(word));
        waiting.extend(found.filter_map(|name| definitions.get(name)));
    }
    let is_live = |line: &&str| pure(line).is_none_or(|(name, _)| live.contains(name));
    let lines = body.lines().filter(is_live);
    lines.flat_map(|line| [line, "\n"]).collect()
}
