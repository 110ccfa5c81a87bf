//! The files under the paths that a user names.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Those that are `wanted`, in the order of their names. A file that is named is taken, whatever its
/// name.
pub(crate) fn under(
    paths: &[impl AsRef<Path>],
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<Vec<PathBuf>, walkdir::Error> {
    let mut files = Vec::new();
    for entry in paths
        .iter()
        .flat_map(|path| WalkDir::new(path).sort_by_file_name())
    {
        let entry = entry?;
        if (entry.depth() == 0 || is_wanted(entry.path())) && !entry.path().is_dir() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

pub(crate) fn is_mir_or_ir(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["mir", "ll"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}
