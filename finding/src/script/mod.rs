//! The head of a reproducer: the steps that show its failure, and what they should show.
//!
//! This module alone reads and writes `RUN:` lines. No text of a file ever reaches a shell: lines
//! are read into [`Step`]s, which can say nothing but what a reproducer needs, and commands are
//! written afresh from those.

mod allowed;
mod handout;
mod invocations;
mod lit;
mod read;
mod step;
#[cfg(test)]
mod tests;

pub use allowed::{doubtful_passes, is_allowed, is_inert, names_file};
pub use handout::handed_out;
pub use invocations::{Invocation, invocations, llc_commands};
pub use step::{Compile, Input, Names, Part, Step, View, Wrapper};

use crate::{Build, Oracle};

const RUN: &str = "RUN:";
const ORACLE: &str = "ORACLE:";
const FAILURE: &str = "FAILURE:";
const LLVM: &str = "LLVM:";
const UNCONFIRMED: &str = "UNCONFIRMED:";
const NOTE: &str = "EXPLANATION:";
const WRONG: &str = "WRONG:";
/// Starts each comment that is a line of the IR that some MIR was made of.
const SOURCE: &str = "FROM-IR:";
const REQUIRES: &str = "REQUIRES:";
/// Starts each comment that is a line of the program that calls the function, in an execution case.
pub const DRIVER: &str = "DRIVER:";
/// The feature of `lit` without which a test that runs its code is left out.
pub const EXECUTE_FEATURE: &str = "execute";
/// lit finds these anywhere in a line.
const LIT_KEYWORDS: &[&str] = &[
    RUN,
    REQUIRES,
    "DEFINE:",
    "XFAIL:",
    "UNSUPPORTED:",
    "ALLOW_RETRIES:",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Script {
    /// Each is one `RUN:` line. None are read from a file that has any other kind of line.
    pub steps: Vec<Step>,
    pub oracle: Option<Oracle>,
    /// The pass and the title.
    pub failure: Option<String>,
    /// The LLVM on which it fails, such as `22.1.8` or `24.0.0git with assertions`.
    pub llvm: Option<String>,
    /// Why the steps are not known to show the failure.
    pub unconfirmed: Option<String>,
    /// What is wrong, where no step can say it.
    pub explanation: Vec<String>,
    /// The lines of [`Part::WrongCode`].
    pub wrong_code: Vec<String>,
}

impl Script {
    pub fn new(steps: Vec<Step>) -> Script {
        Script {
            steps,
            ..Script::default()
        }
    }

    /// Says that it fails on `build`.
    pub fn needs(&mut self, build: &Build) {
        let assertions = if build.assertions {
            " with assertions"
        } else {
            ""
        };
        self.llvm = Some(format!("{}{assertions}", build.version));
    }

    /// The version in [`Script::llvm`].
    pub fn version(&self) -> Option<&str> {
        let version = self.llvm.as_ref()?.split(' ').next()?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-+".contains(c);
        version.chars().all(is_plain).then_some(version)
    }

    pub fn read(file: &str) -> Script {
        let values = |key| read::comments(file).filter_map(move |line| line.strip_prefix(key));
        let value = |key| Some(values(key).next()?.trim().to_owned());
        let lines = |key| values(key).map(|line| line.trim().to_owned()).collect();
        let steps = read::commands(file)
            .map(|command| read::step(&command, |option| is_allowed(option, None)));
        Script {
            steps: steps.collect::<Option<_>>().unwrap_or_default(),
            oracle: values(ORACLE).find_map(|name| name.trim().parse().ok()),
            failure: value(FAILURE),
            llvm: value(LLVM),
            unconfirmed: value(UNCONFIRMED),
            explanation: lines(NOTE),
            wrong_code: lines(WRONG),
        }
    }

    /// `file` with this head in place of any that it had, and with nothing else that `lit` obeys.
    pub fn write(&self, file: &str) -> String {
        let marker = comment_sign(file);
        let mut text = String::new();
        for step in &self.steps {
            text += &format!("{marker} {RUN} {}\n", step.command(&Names::of_lit()));
        }
        if self.runs_code() {
            text += &format!("{marker} {REQUIRES} {EXECUTE_FEATURE}\n");
        }
        let oracle = self.oracle.map(|oracle| oracle.to_string());
        let once = [
            (ORACLE, &oracle),
            (FAILURE, &self.failure),
            (LLVM, &self.llvm),
            (UNCONFIRMED, &self.unconfirmed),
        ];
        let fields = once
            .into_iter()
            .filter_map(|(key, value)| Some((key, value.as_ref()?)));
        let notes = self.explanation.iter().map(|line| (NOTE, line));
        let wrong = self.wrong_code.iter().map(|line| (WRONG, line));
        for (key, value) in fields.chain(notes).chain(wrong) {
            let value = defused(&value.replace(char::is_control, " "));
            text += &format!("{marker} {key} {value}\n");
        }
        let body = lines(file).filter(|line| !is_head(line));
        text.extend(body.map(|line| defused(line) + "\n"));
        text
    }

    /// Whether a step runs the code that the file holds.
    pub fn runs_code(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step, Step::Execute { .. }))
    }
}

/// `mir`, with the code of `ir` in comments at its end.
pub fn with_source(mir: &str, ir: &str) -> String {
    let code = lines(ir).filter(|line| !line.trim().is_empty() && !line.starts_with(';'));
    code.fold(mir.to_owned(), |text, line| {
        format!("{text}# {SOURCE} {}\n", defused(line))
    })
}

/// The IR that [`with_source`] has added.
pub fn source_of(mir: &str) -> Option<String> {
    let code = read::comments(mir).filter_map(|line| line.strip_prefix(SOURCE));
    Some(String::from_iter(code.flat_map(|line| {
        [line.strip_prefix(' ').unwrap_or(line), "\n"]
    })))
    .filter(|ir| !ir.is_empty())
}

/// Whether `file` is MIR, and not IR.
pub fn is_mir(file: &str) -> bool {
    // In IR, `name:` may be the label of a block.
    let is_value = |rest: &str| rest.trim_start().starts_with(|c| c != ';');
    lines(file)
        .any(|line| line.starts_with("---") || line.strip_prefix("name:").is_some_and(is_value))
}

/// What starts a comment in `file`.
pub fn comment_sign(file: &str) -> char {
    if is_mir(file) { '#' } else { ';' }
}

/// The lines of each definition, but for labels and what LLVM indents further than an instruction.
pub fn instructions_of_ir(file: &str) -> usize {
    let mut is_in_body = false;
    let is_instruction = |line: &&str| {
        let was_in_body = is_in_body;
        is_in_body = line.starts_with("define ") || is_in_body && !line.starts_with('}');
        let code = line.split(';').next().unwrap_or_default().trim();
        was_in_body
            && !(code.is_empty() || code.ends_with(':') || code.starts_with([']', '}']))
            && !line.starts_with("   ")
    };
    lines(file).filter(is_instruction).count()
}

/// Whether `file` is a test of an error, or one that is known to fail.
pub fn is_meant_to_fail(file: &str) -> bool {
    let first = lit::commands(file).next().unwrap_or_default();
    first.trim_start().starts_with("not ")
        || read::comments(file).any(|line| line.starts_with("XFAIL:"))
}

/// `file` without anything that a tool could take for a command. Lines keep their numbers.
pub fn without_commands(file: &str) -> String {
    let is_command = |line| read::comment(line).is_some_and(|text| text.starts_with(RUN));
    let kept = lines(file).map(|line| if is_command(line) { "" } else { line });
    kept.map(|line| defused(line) + "\n").collect()
}

/// Without a byte order mark. A lone CR ends a line too, as it does for lit.
pub fn lines(file: &str) -> impl Iterator<Item = &str> {
    let lines = file.trim_start_matches('\u{feff}').lines();
    lines.flat_map(|line| line.split('\r'))
}

fn is_head(line: &str) -> bool {
    let ours = [ORACLE, FAILURE, LLVM, UNCONFIRMED, NOTE, WRONG];
    let mut keys = ours.iter().chain(LIT_KEYWORDS);
    read::comment(line).is_some_and(|text| keys.any(|key| text.starts_with(key)))
}

fn defused(line: &str) -> String {
    let defuse = |line: String, key: &&str| line.replace(key, &key.replace(':', "_"));
    let present = LIT_KEYWORDS.iter().filter(|key| line.contains(**key));
    present.fold(line.to_owned(), defuse)
}
