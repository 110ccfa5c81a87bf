//! Why a check could not be made. A failure of LLVM is a verdict, never an error.

use mirfuzz_finding::Oracle;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Llvm(#[from] mirfuzz_llvm::Error),
    #[error("the `{oracle}` oracle is off: {reason}")]
    OracleOff { oracle: Oracle, reason: String },
    #[error("cannot generate for `{flags}`: {reason}")]
    Generator { flags: String, reason: String },
    #[error("{name} cannot be `{value}`")]
    Variable { name: &'static str, value: String },
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        path: std::path::PathBuf,
        cause: std::io::Error,
    },
}

impl Error {
    /// Whether `llc` or an oracle turned down the options of one input, and would take others.
    pub(crate) fn is_about_options(&self) -> bool {
        matches!(
            self,
            Error::Llvm(mirfuzz_llvm::Error::Flags { .. }) | Error::OracleOff { .. }
        )
    }

    pub(crate) fn is_interrupt(&self) -> bool {
        matches!(self, Error::Llvm(mirfuzz_llvm::Error::Interrupted))
    }
}
