//! Keeps the cache within its limit, and takes nothing from under a process that is running.

use std::cmp::Reverse;
use std::fs::{self, DirEntry, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::linkage::file_name;

const EXECUTABLE: u32 = 0o111;

/// Makes `folder`, which no process removes while the result is open.
pub(crate) fn hold(folder: &Path) -> io::Result<File> {
    loop {
        fs::create_dir_all(folder)?;
        let held = File::open(folder)?;
        held.lock_shared()?;
        // It may have been removed during the wait for the lock.
        let inode = held.metadata()?.ino();
        if folder.metadata().is_ok_and(|now| now.ino() == inode) {
            return Ok(held);
        }
    }
}

/// Removes the folders that were used longest ago until the rest fit. Those that are held, and
/// those of `own`, only lose their oldest entries.
pub(crate) fn prune(root: &Path, limit: u64, own: &[PathBuf]) {
    let paths = entries(root).map(|entry| entry.path());
    let mut folders: Vec<PathBuf> = paths.filter(|path| is_ours(path)).collect();
    folders.sort_by_cached_key(|folder| {
        let used = folder.metadata().and_then(|folder| folder.modified());
        Reverse((own.contains(folder), used.ok()))
    });
    let mut total = 0;
    for folder in folders {
        let files = entries(&folder).filter_map(|entry| entry.metadata().ok());
        let size: u64 = files.map(|file| file.len()).sum();
        total += size;
        if total <= limit {
            continue;
        }
        // Another process may be pruning too, so no failure here matters.
        let Ok(lock) = File::open(&folder) else {
            continue;
        };
        let is_held = matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
        if !is_held && !own.contains(&folder) {
            let _ = fs::remove_dir_all(folder);
        } else if size > limit {
            thin(&folder, limit);
        }
    }
}

/// Programs stay, since they are used by their paths.
fn thin(folder: &Path, limit: u64) {
    let described = |entry: DirEntry| Some((entry.metadata().ok()?, entry.path()));
    let mut files = Vec::from_iter(entries(folder).filter_map(described));
    files.retain(|(file, _)| file.is_file() && file.mode() & EXECUTABLE == 0);
    files.sort_by_key(|(file, _)| Reverse(file.modified().ok()));
    let mut total = 0;
    for (file, path) in files {
        total += file.len();
        if total > limit {
            let _ = fs::remove_file(path);
        }
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// The user may keep other things there.
fn is_ours(folder: &Path) -> bool {
    let name = file_name(folder);
    name.rsplit_once('-').is_some_and(|(version, id)| {
        version.starts_with(|c: char| c.is_ascii_digit())
            && id.len() == 16
            && id.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::time::{Duration, SystemTime};

    use super::*;

    fn date(path: &Path, seconds: usize) {
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds as u64);
        File::open(path).unwrap().set_modified(time).unwrap();
    }

    #[test]
    fn the_oldest_folders_go_unless_they_are_own_or_held() {
        let root = tempfile::tempdir().unwrap();
        let builds = ('a'..='e').map(|last| format!("1-000000000000000{last}"));
        let names = ["notes".to_owned()].into_iter().chain(builds);
        let folders = Vec::from_iter(names.map(|name| root.path().join(name)));
        for (age, folder) in folders.iter().enumerate() {
            fs::create_dir(folder).unwrap();
            fs::write(folder.join("entry"), [0; 100]).unwrap();
            date(folder, age);
        }
        let _held = hold(&folders[2]).unwrap();
        prune(root.path(), 250, &folders[1..2]);
        let left = folders.iter().map(|folder| folder.join("entry").exists());
        assert_eq!(Vec::from_iter(left), [true, true, true, false, false, true]);
    }

    #[test]
    fn a_build_that_is_too_large_alone_loses_its_oldest_entries_but_no_program() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("1-000000000000000a");
        let _held = hold(&folder).unwrap();
        let files = ["program", "old", "new", "newest"].map(|name| folder.join(name));
        for (age, file) in files.iter().enumerate() {
            fs::write(file, [0; 100]).unwrap();
            date(file, age);
        }
        fs::set_permissions(&files[0], fs::Permissions::from_mode(0o755)).unwrap();
        prune(root.path(), 250, &[]);
        assert_eq!(files.map(|file| file.exists()), [true, false, true, true]);
    }
}
