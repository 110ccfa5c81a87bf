//! What a campaign must not keep quiet about.

use std::fmt;

use mirfuzz_cases::Loss;
use mirfuzz_finding::Build;
use mirfuzz_finding::words::counted;
use mirfuzz_generator::Dialect;

/// It displays as one line.
#[derive(Debug)]
pub enum Notice<'a> {
    /// This build tests less of a dialect than others do.
    Lost(Dialect, &'a Loss),
    /// A dialect was learned, without so many probes that its subtarget has no instruction for.
    Learned(Dialect, usize),
    /// So many blocks differ from those of the other build.
    Patch(usize),
    /// It will not be known what is reached of a patch or a pass.
    Unwatched(&'a mirfuzz_llvm::Error),
    /// An `llc` was replaced, and the campaign waits for the new one.
    Relinking,
    /// The campaign goes on with this build.
    Relinked(&'a Build),
}

impl Notice<'_> {
    /// Whether it is one of hundreds in a long campaign. What extra idioms lack is no loss against
    /// another build, since no build selects all of one.
    pub fn is_detail(&self) -> bool {
        match self {
            Notice::Learned(..) => true,
            Notice::Lost(dialect, _) => !dialect.is_in_recipe(),
            _ => false,
        }
    }
}

impl fmt::Display for Notice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Notice::Lost(dialect, loss) => write!(f, "{dialect}: {loss}"),
            Notice::Learned(dialect, unselected) => {
                write!(f, "{dialect}: learned; {unselected} probes do not select")
            }
            Notice::Patch(0) => f.write_str(
                "the two builds have the same code, apart from start-up, assertions and tables",
            ),
            Notice::Patch(blocks) => {
                write!(f, "looking for the patch's {}", counted(*blocks, "block"))
            }
            Notice::Unwatched(error) => write!(f, "blocks are not counted: {error}"),
            Notice::Relinking => write!(f, "llc has changed; waiting until the new one runs"),
            Notice::Relinked(Build { version, id, .. }) => {
                write!(f, "going on with LLVM {version}, build {id}")
            }
        }
    }
}
