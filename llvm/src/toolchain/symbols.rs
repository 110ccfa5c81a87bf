//! The names that a build has for its own code.

use std::fs::File;
use std::path::{Path, PathBuf};

use object::{Object, ReadCache};

use crate::Llvm;

/// Where a distribution's packages of debug information go.
const BY_BUILD_ID: &str = "/usr/lib/debug/.build-id";

/// The file with the full table of symbols for the code in `path`: that itself, or one that is split off.
pub(super) fn with_symbols(path: &Path) -> Option<PathBuf> {
    let file = ReadCache::new(File::open(path).ok()?);
    let code = object::File::parse(&file).ok()?;
    if code.section_by_name(".symtab").is_some() {
        return Some(path.to_owned());
    }
    let (first, rest) = code.build_id().ok()??.split_first()?;
    let rest = String::from_iter(rest.iter().map(|byte| format!("{byte:02x}")));
    let split_off = Path::new(BY_BUILD_ID).join(format!("{first:02x}/{rest}.debug"));
    split_off.is_file().then_some(split_off)
}

impl Llvm {
    /// Whether a symbolizer could name more functions than the dynamic linker does.
    pub fn has_private_symbols(&self) -> bool {
        let mut code = self.linkage.code().into_iter();
        code.any(|path| with_symbols(path).is_some())
    }
}
