//! What makes a crash more likely to matter to LLVM's users.

use serde::{Deserialize, Serialize};

use crate::{Crash, Form, Oracle, Reproducer, script};

/// Options that only choose the target and the passes, or that any build may be given.
const ORDINARY_OPTIONS: &[&str] = &[
    "mtriple",
    "march",
    "mcpu",
    "mattr",
    "target-abi",
    "run-pass",
    "start-",
    "stop-",
    "verify-machineinstrs",
    "global-isel",
    "frame-pointer",
    "relocation-model",
    "filetype",
    "simplify-mir",
    "O",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    /// The output is accepted by the verifier, and computes something else.
    WrongCode,
    /// It needs no stress or hidden option.
    DefaultOptions,
    /// It starts where instruction selection ends, so LLVM itself made every later state.
    ReachedFromSsa,
    /// It needs no undefined value.
    FreeOfUndef,
}

impl Mark {
    pub const ALL: &[Mark] = &[
        Mark::WrongCode,
        Mark::DefaultOptions,
        Mark::ReachedFromSsa,
        Mark::FreeOfUndef,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Mark::WrongCode => "wrong code",
            Mark::DefaultOptions => "default options",
            Mark::ReachedFromSsa => "reached from SSA",
            Mark::FreeOfUndef => "free of undef",
        }
    }
}

impl Crash {
    /// Judged on the reproducer that starts where the case started, reduced if there is one.
    pub fn marks(&self) -> Vec<Mark> {
        let of_form = |form| self.reproducers.iter().find(|one| one.form == form);
        let reproducer = [Form::Reduced, Form::Original, Form::SinglePass]
            .into_iter()
            .find_map(of_form);
        let earned = |mark: &Mark| match mark {
            Mark::WrongCode => {
                matches!(
                    self.failure.signature.oracle,
                    Oracle::ValueFlow | Oracle::Execution
                )
            }
            Mark::DefaultOptions => reproducer.is_some_and(has_default_options),
            Mark::ReachedFromSsa => reproducer.is_some_and(starts_from_ssa),
            Mark::FreeOfUndef => reproducer.is_some_and(is_free_of_undef),
        };
        Mark::ALL.iter().copied().filter(earned).collect()
    }
}

/// The options of the first `RUN:` line, without their dashes.
fn options(reproducer: &Reproducer) -> impl Iterator<Item = String> {
    let words = script::llc_commands(&reproducer.text)
        .next()
        .into_iter()
        .flatten();
    let options = words.filter_map(|word| Some(word.strip_prefix('-')?.to_owned()));
    options.filter(|option| !matches!(&**option, "" | "o"))
}

fn has_default_options(reproducer: &Reproducer) -> bool {
    options(reproducer).all(|option| ORDINARY_OPTIONS.iter().any(|name| option.starts_with(name)))
}

fn starts_from_ssa(reproducer: &Reproducer) -> bool {
    let starts = ["startafter=finalizeisel", "startafter=irtranslator"];
    // Releases differ in the hyphens of passes' names.
    options(reproducer).any(|option| starts.contains(&&*option.replace('-', "")))
}

fn is_free_of_undef(reproducer: &Reproducer) -> bool {
    let code = reproducer
        .text
        .lines()
        .filter(|line| !line.starts_with('#'));
    let mut words = code.flat_map(str::split_whitespace);
    !words.any(|word| word == "undef" || word.ends_with("IMPLICIT_DEF"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reproducer(text: &str) -> Reproducer {
        Reproducer {
            form: Form::Reduced,
            text: text.to_owned(),
            instructions: 1,
            failure: None,
        }
    }

    #[test]
    fn a_plain_case_earns_each_mark() {
        let plain =
            reproducer("# RUN: llc -mtriple=arm -start-after=finalize-isel -o - %s\n# undef\nRET");
        assert!(has_default_options(&plain) && starts_from_ssa(&plain) && is_free_of_undef(&plain));
    }

    #[test]
    fn a_stressed_case_earns_none() {
        let odd =
            reproducer("# RUN: llc -run-pass=greedy -stress-regalloc=4 %s\n%0 = IMPLICIT_DEF");
        assert!(!has_default_options(&odd) && !starts_from_ssa(&odd) && !is_free_of_undef(&odd));
    }
}
