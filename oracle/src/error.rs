//! Why a check could not be made. A failure of LLVM is a judgement, never an error.

use std::io;

use mirfuzz_finding::Oracle;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Llvm(#[from] mirfuzz_llvm::Error),
    #[error("the `{oracle}` oracle is off: {obstacle}")]
    Off { oracle: Oracle, obstacle: Obstacle },
    #[error("cannot write a scratch file: {0}")]
    Scratch(#[from] io::Error),
}

/// What keeps an oracle from running.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("it does not judge MIR files")]
    NotForMir,
    #[error("its failures are about MIR, and IR cannot show them")]
    NotForIr,
    #[error("this llc has no -passes")]
    NoNewManager,
    #[error("it needs this build's own {0} beside llc (`ninja {0}`)")]
    MissingSibling(&'static str),
    #[error("the {0} beside llc has older code: run `ninja {0}`")]
    StaleSibling(&'static str),
    #[error("it needs a second LLVM: pass --against LLC")]
    NoOtherLlvm,
    #[error("with --regressions-only, every other oracle compares the two builds")]
    Redundant,
    #[error(transparent)]
    NoTables(mirfuzz_llvm::Error),
    #[error("it needs {} (on Debian: lld, qemu-user and qemu-system-arm)", .0.join(", "))]
    MissingTools(Vec<String>),
    #[error("it cannot run on the llc of --against: {0}")]
    OfOther(Box<Obstacle>),
}

impl Obstacle {
    pub fn to(self, oracle: Oracle) -> Error {
        Error::Off {
            oracle,
            obstacle: self,
        }
    }
}

impl Error {
    pub fn of_llvm(&self) -> Option<&mirfuzz_llvm::Error> {
        match self {
            Error::Llvm(error) => Some(error),
            _ => None,
        }
    }

    /// Whether a build was asked what only its headers and libraries can tell, and has none.
    pub fn is_about_headers(&self) -> bool {
        use mirfuzz_llvm::Error::NoDevelopmentFiles;
        matches!(self, Error::Llvm(NoDevelopmentFiles { .. }))
    }

    /// Whether `llc` or an oracle turned down the options of one input, and would take others.
    pub fn is_about_options(&self) -> bool {
        matches!(
            self,
            Error::Llvm(mirfuzz_llvm::Error::Flags { .. }) | Error::Off { .. }
        )
    }
}
