//! What makes a crash more likely to matter to LLVM's users.

use serde::{Deserialize, Serialize};

use crate::{Failure, script};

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
    /// The code computes something else than it should.
    WrongCode,
    /// It needs no stress or hidden option.
    DefaultOptions,
    /// It starts from IR or where instruction selection ends, so LLVM itself made every later state.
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

    /// What a reproducer earns that fails in this way.
    pub fn of(file: &str, failure: &Failure) -> Vec<Mark> {
        let earned = |mark: &Mark| match mark {
            Mark::WrongCode => failure.is_wrong_code(),
            Mark::DefaultOptions => unusual_options(file).is_empty(),
            Mark::ReachedFromSsa => is_ir(file) || starts_from_ssa(file),
            Mark::FreeOfUndef => is_free_of_undef(file),
        };
        Mark::ALL.iter().copied().filter(earned).collect()
    }
}

/// The stress and hidden options of a reproducer's first `RUN:` line.
pub fn unusual_options(file: &str) -> Vec<String> {
    let is_ordinary = |option: &String| {
        let option = option.trim_start_matches('-');
        matches!(option, "" | "o" | "x")
            || ORDINARY_OPTIONS.iter().any(|name| option.starts_with(name))
    };
    options(file)
        .filter(|option| !is_ordinary(option))
        .collect()
}

fn options(file: &str) -> impl Iterator<Item = String> {
    let words = script::llc_commands(file).next().into_iter().flatten();
    words.filter(|word| word.starts_with('-'))
}

/// A reproducer starts with its `RUN:` lines, which are comments.
fn is_ir(file: &str) -> bool {
    file.trim_start_matches('\u{feff}')
        .trim_start()
        .starts_with(';')
}

fn starts_from_ssa(file: &str) -> bool {
    let starts = ["startafter=finalizeisel", "startafter=irtranslator"];
    // Releases differ in the hyphens of passes' names.
    options(file).any(|option| starts.contains(&&*option.replace('-', "")))
}

fn is_free_of_undef(file: &str) -> bool {
    let is_ir = is_ir(file);
    let is_undefined = |line: &str| {
        // A memory operand's pointer is only a name.
        let code = line
            .split(['#', ';'])
            .next()
            .and_then(|code| code.split(" :: ").next());
        let words = code
            .unwrap_or_default()
            .split([' ', '\t', ',', '(', ')', '<', '>']);
        // Every front end builds vectors and structures on poison.
        let builds = words
            .clone()
            .any(|word| ["insertelement", "insertvalue", "shufflevector"].contains(&word));
        words.into_iter().any(|word| {
            word == "undef"
                || word.ends_with("IMPLICIT_DEF")
                || word == "poison" && is_ir && !builds
        })
    };
    !file.lines().any(is_undefined)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_case_earns_each_mark() {
        let plain = "# RUN: llc --mtriple=arm -start-after=finalize-isel -o - %s\n# undef\nRET";
        assert!(
            unusual_options(plain).is_empty() && starts_from_ssa(plain) && is_free_of_undef(plain)
        );
    }

    #[test]
    fn a_stressed_case_earns_none() {
        let odd = "# RUN: llc -run-pass=greedy -stress-regalloc=4 %s\n%0 = IMPLICIT_DEF";
        assert_eq!(unusual_options(odd), ["-stress-regalloc=4"]);
        assert!(!starts_from_ssa(odd) && !is_free_of_undef(odd));
    }

    #[test]
    fn poison_is_undefined_unless_a_vector_is_built_on_it() {
        for (code, is_free) in [
            ("%a = freeze i32 poison", false),
            ("%a = add i32 undef, 1", false),
            ("%a = or <2 x i8> %b, <i8 1, i8 poison>", false),
            ("%a = insertelement <2 x i8> poison, i8 1, i32 0", true),
            ("define noundef i8 @f() { ; undef", true),
        ] {
            assert_eq!(
                is_free_of_undef(&format!("; RUN: llc %s\n{code}")),
                is_free,
                "{code}"
            );
        }
    }
}
