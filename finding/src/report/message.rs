//! The sentence in a log that says what went wrong.

use super::frames;
use crate::title::{NAME, clip, generalize};

pub(super) const OUT_OF_MEMORY: &str = "out of memory";

/// The machine verifier's first complaint.
pub(super) struct BadMachineCode<'a> {
    pub(super) message: &'a str,
    /// The pass that ran just before.
    pub(super) after: Option<&'a str>,
    pub(super) instruction: Option<&'a str>,
}

pub(super) fn bad_machine_code(log: &str) -> Option<BadMachineCode<'_>> {
    let (before, complaint) = log.split_once("*** Bad machine code: ")?;
    let mut lines = complaint.lines();
    let message = lines.next()?.trim_end_matches([' ', '*']);
    let mut details = lines.take_while(|line| !line.is_empty());
    let instruction = details.find_map(|line| line.strip_prefix("- instruction:"));
    Some(BadMachineCode {
        message,
        after: verified_pass(before),
        // With live intervals, a slot index and a tab come first.
        instruction: instruction.and_then(|text| Some(text.rsplit('\t').next()?.trim())),
    })
}

/// The pass after which the verifier last began to complain.
pub(super) fn verified_pass(log: &str) -> Option<&str> {
    log.lines().rev().find_map(|line| {
        let new_manager = || line.split_once("found after pass \"")?.1.split('"').next();
        line.strip_prefix("# After ").or_else(new_manager)
    })
}

/// The title for a run that LLVM, a sanitizer or the C library ended on purpose.
pub(super) fn abort(log: &str) -> Option<String> {
    let mut previous = "";
    log.lines().find_map(|line| {
        let title = assertion(line)
            .or_else(|| unreachable(previous, line))
            .or_else(|| sanitizer(line, log))
            .or_else(|| out_of_memory(line))
            .or_else(|| Some(generalize(line.strip_prefix("LLVM ERROR: ")?)));
        previous = line;
        title
    })
}

/// glibc writes ``llc: FILE:LINE: FUNCTION: Assertion `CONDITION' failed.``
fn assertion(line: &str) -> Option<String> {
    let (place, rest) = line.split_once(": Assertion `")?;
    let condition = rest.strip_suffix("' failed.")?;
    let function = place.splitn(3, ": ").nth(2).unwrap_or_default();
    let function = frames::short_name(function);
    Some(format!(
        "Assertion `{}` failed in {function}",
        clip(condition)
    ))
}

/// `llvm_unreachable` writes its message, and then `UNREACHABLE executed at FILE:LINE!`
fn unreachable(message: &str, line: &str) -> Option<String> {
    let place = line.strip_prefix("UNREACHABLE executed")?;
    let file = place.rsplit(['/', ' ']).next()?.split([':', '!']).next()?;
    let title = format!("UNREACHABLE in {file}: {}", generalize(message));
    Some(title.trim_end_matches([':', ' ']).to_owned())
}

/// Each sanitizer that `LLVM_USE_SANITIZER` offers, but for that of leaks, which `llc` has by design.
fn sanitizer(line: &str, log: &str) -> Option<String> {
    const BANNERS: [&str; 4] = [
        "ERROR: AddressSanitizer: ",
        "ERROR: HWAddressSanitizer: ",
        "WARNING: MemorySanitizer: ",
        "WARNING: ThreadSanitizer: ",
    ];
    // UBSan writes `FILE:LINE:COLUMN: runtime error: MESSAGE`, and no stack trace.
    if let Some((place, message)) = line.split_once(": runtime error: ") {
        let file = place.rsplit('/').next()?.split(':').next()?;
        return Some(format!(
            "undefined-behavior in {file}: {}",
            generalize(message)
        ));
    }
    let (_, rest) = BANNERS.iter().find_map(|banner| line.split_once(banner))?;
    let rest = rest.replace("data race", "data-race");
    Some(frames::locate(rest.split([' ', ':']).next()?, log))
}

fn out_of_memory(line: &str) -> Option<String> {
    let signs = [
        "LLVM ERROR: out of memory",
        "std::bad_alloc",
        "hard rss limit exhausted",
    ];
    let seen = signs.iter().any(|sign| line.contains(sign));
    seen.then(|| OUT_OF_MEMORY.to_owned())
}

/// A function may be called `add` or `frame`, so only the word after one of these can be its name.
const BEFORE_A_NAME: [&str; 6] = ["in", "for", "of", "to", "function", "symbol"];

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| "()[],.:;!'\"`".contains(c))
}

/// The words of `error` that name a function of `input`, or a symbol that LLVM derives from one.
pub(super) fn names_of_functions<'a>(error: &'a str, input: &str) -> impl Iterator<Item = &'a str> {
    let is_defined = |name: &str| {
        [format!("@{name}("), format!("@\"{name}\"(")]
            .iter()
            .any(|mention| input.contains(mention))
            || input.lines().any(|line| {
                line.strip_prefix("name:")
                    .is_some_and(|own| bare(own.trim()) == name)
            })
    };
    // Darwin puts `_` before a name, and a funclet of Windows is `?dtor$2@?0?NAME@4HA`.
    let is_function = move |name: &&str| {
        is_defined(name) || name.strip_prefix('_').is_some_and(is_defined) || name.contains("@?")
    };
    let pairs = error.split(' ').zip(error.split(' ').skip(1));
    pairs
        .filter(|(before, _)| BEFORE_A_NAME.contains(&bare(before)))
        .map(|(_, word)| bare(word))
        .filter(is_function)
}

/// `names` has spaces between them.
pub(super) fn without_names(title: &str, names: &str) -> String {
    let pairs = [""]
        .into_iter()
        .chain(title.split(' '))
        .zip(title.split(' '));
    let words = pairs.map(|(before, word)| {
        match BEFORE_A_NAME.contains(&bare(before))
            && names.split_whitespace().any(|name| name == bare(word))
        {
            true => word.replacen(bare(word), NAME, 1),
            false => word.to_owned(),
        }
    });
    Vec::from_iter(words).join(" ")
}
