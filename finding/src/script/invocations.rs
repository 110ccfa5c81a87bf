//! Each `llc` in the `RUN:` lines of a test of any kind, and what it reads.

use std::collections::HashMap;

use super::lit;
use crate::words;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invocation {
    /// Those after `llc`.
    pub words: Vec<String>,
    /// Counts the `RUN:` lines that have an `llc`, from 0.
    pub line: usize,
    /// The index of the earlier one whose output it reads, through a pipe or a file. Without one it
    /// is taken to read the test.
    pub after: Option<usize>,
}

pub fn invocations(file: &str) -> Vec<Invocation> {
    let mut all: Vec<Invocation> = Vec::new();
    let mut writers: HashMap<String, usize> = HashMap::new();
    for command in lit::commands(file) {
        let Some(words) = words::split(&with_operators_apart(&command)) else {
            continue;
        };
        let line = all.last().map_or(0, |last| last.line + 1);
        let mut piped = None;
        for stage in words.split_inclusive(|word| is_operator(word)) {
            let own = stage
                .iter()
                .skip_while(|word| !is_llc(word))
                .take_while(|word| !is_operator(word));
            let Some((_, own)) = Vec::from_iter(own.cloned())
                .split_first()
                .map(|(llc, rest)| (llc.clone(), rest.to_vec()))
            else {
                piped = None;
                continue;
            };
            let output = output(&own);
            let mut files = own
                .iter()
                .map(|word| word.trim_start_matches('<'))
                .filter(|&word| Some(word) != output);
            let reads_test = files.clone().any(|word| word == "%s");
            let after = files
                .find_map(|word| writers.get(word).copied())
                .or(piped.filter(|_| !reads_test));
            writers.extend(
                output
                    .filter(|name| name.starts_with('%'))
                    .map(|name| (name.to_owned(), all.len())),
            );
            piped = stage.last().filter(|last| *last == "|").map(|_| all.len());
            all.push(Invocation {
                words: own,
                line,
                after,
            });
        }
    }
    all
}

/// The words after each `llc` that reads the test itself.
pub fn llc_commands(file: &str) -> impl Iterator<Item = Vec<String>> {
    invocations(file)
        .into_iter()
        .filter(|one| one.after.is_none())
        .map(|one| one.words)
}

/// A shell needs no space around them. The `&` of `2>&1` is none.
fn with_operators_apart(command: &str) -> String {
    let (mut quote, mut spaced) = (None, String::new());
    let mut letters = command.chars().peekable();
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (None, '\'' | '"') => quote = Some(letter),
            (Some(open), _) if open == letter => quote = None,
            (None, '|' | '&' | ';') if letter != '&' || letters.peek() == Some(&'&') => {
                let second = letters.next_if_eq(&letter);
                spaced.extend([' ', letter].into_iter().chain(second).chain([' ']));
                continue;
            }
            _ => {}
        }
        spaced.push(letter);
    }
    spaced
}

fn is_operator(word: &str) -> bool {
    ["|", "||", "&&", ";"].contains(&word)
}

/// Also as `/usr/bin/llc-22`, and as lit's `%llc_dwarf`.
fn is_llc(word: &str) -> bool {
    let program = word.rsplit('/').next().unwrap_or(word);
    match program.trim_start_matches(['%', '(']).strip_prefix("llc") {
        Some("" | "_dwarf") => true,
        Some(rest) => rest
            .strip_prefix('-')
            .is_some_and(|n| n.parse::<u32>().is_ok()),
        None => false,
    }
}

/// The last file that `-o` or `>` names.
fn output(words: &[String]) -> Option<&str> {
    let named = |(index, word): (usize, &String)| match &**word {
        "-o" | ">" => Some((index + 1, 0)),
        _ => ["-o=", ">"]
            .iter()
            .find(|start| word.starts_with(*start))
            .map(|start| (index, start.len())),
    };
    let (index, start) = words.iter().enumerate().filter_map(named).next_back()?;
    words.get(index)?.get(start..)
}
