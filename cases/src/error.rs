//! Why no case could be made.

use std::io;
use std::path::PathBuf;

use mirfuzz_generator::Unusable;
use mirfuzz_mir::MAX_FILE_BYTES;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Oracle(#[from] mirfuzz_oracle::Error),
    #[error(transparent)]
    Unfit(#[from] Unfit),
    #[error("cannot generate for `{flags}`: {cause}")]
    Generator { flags: String, cause: Unusable },
    #[error("this llc has no pass `{name}`{}", did_you_mean(suggestions))]
    UnknownPass {
        name: String,
        suggestions: Vec<String>,
    },
    #[error(
        "`{0}` is in no pipeline of these targets: give the option that turns it on after `--`, or name its target with --target"
    )]
    HomelessPass(String),
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        path: PathBuf,
        cause: walkdir::Error,
    },
    #[error("{} has no .ll test with an llc RUN: line for {targets}", path.display())]
    NothingToLearn { path: PathBuf, targets: String },
}

/// What is wrong with a user's file.
#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    #[error("cannot read {name}: {cause}")]
    Unreadable { name: String, cause: io::Error },
    #[error("cannot read {name}: it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge { name: String },
    #[error("{name} has no RUN: line with llc in it, and no triple: give llc's options after `--`")]
    NoCommand { name: String },
    #[error("{name} defines no function and no data, so there is nothing to judge")]
    Empty { name: String },
    #[error("{name}: the llc argument `{option}` is not allowed")]
    Forbidden { name: String, option: String },
    /// `place` is `FILE` or `FILE:LINE:COL`.
    #[error("{place}: error: {message}")]
    Invalid { place: String, message: String },
}

fn did_you_mean(names: &[String]) -> String {
    match names {
        [] => String::new(),
        _ => format!(": did you mean {}?", names.join(" or ")),
    }
}

impl From<mirfuzz_llvm::Error> for Error {
    fn from(error: mirfuzz_llvm::Error) -> Error {
        Error::Oracle(error.into())
    }
}

impl Error {
    pub(crate) fn unusable(args: &mirfuzz_llvm::Args) -> impl FnOnce(Unusable) -> Error {
        let flags = args.to_string();
        |cause| Error::Generator { flags, cause }
    }

    pub fn of_oracle(&self) -> Option<&mirfuzz_oracle::Error> {
        match self {
            Error::Oracle(error) => Some(error),
            _ => None,
        }
    }

    /// Whether one dialect cannot be learned on this build, though others may.
    pub fn is_about_dialect(&self) -> bool {
        use mirfuzz_llvm::Error::{BuildSieve, Describe, Flags, NoPass};
        let cause = self.of_oracle().and_then(mirfuzz_oracle::Error::of_llvm);
        matches!(self, Error::Generator { .. })
            || matches!(
                cause,
                Some(Flags { .. } | Describe { .. } | NoPass { .. } | BuildSieve(_))
            )
    }

    /// See [`mirfuzz_oracle::Error::is_about_options`].
    pub fn is_about_options(&self) -> bool {
        self.of_oracle()
            .is_some_and(mirfuzz_oracle::Error::is_about_options)
    }
}
