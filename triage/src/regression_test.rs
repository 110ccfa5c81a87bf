//! A reproducer as a test in the style of LLVM's own.

use std::collections::HashMap;
use std::process::Command;

use mirfuzz_finding::script;
use mirfuzz_llvm::process::{self, Finished, Limits};
use mirfuzz_llvm::{Args, Language, Llvm};
use mirfuzz_mir::Module;
use mirfuzz_oracle::Batch;
use mirfuzz_oracle::Context;

use crate::Error;

const FILE_CHECK: &str = "FileCheck";
const BODY: &str = "body:";

/// It displays as the file.
pub struct RegressionTest {
    args: Args,
    mir: String,
    /// For each function, in their order.
    checks: Vec<Vec<String>>,
}

impl RegressionTest {
    /// Of a reduced file of MIR. Its only function is called `name`. So far it checks only that
    /// each function comes through.
    pub fn new(file: &Batch, name: &str) -> RegressionTest {
        let text = script::without_commands(&file.text());
        let (mut mir, mut names) = (text.clone(), Vec::new());
        if let Ok(mut module) = Module::parse(&text) {
            module.comments.clear();
            module
                .functions
                .iter_mut()
                .for_each(|function| function.comments = Default::default());
            names.extend(
                module
                    .functions
                    .iter()
                    .map(|function| function.name.to_string()),
            );
            mir = module.to_string();
        }
        if let [only] = &mut names[..] {
            mir = renamed(&mir, only, name);
            name.clone_into(only);
        }
        let mut args = file.args.without(&["filetype"]).verifying();
        // Else a GlobalISel that gives up would pass in silence.
        if args.has("global-isel-abort") {
            args = args.with("-global-isel-abort=1");
        }
        let label = |name| {
            vec![format!(
                "CHECK-LABEL: {}",
                if args.prints_mir() {
                    format!("name: {name}")
                } else {
                    format!("{name}:")
                }
            )]
        };
        RegressionTest {
            checks: names.iter().map(label).collect(),
            args,
            mir,
        }
    }

    /// Why a run has not compiled the file.
    fn complaint(&self, finished: &Finished) -> Option<String> {
        let gave_up = |mir: &str| {
            mir.lines()
                .filter(|line| line.split_whitespace().eq(["failedISel:", "true"]))
                .count()
        };
        match finished.succeeded() {
            true => (gave_up(&finished.stdout_text()) > gave_up(&self.mir))
                .then(|| "GlobalISel gives up on it".to_owned()),
            false => Some(finished.complaint()),
        }
    }

    /// Has it check the code that `fixed` makes. Returns what `llc` says if it makes none.
    pub fn expect_code_of(&mut self, fixed: Context<'_>) -> Result<Result<(), String>, Error> {
        let finished = fixed
            .llvm
            .run(&self.args, Language::Mir, &self.mir, fixed.time_limit)?;
        if let Some(complaint) = self.complaint(&finished) {
            return Ok(Err(complaint));
        }
        let output = finished.stdout_text();
        let bodies = output.split("\nbody:").skip(1);
        for (checks, body) in self.checks.iter_mut().zip(bodies) {
            checks.extend(check_lines(
                body.lines().skip(1).take_while(|line| *line != "..."),
            ));
        }
        Ok(Ok(()))
    }

    /// Runs its `RUN:` line on the LLVM of `cx`, with the `FileCheck` of `tools`. Returns why
    /// it fails, if it does.
    pub fn run(&self, cx: Context<'_>, tools: &Llvm) -> Result<Result<(), String>, Error> {
        let text = self.to_string();
        let finished = cx
            .llvm
            .run(&self.args, Language::Mir, &text, cx.time_limit)?;
        if let Some(complaint) = self.complaint(&finished) {
            return Ok(Err(complaint));
        }
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, text)?;
        let mut command = Command::new(tools.tool(FILE_CHECK).ok_or(Error::NoTool(FILE_CHECK))?);
        let checked = process::run(
            command.arg(file.path()),
            &finished.stdout,
            Limits::of_cpu(cx.time_limit),
            &tools.confinement().reading(file.path()),
        )?;
        let complaint = checked.complaint();
        let complaint = complaint
            .split_once("error: ")
            .map_or(&*complaint, |(_, words)| words);
        Ok(if checked.succeeded() {
            Ok(())
        } else {
            Err(complaint.to_owned())
        })
    }
}

impl std::fmt::Display for RegressionTest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "# RUN: llc {} -o - %s | {FILE_CHECK} %s\n", self.args)?;
        let mut checks = self.checks.iter();
        for line in self.mir.trim_start().lines() {
            writeln!(f, "{line}")?;
            if line.starts_with(BODY) {
                checks
                    .next()
                    .into_iter()
                    .flatten()
                    .try_for_each(|check| writeln!(f, "  ; {check}"))?;
            }
        }
        Ok(())
    }
}

fn renamed(mir: &str, old: &str, new: &str) -> String {
    let is_part_of_name = |c: char| c.is_alphanumeric() || "_.$-".contains(c);
    let line = |line: &str| {
        if line.starts_with("name:") {
            return format!("name:            {new}\n");
        }
        let mut parts = line.split('@');
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |line, part| {
            match part
                .strip_prefix(old)
                .filter(|rest| !rest.starts_with(is_part_of_name))
            {
                Some(rest) => format!("{line}@{new}{rest}"),
                None => format!("{line}@{part}"),
            }
        }) + "\n"
    };
    mir.lines().map(line).collect()
}

/// One for each line of a body. A virtual register is a variable that is named after the first
/// instruction in which it appears, so that other numbers do not fail the test.
fn check_lines<'a>(body: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut variables: HashMap<&str, String> = HashMap::new();
    let mut body = Vec::from_iter(body.map(|line| line.get(2..).unwrap_or_default().trim_end()));
    body.truncate(
        body.iter()
            .rposition(|line| !line.is_empty())
            .map_or(0, |last| last + 1),
    );
    let check = |(index, line): (usize, &'a str)| {
        let is_opcode = |word: &&str| {
            word.starts_with(char::is_alphabetic) && word.contains(char::is_uppercase)
        };
        let opcode = line
            .split(' ')
            .find(is_opcode)
            .unwrap_or("REG")
            .trim_start_matches("G_");
        let opcode = opcode.replace(|c: char| !c.is_alphanumeric(), "_");
        let mut parts = line.split('%');
        let mut pattern = literal(parts.next().unwrap_or_default());
        for part in parts {
            let (number, rest) = part.split_at(part.bytes().take_while(u8::is_ascii_digit).count());
            pattern += &match variables.get(number) {
                _ if number.is_empty() => "%".to_owned(),
                Some(name) => format!("[[{name}]]"),
                None => {
                    let numbered = (1..).map(|count| format!("{opcode}{count}"));
                    let mut names = [opcode.clone()].into_iter().chain(numbered);
                    let name = names
                        .find(|name| !variables.values().any(|taken| taken == name))
                        .unwrap_or_default();
                    format!("[[{}:%[0-9]+]]", variables.entry(number).or_insert(name))
                }
            };
            pattern += &literal(rest);
        }
        let directive = if index == 0 { "CHECK" } else { "CHECK-NEXT" };
        format!(
            "{directive}: {}",
            if line.is_empty() { "{{  $}}" } else { &pattern }
        )
    };
    body.into_iter().enumerate().map(check).collect()
}

/// `text` as a pattern that matches it, and matches any address where LLVM prints one.
fn literal(text: &str) -> String {
    let escaped = text.replace("{{", "{{[{][{]}}").replace("[[", r"{{\[\[}}");
    let mut parts = escaped.split("<0x");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |pattern, part| {
        pattern + "<0x{{[0-9a-f]+}}" + part.trim_start_matches(|c: char| c.is_ascii_hexdigit())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn registers_become_variables_named_after_their_instructions() {
        let body = "  bb.0:\n    liveins: $w0\n  \n    %0:gpr32 = COPY $w0\n    %7:gpr32 = COPY killed %0\n    B %bb.0\n\n";
        let expected = [
            "CHECK: bb.0:",
            "CHECK-NEXT:   liveins: $w0",
            "CHECK-NEXT: {{  $}}",
            "CHECK-NEXT:   [[COPY:%[0-9]+]]:gpr32 = COPY $w0",
            "CHECK-NEXT:   [[COPY1:%[0-9]+]]:gpr32 = COPY killed [[COPY]]",
            "CHECK-NEXT:   B %bb.0",
        ];
        assert_eq!(check_lines(body.lines()), expected);
    }

    #[test]
    fn renaming_leaves_longer_names_alone() {
        let mir = "  define void @f1() {\nname: f1\n    BL @f10, @f1\n";
        assert_eq!(
            renamed(mir, "f1", "g"),
            "  define void @g() {\nname:            g\n    BL @f10, @g\n"
        );
    }
}
