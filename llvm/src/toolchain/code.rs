//! What a build's own machine code says of it.

use std::path::Path;

use crate::binary::{Binary, changed_blocks, with_symbols};
use crate::{CodeMap, Error, Llvm};

/// Stands in the cache for a difference that is no patch.
const UNRELATED: u32 = u32::MAX;

impl Llvm {
    /// Whether a symbolizer could name more functions than the dynamic linker does.
    pub fn has_private_symbols(&self) -> bool {
        let mut code = self.linkage.code().into_iter();
        code.any(|path| with_symbols(path).is_some())
    }

    /// The one file that holds the passes.
    pub(super) fn code_file(&self) -> Result<&Path, Error> {
        let reason = match self.linkage.code()[..] {
            // ptrace follows one process, and a script may make any difference.
            _ if self.is_wrapper() => format!("{} is a script", self.llc().display()),
            [only] => return Ok(only),
            _ => "it is split into many libraries (BUILD_SHARED_LIBS)".to_owned(),
        };
        Err(Error::NoCoverage(reason))
    }

    /// It takes a second or two.
    pub fn code_map(&self) -> Result<CodeMap, Error> {
        let map = Binary::read(self.code_file()?, |binary| Ok(CodeMap::of(binary)))?;
        self.ensure_unchanged()?;
        Ok(map)
    }

    /// The blocks that `old` does not have as they are. None if the two differ by more than a patch.
    pub fn blocks_changed_since(&self, old: &Llvm) -> Result<Option<Vec<u32>>, Error> {
        let (before, after) = (old.code_file()?, self.code_file()?);
        if old.major() != self.major() {
            return Ok(None);
        }
        let blocks = self.cached_numbers("patch", &[&old.build().id], || {
            let changed = Binary::read(before, |before| {
                Binary::read(after, |after| Ok(changed_blocks(before, after)))
            })?;
            old.ensure_unchanged()?;
            Ok(changed.unwrap_or(vec![UNRELATED]))
        })?;
        Ok(Some(blocks).filter(|blocks| *blocks != [UNRELATED]))
    }

    pub(super) fn cached_numbers(
        &self,
        kind: &str,
        key: &[&str],
        make: impl FnOnce() -> Result<Vec<u32>, Error>,
    ) -> Result<Vec<u32>, Error> {
        let bytes = self.cached(kind, key, || {
            Ok::<_, Error>(make()?.into_iter().flat_map(u32::to_le_bytes).collect())
        })?;
        let words = bytes.as_chunks().0.iter();
        Ok(words.map(|&word| u32::from_le_bytes(word)).collect())
    }
}
