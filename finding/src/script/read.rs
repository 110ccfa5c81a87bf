//! Reads `RUN:` lines. Nothing in them is ever executed.

use super::step::{Compile, Input, Names, Part, Step, View, Wrapper};
use super::{RUN, allowed, lines};
use crate::words;

pub(super) fn comment(line: &str) -> Option<&str> {
    let text = line.trim_start().strip_prefix(['#', ';', '/'])?;
    Some(text.trim_start_matches(['#', ';', '/', ' ', '\t']))
}

pub(super) fn comments(file: &str) -> impl Iterator<Item = &str> {
    lines(file).filter_map(comment)
}

/// Each comment that starts with one of `keys`, with its continuation lines joined.
pub(super) fn directives(
    file: &str,
    keys: &'static [&str],
) -> impl Iterator<Item = (&'static str, String)> {
    let mut parts = comments(file).filter_map(|text| {
        keys.iter()
            .find_map(|&key| Some((key, text.strip_prefix(key)?.trim())))
    });
    std::iter::from_fn(move || {
        let (key, first) = parts.next()?;
        let mut text = first.to_owned();
        while text.ends_with('\\') {
            text.pop();
            text.push(' ');
            text.extend(parts.next().map(|(_, more)| more));
        }
        Some((key, text))
    })
}

/// As they are written.
pub(super) fn commands(file: &str) -> impl Iterator<Item = String> {
    directives(file, &[RUN]).map(|(_, command)| command)
}

/// The step whose command this is. Its parts are guessed, and the guess holds if it prints the same.
/// `is_listed` judges the options of `llc`.
pub(super) fn step(command: &str, is_listed: fn(&str) -> bool) -> Option<Step> {
    // Stored reproducers of format 2 allow for one space there.
    let words = words::split(&command.replace("|,? debug-.*|", "|,? +debug-.*|"))?;
    let prints_the_same =
        |step: &Step| words::split(&step.command(&Names::of_lit())).as_ref() == Some(&words);
    let guesses = compile(&words).into_iter().chain(others(&words));
    guesses
        .filter(|step| allowed::is_harmless(step, is_listed))
        .find(prints_the_same)
}

fn scratch(word: &str) -> Option<String> {
    Some(word.strip_prefix("%t.")?.to_owned())
}

fn compile(words: &[String]) -> Vec<Step> {
    let (mut stages, mut output, mut file) = (Vec::new(), None, None);
    for stage in words.split(|word| word == "|") {
        let Some(start) = stage.iter().position(|word| word == "llc") else {
            continue;
        };
        let mut parts = stage[start + 1..].splitn(2, |word| word == "-o");
        stages.push(parts.next().unwrap_or_default().to_vec());
        let files = parts.next().unwrap_or_default();
        output = files.first().and_then(|word| scratch(word));
        file = file.or(files.get(1).and_then(|word| scratch(word)));
    }
    let wrapper = match words {
        [first, ..] if first == "not" => Some(Wrapper::MustCrash),
        [first, seconds, ..] if first == "timeout" => seconds.parse().ok().map(Wrapper::Timeout),
        _ => None,
    };
    let inputs = [
        Input::Source,
        Input::SourceWithoutDebugInfo,
        Input::Driver,
        Input::DriverInIr,
        Input::IrWithoutDebugRecords,
    ];
    let guess = |input| {
        let (stages, output) = (stages.clone(), output.clone());
        Step::Compile(Compile {
            wrapper,
            input,
            stages,
            output,
        })
    };
    inputs
        .into_iter()
        .chain(file.map(Input::Scratch))
        .map(guess)
        .collect()
}

fn others(words: &[String]) -> Vec<Step> {
    let files = Vec::from_iter(words.iter().filter_map(|word| scratch(word)));
    let (Some(first), Some(last)) = (files.first().cloned(), files.last().cloned()) else {
        return Vec::new();
    };
    let between = |start: &str, end: char| {
        let found = words
            .iter()
            .find_map(|word| word.strip_prefix(start)?.split(end).next());
        found.unwrap_or_default().to_owned()
    };
    let views = [
        View::Bytes,
        View::Text,
        View::Code,
        View::Disassembly,
        View::Key(between("/^", ':')),
    ];
    let mut guesses = Vec::from(views.map(|view| Step::compare(view, &first, &last)));
    let function = Part::Function {
        name: between("/^name: *", '$'),
        of: first.clone(),
    };
    guesses.extend([Part::WrongCode, function].map(|part| Step::Extract {
        part,
        to: last.clone(),
    }));
    let chooses = |word: &&String| allowed::is_subtarget(word);
    let options = Vec::from_iter(words.iter().filter(chooses).cloned());
    let (from, to) = (first.clone(), last.clone());
    guesses.push(Step::Assemble {
        options: options.clone(),
        from: from.clone(),
        to: to.clone(),
    });
    guesses.push(Step::Disassemble { options, from, to });
    let up_to_a_file = |skipped| {
        let words = words
            .iter()
            .skip(skipped)
            .take_while(|word| scratch(word).is_none());
        words.cloned().collect()
    };
    if let Some(timeout) = words.iter().position(|word| word == "timeout") {
        guesses.push(Step::Execute {
            name: last.trim_end_matches(".out").to_owned(),
            link: up_to_a_file(1),
            emulator: up_to_a_file(timeout + 2),
        });
    }
    guesses.extend([true, false].map(|is_portable| Step::Refute {
        found: first.clone(),
        wrong: last.clone(),
        is_portable,
    }));
    guesses
}
