//! Finds programs on `PATH`.

use std::path::{Path, PathBuf};

/// The `N` of `program-N`, as Debian names its LLVM tools.
fn suffix_version(file: &str, program: &str) -> Option<u32> {
    file.strip_prefix(program)?.strip_prefix('-')?.parse().ok()
}

pub(crate) fn path_directories() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

pub(crate) fn on_path(program: impl AsRef<Path>) -> Option<PathBuf> {
    which::which(program.as_ref()).ok()
}

pub(crate) fn versions_in(directory: &Path, program: &str) -> Vec<(u32, PathBuf)> {
    let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
    let mut versioned: Vec<(u32, PathBuf)> = entries
        .filter_map(|entry| {
            let major = suffix_version(entry.file_name().to_str()?, program)?;
            Some((major, entry.path()))
        })
        .collect();
    versioned.sort_by(|a, b| b.cmp(a));
    versioned
}

/// Each `program-N` on `PATH`, and in each folder the newest first.
pub(crate) fn versions_on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    let directories = path_directories().into_iter();
    let versions = directories.flat_map(move |directory| versions_in(&directory, program));
    versions.map(|(_, path)| path)
}

/// The plain `program` on `PATH`, or else the newest `program-N`. Debian's plain one is only a link to
/// one of those, and often to the oldest.
pub(crate) fn of_any_version(program: &str) -> Option<PathBuf> {
    let is_own = |plain: &PathBuf| {
        let file = plain.canonicalize().ok();
        versions_on_path(program).all(|other| other.canonicalize().ok() != file)
    };
    let plain = on_path(program).filter(is_own);
    plain.or_else(|| versions_on_path(program).next())
}
