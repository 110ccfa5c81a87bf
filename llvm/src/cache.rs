//! What is learned from one build of LLVM, kept on disk. All of it can be made again.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use mirfuzz_finding::digest;

use crate::{Error, Llvm};

impl Llvm {
    /// The folder for this build, under `MIRFUZZ_CACHE` or else the user's cache folder.
    pub fn cache_directory(&self) -> PathBuf {
        let set = |name| Some(PathBuf::from(std::env::var_os(name)?)).filter(|path| path != "");
        let root = set("MIRFUZZ_CACHE").unwrap_or_else(|| {
            let home = || Some(std::env::home_dir()?.join(".cache"));
            let caches = set("XDG_CACHE_HOME").or_else(home);
            caches.unwrap_or_default().join("mirfuzz")
        });
        root.join(format!("{}-{}", self.build().version, self.build().id))
    }

    /// The bytes that `make` gives, made once for this build and `key`.
    pub fn cached<E: From<Error>>(
        &self,
        kind: &str,
        key: &[&str],
        make: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        let path = self.cached_file(kind, key, |draft| -> Result<(), E> {
            Ok(fs::write(draft, make()?).map_err(at(draft))?)
        })?;
        Ok(fs::read(&path).map_err(at(&path))?)
    }

    /// The file that `make` writes. It appears whole or not at all, and of several threads or
    /// processes that want it, one makes it while the others wait.
    pub(crate) fn cached_file<E: From<Error>>(
        &self,
        kind: &str,
        key: &[&str],
        make: impl FnOnce(&Path) -> Result<(), E>,
    ) -> Result<PathBuf, E> {
        const KEY_DIGITS: usize = 20;
        let directory = self.cache_directory();
        let path = directory.join(format!("{kind}-{}", &digest(key)[..KEY_DIGITS]));
        if path.exists() {
            return Ok(path);
        }
        fs::create_dir_all(&directory).map_err(at(&directory))?;
        let lock_path = path.with_extension("lock");
        let lock = File::create(&lock_path).map_err(at(&lock_path))?;
        lock.lock().map_err(at(&lock_path))?;
        if !path.exists() {
            let workspace = tempfile::tempdir_in(&directory).map_err(at(&directory))?;
            let draft = workspace.path().join(kind);
            make(&draft)?;
            fs::rename(&draft, &path).map_err(at(&path))?;
        }
        // Whoever still waits on the lock finds the file made.
        let _ = fs::remove_file(lock_path);
        Ok(path)
    }
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Cache {
        path: path.to_owned(),
        cause,
    }
}
