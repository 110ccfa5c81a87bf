//! The `llc` arguments that someone else may choose: none that loads code or names a file.
//!
//! An option that takes free text is allowed only if it is listed here by name. Any other must be in
//! a family of code generation options, and `llc` itself must say that it takes no free text.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use mirfuzz_llvm::Args;

use crate::{Error, Result};

/// Their values name targets and passes.
const NAMED: &[&str] = &[
    "O",
    "march",
    "mattr",
    "mcpu",
    "mtriple",
    "mtune",
    "passes",
    "run-pass",
    "start-after",
    "start-before",
    "stop-after",
    "stop-before",
    "target-abi",
];
const BARE: &[&str] = &["O0", "O1", "O2", "O3", "no-integrated-as"];
const FAMILIES: &[&str] = &[
    "aarch64",
    "align",
    "amdgpu",
    "arm",
    "branch",
    "code",
    "combiner",
    "consider",
    "debugify",
    "denormal",
    "disable",
    "early",
    "emit",
    "emulated",
    "enable",
    "exception",
    "exhaustive",
    "experimental",
    "fast",
    "float",
    "force",
    "fp",
    "frame",
    "global",
    "greedy",
    "hoist",
    "join",
    "machine",
    "mcp",
    "misched",
    "optimize",
    "outliner",
    "phi",
    "pipeliner",
    "post",
    "regalloc",
    "relocation",
    "riscv",
    "sched",
    "simplify",
    "sink",
    "split",
    "stress",
    "tail",
    "terminal",
    "thumb",
    "thumb2",
    "twoaddr",
    "verify",
    "x86",
];
/// Switches with one of these words in their names may write a file or start a viewer.
const SIDE_EFFECTS: &[&str] = &[
    "dot", "dump", "file", "graph", "log", "print", "trace", "view",
];
/// How `llc --help-hidden` names the values that are numbers or come from a fixed set.
const PLAIN_VALUES: &[&str] = &[
    "", "<int>", "<uint>", "<long>", "<ulong>", "<number>", "<N>", "<value>",
];

/// The allow-list of one `llc`.
#[derive(Debug)]
pub struct AllowedArguments {
    switches: HashSet<String>,
}

impl AllowedArguments {
    pub fn of(llc: &Path) -> Result<AllowedArguments> {
        let help = Command::new(llc)
            .arg("--help-hidden")
            .output()
            .map_err(Error::file(llc))?;
        let help = String::from_utf8_lossy(&help.stdout);
        let options = help
            .lines()
            .filter_map(|line| line.strip_prefix("  -")?.split(' ').next());
        let switches = options.filter_map(|option| {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            let name = name.trim_matches(['-', '[']);
            let allowed = FAMILIES.contains(&name.split('-').next()?)
                && !name.split('-').any(|word| SIDE_EFFECTS.contains(&word))
                && PLAIN_VALUES.contains(&value.trim_end_matches(']'));
            allowed.then(|| name.to_owned())
        });
        Ok(AllowedArguments {
            switches: switches.collect(),
        })
    }

    pub fn check(&self, arguments: &Args) -> Result<()> {
        match arguments
            .words()
            .iter()
            .find(|argument| !self.allows(argument))
        {
            Some(argument) => Err(Error::Invalid(format!(
                "the llc argument `{argument}` is not allowed"
            ))),
            None => Ok(()),
        }
    }

    fn allows(&self, argument: &str) -> bool {
        let option = argument.trim_start_matches('-');
        match option.split_once('=') {
            Some(("filetype", kind)) => matches!(kind, "asm" | "null"),
            Some((name, value)) => {
                (NAMED.contains(&name) || self.switches.contains(name)) && is_plain(value)
            }
            None => BARE.contains(&option) || self.switches.contains(option),
        }
    }
}

fn is_plain(value: &str) -> bool {
    value
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "+-_.,:".contains(c))
}
