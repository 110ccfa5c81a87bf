//! A database file, for callers on plain threads.

use std::path::Path;

use mirfuzz_finding::Build;
use tokio::runtime::{Builder, Runtime};

use crate::store::Store;
use crate::{Permission, Regrouped, Result, Token};

/// An open database. Other processes may use the same file at the same time.
pub struct Database {
    pub(crate) store: Store,
    runtime: Runtime,
}

impl Database {
    /// Creates the file if there is none.
    pub fn open(path: &Path) -> Result<Database> {
        Database::with_threads(path, 1)
    }

    /// Writes a consistent copy to a new file, while others go on writing.
    pub fn backup(&self, destination: &Path) -> Result<()> {
        self.wait(self.store.backup(destination))
    }

    /// Reads each stored log again, and moves crashes to the signature that it gives now.
    pub fn regroup(&self) -> Result<Vec<Regrouped>> {
        self.wait(self.store.regroup(true))
    }

    /// What [`Database::regroup`] would do.
    pub fn plan_regroup(&self) -> Result<Vec<Regrouped>> {
        self.wait(self.store.regroup(false))
    }

    /// Gives a stored reproducer new `RUN:` lines, which fail on `build`. `text` is the whole file.
    pub fn rewrite_reproducer(&self, id: &str, build: &Build, text: &str) -> Result<()> {
        self.wait(self.store.rewrite_reproducer(id, build, text))
    }

    /// Returns the secret, of which only a hash is stored.
    pub fn create_token(&self, name: &str, scope: Permission) -> Result<String> {
        self.wait(self.store.create_token(name, scope))
    }

    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.wait(self.store.tokens())
    }

    /// A running server refuses the token from its next request on. Revoking the last one opens nothing.
    pub fn revoke_token(&self, name: &str) -> Result<()> {
        self.wait(self.store.revoke_token(name))
    }

    /// Lets a server on loopback answer without a token again. All must have been revoked.
    pub fn open_to_all(&self) -> Result<()> {
        self.wait(self.store.open_to_all())
    }

    pub(crate) fn with_threads(path: &Path, threads: usize) -> Result<Database> {
        let runtime = Builder::new_multi_thread()
            .worker_threads(threads)
            .enable_all()
            .build()?;
        let store = runtime.block_on(Store::open(path))?;
        Ok(Database { store, runtime })
    }

    pub(crate) fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.wait(self.store.close());
    }
}
