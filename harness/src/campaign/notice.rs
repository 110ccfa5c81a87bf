//! What a campaign must not keep quiet about.

use std::fmt;

use mirfuzz_finding::Build;
use mirfuzz_generator::Dialect;
use mirfuzz_oracle::Loss;

/// It displays as one line.
#[derive(Debug)]
#[non_exhaustive]
pub enum Notice<'a> {
    /// This build tests less of a dialect than others do.
    Lost(Dialect, &'a Loss),
    /// An `llc` was replaced, and the campaign waits for the new one.
    Relinking,
    /// The campaign goes on with this build.
    Relinked(&'a Build),
}

impl fmt::Display for Notice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Notice::Lost(dialect, loss) => write!(f, "{}: {loss}", dialect.flags().join(" ")),
            Notice::Relinking => write!(f, "llc has changed; waiting until the new one runs"),
            Notice::Relinked(Build { version, id, .. }) => {
                write!(f, "going on with LLVM {version}, build {id}")
            }
        }
    }
}
