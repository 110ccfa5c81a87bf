//! What is learned from LLVM, kept on disk. All of it can be made again.
//!
//! Each folder holds the entries of one state of what they depend on, so a relink that changed one
//! pass keeps the tables and the probes. An entry ends with its checksum.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use mirfuzz_finding::digest;

use super::linkage::fingerprint;
use super::pruning;
use crate::spending::Task;
use crate::{Args, Error, Llvm, whole_file};

const KEY_DIGITS: usize = 20;
const DEFAULT_MEGABYTES: u64 = 1024;

/// What an entry depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DependsOn {
    /// Any part of the build.
    Build,
    /// The descriptions of registers and instructions.
    Tables,
    /// Those, instruction selection and the syntax of MIR.
    Selection,
}

impl Llvm {
    /// The folder for this build, under `MIRFUZZ_CACHE` or else the user's cache folder.
    pub fn cache_directory(&self) -> PathBuf {
        self.cache_folder(DependsOn::Build)
    }

    fn cache_folder(&self, depends_on: DependsOn) -> PathBuf {
        let id = match depends_on {
            DependsOn::Build => &self.build().id,
            DependsOn::Tables => self
                .known
                .tables_id
                .get_or_init(|| self.state_of(depends_on)),
            DependsOn::Selection => self
                .known
                .selection_id
                .get_or_init(|| self.state_of(depends_on)),
        };
        root().join(format!("{}-{id}", self.build().version))
    }

    fn state_of(&self, depends_on: DependsOn) -> String {
        let inputs = self.tree.as_ref().map(|tree| tree.inputs(depends_on));
        let mut salt = self.build().version.clone();
        // A script around `llc` may give it options that change what it selects.
        if depends_on == DependsOn::Selection && self.is_wrapper() {
            salt += &digest(fs::read(self.llc()));
        }
        match inputs.filter(|inputs| !inputs.is_empty() && self.is_linked_after(inputs)) {
            Some(inputs) => fingerprint(inputs, &salt),
            None => fingerprint(self.linkage.code(), &salt),
        }
    }

    /// False while a build is under way, when its files say nothing of the `llc` that is there.
    pub(crate) fn is_linked_after(&self, inputs: &[PathBuf]) -> bool {
        let written = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        let linked = self.linkage.code().into_iter().map(written).max();
        inputs.iter().map(|path| written(path)).max() <= linked
    }

    /// The bytes that `make` gives, made once for this build and `key`.
    pub fn cached<E: From<Error>>(
        &self,
        kind: &str,
        key: &[&str],
        make: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        self.cached_in(DependsOn::Build, kind, key, make)
    }

    /// As [`Llvm::cached`], for a yes or a no.
    pub fn cached_answer<E: From<Error>>(
        &self,
        kind: &str,
        args: &Args,
        ask: impl FnOnce() -> Result<bool, E>,
    ) -> Result<bool, E> {
        let answer = self.cached(kind, &[&args.to_string()], || {
            ask().map(|yes| vec![yes.into()])
        })?;
        Ok(answer == [1])
    }

    /// As [`Llvm::cached`], but shared by the builds that are alike in `depends_on`.
    pub fn cached_in<E: From<Error>>(
        &self,
        depends_on: DependsOn,
        kind: &str,
        key: &[&str],
        make: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        let write = |draft: &Path| Ok(fs::write(draft, make()?).map_err(at(draft))?);
        self.entry(depends_on, kind, key, write)
            .map(|(_, bytes)| bytes)
    }

    /// How often this was called for this build and `key` before, by any process.
    pub fn count_up(&self, key: &[&str]) -> Result<u64, Error> {
        let folder = self.cache_directory();
        let path = folder.join(format!("count-{}", &digest(key)[..KEY_DIGITS]));
        // The count is the length of the file, to which appending is atomic.
        let count = || {
            fs::create_dir_all(&folder)?;
            let mut file = File::options().create(true).append(true).open(&path)?;
            file.write_all(b".")?;
            Ok(file.stream_position()? - 1)
        };
        count().map_err(at(&path))
    }

    /// The path and the contents of the file that `make` writes. It appears whole or not at all,
    /// and of several threads or processes that want it, one makes it while the others wait.
    pub(crate) fn entry<E: From<Error>>(
        &self,
        depends_on: DependsOn,
        kind: &str,
        key: &[&str],
        make: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<(PathBuf, Vec<u8>), E> {
        let folder = self.cache_folder(depends_on);
        self.known.holds[depends_on as usize].get_or_init(|| pruning::hold(&folder).ok());
        let path = folder.join(format!("{kind}-{}", &digest(key)[..KEY_DIGITS]));
        if let Some(bytes) = read_sealed(&path) {
            // Marks the folder as lately used. A cache that cannot be written can still be read.
            let _ = File::open(&folder).and_then(|folder| folder.set_modified(SystemTime::now()));
            return Ok((path, bytes));
        }
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        let lock_path = path.with_extension("lock");
        let lock = File::create(&lock_path).map_err(at(&lock_path))?;
        lock.lock().map_err(at(&lock_path))?;
        let bytes = match read_sealed(&path) {
            Some(bytes) => bytes,
            None => {
                let workspace = tempfile::tempdir_in(&folder).map_err(at(&folder))?;
                let draft = workspace.path().join(kind);
                Task::Learning.of(|| make(&draft))?;
                // What a later build gave must not be filed under this one.
                self.ensure_unchanged()?;
                let bytes = seal(&draft, &path).map_err(at(&path))?;
                self.known.pruned.get_or_init(|| self.prune());
                bytes
            }
        };
        // Whoever still waits on the lock finds the file made.
        let _ = fs::remove_file(lock_path);
        Ok((path, bytes))
    }

    fn prune(&self) {
        let megabytes = std::env::var("MIRFUZZ_CACHE_MB").ok();
        let megabytes = megabytes.and_then(|text| text.parse().ok());
        let own = [DependsOn::Build, DependsOn::Tables, DependsOn::Selection]
            .map(|s| self.cache_folder(s));
        pruning::prune(&root(), megabytes.unwrap_or(DEFAULT_MEGABYTES) << 20, &own);
    }
}

fn root() -> PathBuf {
    let set = |name| Some(PathBuf::from(std::env::var_os(name)?)).filter(|path| path != "");
    set("MIRFUZZ_CACHE").unwrap_or_else(|| {
        let home = || Some(std::env::home_dir()?.join(".cache"));
        let caches = set("XDG_CACHE_HOME").or_else(home);
        caches.unwrap_or_default().join("mirfuzz")
    })
}

/// Copies `draft` to `path` with its checksum, which a program can carry too. Returns what `draft` holds.
fn seal(draft: &Path, path: &Path) -> io::Result<Vec<u8>> {
    let (bytes, permissions) = (fs::read(draft)?, Some(draft.metadata()?.permissions()));
    let sealed = [&bytes[..], &checksum(&bytes)].concat();
    whole_file::write(
        path,
        &sealed,
        whole_file::Options {
            permissions,
            is_durable: false,
        },
    )?;
    Ok(bytes)
}

fn read_sealed(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = fs::read(path).ok()?;
    let (contents, seal) = bytes.split_last_chunk()?;
    let length = (*seal == checksum(contents)).then_some(contents.len())?;
    bytes.truncate(length);
    Some(bytes)
}

/// Inverted, so that four zeros are no empty entry.
fn checksum(bytes: &[u8]) -> [u8; 4] {
    (!crc32fast::hash(bytes)).to_le_bytes()
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Cache {
        path: path.to_owned(),
        cause,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_that_is_cut_or_changed_is_not_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "tables").unwrap();
        seal(file.path(), file.path()).unwrap();
        assert_eq!(read_sealed(file.path()).unwrap(), b"tables");
        let whole = fs::read(&file).unwrap();
        let changed = [b"c", &whole[1..]].concat();
        let cut = (0..whole.len()).map(|length| &whole[..length]);
        for damaged in cut.chain([&changed[..], &[0; 4]]) {
            fs::write(&file, damaged).unwrap();
            assert_eq!(read_sealed(file.path()), None);
        }
    }
}
