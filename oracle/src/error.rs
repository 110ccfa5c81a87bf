//! Why a check could not be made. A failure of LLVM is a judgement, never an error.

use std::io;

use mirfuzz_finding::Oracle;
use mirfuzz_generator::Unusable;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Llvm(#[from] mirfuzz_llvm::Error),
    #[error("the `{oracle}` oracle is off: {obstacle}")]
    Off { oracle: Oracle, obstacle: Obstacle },
    #[error("cannot generate for `{flags}`: {cause}")]
    Generator { flags: String, cause: Unusable },
    #[error("this llc has no pass `{name}`{}", did_you_mean(suggestions))]
    UnknownPass {
        name: String,
        suggestions: Vec<String>,
    },
    #[error(
        "`{0}` is a part of instruction selection, which is over where generated functions start"
    )]
    EarlyPass(String),
    #[error(
        "`{0}` is in no pipeline of these targets: give the option that turns it on after `--`, or name its target with --target"
    )]
    HomelessPass(String),
    #[error("this LLVM has no {0}: build it (`ninja {0}`), or put one on PATH")]
    NoTool(&'static str),
    #[error("{tool} fails: {complaint}")]
    ToolFails {
        tool: &'static str,
        complaint: String,
    },
    #[error("cannot write a scratch file: {0}")]
    Scratch(#[from] io::Error),
}

/// What keeps an oracle from running.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    #[error("it does not judge MIR files")]
    NotForMir,
    #[error("its failures are about MIR, and IR cannot show them")]
    NotForIr,
    #[error("this llc has no -passes")]
    NoNewManager,
    #[error("it needs this build's own {0} beside llc (`ninja {0}`)")]
    MissingSibling(&'static str),
    #[error("it needs a second LLVM: pass --against LLC")]
    NoOtherLlvm,
    #[error("with --regressions-only, every other oracle compares the two builds")]
    Redundant,
    #[error(transparent)]
    NoTables(mirfuzz_llvm::Error),
    #[error("it needs {} (on Debian: lld, qemu-user and qemu-system-arm)", .0.join(", "))]
    MissingTools(Vec<String>),
    #[error("it runs code for its own subtargets alone, and `{0}` chooses another")]
    OtherSubtarget(String),
    #[error("llc fails on the driver: {0}")]
    DriverDoesNotCompile(String),
    #[error("its driver does not start: {0}")]
    DriverDoesNotStart(String),
}

fn did_you_mean(names: &[String]) -> String {
    match names {
        [] => String::new(),
        _ => format!(": did you mean {}?", names.join(" or ")),
    }
}

impl Obstacle {
    pub(crate) fn to(self, oracle: Oracle) -> Error {
        Error::Off {
            oracle,
            obstacle: self,
        }
    }
}

impl Error {
    pub(crate) fn unusable(args: &mirfuzz_llvm::Args) -> impl FnOnce(Unusable) -> Error {
        let flags = args.to_string();
        |cause| Error::Generator { flags, cause }
    }

    /// Whether one dialect cannot be learned on this build, though others may.
    pub fn is_about_dialect(&self) -> bool {
        use mirfuzz_llvm::Error::{BuildSieve, Describe, Flags, NoPass};
        matches!(
            self,
            Error::Generator { .. }
                | Error::Llvm(Flags { .. } | Describe { .. } | NoPass { .. } | BuildSieve(_))
        )
    }

    pub(crate) fn is_interrupt(&self) -> bool {
        matches!(self, Error::Llvm(mirfuzz_llvm::Error::Interrupted))
    }
}
