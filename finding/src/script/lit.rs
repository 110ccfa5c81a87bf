//! The `RUN:` lines of a test as lit would run them: with `DEFINE:` and `%if` worked out.

use super::RUN;
use super::read::directives;

const DEFINITIONS: [&str; 2] = ["DEFINE:", "REDEFINE:"];

/// A line that substitution makes longer than this is left out. LLVM's longest have about 2 KiB.
const LONGEST_LINE: usize = 64 << 10;
const DEEPEST_NESTING: usize = 32;
const MOST_DEFINITIONS: usize = 1000;

pub(super) fn commands(file: &str) -> impl Iterator<Item = String> {
    let mut definitions: Vec<(String, String)> = Vec::new();
    let keys = &[RUN, DEFINITIONS[0], DEFINITIONS[1]];
    directives(file, keys).filter_map(move |(key, text)| {
        if key == RUN {
            // A later definition may use an earlier one, so the later is applied first.
            let mut latest_first = definitions.iter().rev();
            return chosen(&latest_first.try_fold(text, substituted)?, 0);
        }
        let (name, value) = text.split_once('=')?;
        let definition = (name.trim().to_owned(), value.trim().to_owned());
        match definitions
            .iter()
            .position(|(known, _)| *known == definition.0)
        {
            Some(index) => definitions[index] = definition,
            None if definitions.len() < MOST_DEFINITIONS && definition.0.starts_with("%{") => {
                definitions.push(definition)
            }
            None => {}
        }
        None
    })
}

fn substituted(line: String, (name, value): &(String, String)) -> Option<String> {
    let growth = line.matches(name).count().saturating_mul(value.len());
    (line.len() + growth <= LONGEST_LINE).then(|| line.replace(name, value))
}

/// With one branch of each `%if CONDITION %{ … %} %else %{ … %}`.
fn chosen(mut text: &str, depth: usize) -> Option<String> {
    (depth < DEEPEST_NESTING).then_some(())?;
    let mut result = String::new();
    while let Some((before, rest)) = text.split_once("%if ") {
        let (condition, rest) = rest.split_once("%{")?;
        let (then, rest) = branch(rest)?;
        let (otherwise, rest) = match rest.trim_start().strip_prefix("%else") {
            Some(rest) => branch(rest.trim_start().strip_prefix("%{")?)?,
            None => ("", rest),
        };
        result += before;
        result += &chosen(
            if holds(condition, 0) { then } else { otherwise },
            depth + 1,
        )?;
        text = rest;
    }
    Some(result + text)
}

/// What comes before the `%}` that closes an open `%{`, and what comes after.
fn branch(text: &str) -> Option<(&str, &str)> {
    let mut open = 1;
    let closes = |&(at, _): &(usize, &str)| {
        // `%{name}` is a substitution, which opens nothing.
        let rest = &text[at + 1..];
        let is_name = rest
            .split([' ', '%'])
            .next()
            .is_some_and(|word| word.contains('}'));
        open += i32::from(rest.starts_with('{') && !is_name) - i32::from(rest.starts_with('}'));
        open == 0
    };
    let (end, _) = text.match_indices('%').find(closes)?;
    Some((&text[..end], &text[end + 2..]))
}

/// Under the features of a plain build on Linux that has every back end.
fn holds(condition: &str, depth: usize) -> bool {
    let condition = condition.trim();
    let holds = |part: &str| depth < DEEPEST_NESTING && holds(part, depth + 1);
    let operands = |sign: char| {
        let mut open = 0;
        let parts = condition.split(move |letter| {
            open += i32::from(letter == '(') - i32::from(letter == ')');
            letter == sign && open == 0
        });
        Some(Vec::from_iter(parts.filter(|part| !part.is_empty()))).filter(|parts| parts.len() > 1)
    };
    if let Some(parts) = operands('|') {
        parts.into_iter().any(holds)
    } else if let Some(parts) = operands('&') {
        parts.into_iter().all(holds)
    } else if let Some(negated) = condition.strip_prefix('!') {
        !holds(negated)
    } else if let Some(inner) = condition
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
    {
        holds(inner)
    } else {
        ["true", "system-linux", "shell"].contains(&condition)
            || condition.ends_with("-registered-target")
    }
}
