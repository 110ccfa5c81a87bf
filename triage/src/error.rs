//! Why a failure could not be worked on.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Cases(#[from] mirfuzz_cases::Error),
    #[cfg(feature = "store")]
    #[error(transparent)]
    Store(#[from] mirfuzz_service::Error),
    #[error("this LLVM has no {0}: build it (`ninja {0}`), or put one on PATH")]
    NoTool(&'static str),
    #[error("{tool} fails: {complaint}")]
    ToolFails {
        tool: &'static str,
        complaint: String,
    },
    #[error(transparent)]
    Unlocatable(#[from] Unlocatable),
    #[error("cannot write a scratch file: {0}")]
    Scratch(#[from] std::io::Error),
}

impl From<mirfuzz_oracle::Error> for Error {
    fn from(error: mirfuzz_oracle::Error) -> Error {
        Error::Cases(error.into())
    }
}

impl From<mirfuzz_llvm::Error> for Error {
    fn from(error: mirfuzz_llvm::Error) -> Error {
        Error::Cases(error.into())
    }
}

impl Error {
    pub fn of_cases(&self) -> Option<&mirfuzz_cases::Error> {
        match self {
            Error::Cases(error) => Some(error),
            _ => None,
        }
    }

    /// See [`mirfuzz_oracle::Error::is_about_options`].
    pub fn is_about_options(&self) -> bool {
        self.of_cases()
            .is_some_and(mirfuzz_cases::Error::is_about_options)
    }

    pub(crate) fn is_interrupt(&self) -> bool {
        let cause = self
            .of_cases()
            .and_then(|error| error.of_oracle()?.of_llvm());
        matches!(cause, Some(mirfuzz_llvm::Error::Interrupted))
    }
}

/// Why there is nothing to locate.
#[derive(Debug, thiserror::Error)]
pub enum Unlocatable {
    #[error("the file has no function")]
    NoFunction,
    #[error("llc fails on the program: {0}")]
    Uncompiled(String),
    #[error(
        "the script fails even with {trusted}, so there is no good code to compare with: {complaint}"
    )]
    NeverWorks { trusted: String, complaint: String },
    #[error(
        "the script passes with every function compiled as the command says, once local symbols are made visible to both objects"
    )]
    AlwaysWorks,
}
