//! Where a campaign's results go: a database file or a server, behind one blocking interface.

mod client;
mod findings;
mod runs;
mod spool;
mod uploader;

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use mirfuzz_finding::{Build, Crash, Signature, digest};

use crate::model::{DatedBuild, Smallest};
use crate::{Database, Receipt, Rejection, Result, limits};
use client::Client;
use spool::{Spool, Upload};
use uploader::Uploader;

/// A database file or a server. Threads share one by reference.
pub struct Sink {
    /// First, so that they have stopped when the backend closes.
    heartbeats: runs::Heartbeats,
    backend: Arc<Backend>,
}

enum Backend {
    File(Database),
    Server(Uploader),
}

/// What [`Sink::flush`] achieved.
#[derive(Debug, Default)]
pub struct Flushed {
    /// For the crashes that have left the spool since the last flush.
    pub receipts: Vec<Receipt>,
    /// The uploads that are still in the spool, for the next connection to this server.
    pub waiting: usize,
}

impl Sink {
    /// Opens a database file, and creates it if there is none.
    pub fn open(database: &Path) -> Result<Sink> {
        Ok(Sink::of(Backend::File(Database::open(database)?)))
    }

    /// Connects to a server with the token in `MIRFUZZ_TOKEN`. The spool is under `MIRFUZZ_SPOOL`,
    /// or else the user's state folder.
    pub fn connect(url: &str) -> Result<Sink> {
        let token = env::var("MIRFUZZ_TOKEN").ok();
        Sink::connect_with(url, token.as_deref(), &spool_root()?)
    }

    /// A server that is down is no error, but one that refuses the token is.
    pub fn connect_with(url: &str, token: Option<&str>, spool_root: &Path) -> Result<Sink> {
        const FOLDER_DIGITS: usize = 16;
        let url = url.trim_end_matches('/');
        let spool = Spool::new(spool_root.join(&digest([url])[..FOLDER_DIGITS]));
        let uploader = Uploader::connect(Client::new(url, token)?, spool)?;
        Ok(Sink::of(Backend::Server(uploader)))
    }

    fn of(backend: Backend) -> Sink {
        Sink {
            heartbeats: Default::default(),
            backend: Arc::new(backend),
        }
    }

    /// Records the time of the commit that a build was made from, in seconds since 1970. Without
    /// it, two builds of one version have no order, and neither fixes or reopens what the other saw.
    pub fn date_build(&self, build: &Build, committed: i64) -> Result<()> {
        let build = build.clone();
        let dated = DatedBuild { build, committed };
        match &*self.backend {
            Backend::File(file) => file.wait(file.store.date_build(&dated)),
            Backend::Server(server) => server.send(&Upload::Build(dated)).map(drop),
        }
    }

    /// Counts a crash, unless its key was sent before, and keeps its reproducers if they are among
    /// the smallest. There is no receipt if the server is down and the crash was spooled.
    pub fn submit(&self, crash: &Crash) -> Result<Option<Receipt>> {
        let crash = crash.clone();
        match &*self.backend {
            Backend::File(file) => file
                .wait(file.store.submit(crash, Duration::ZERO))
                .map(Some),
            Backend::Server(server) => server.send(&Upload::Crash(Box::new(limits::admit(crash)?))),
        }
    }

    /// The number of instructions in the smallest reduced reproducer that is held for a signature,
    /// on one target or on any. None is known while the server is down.
    pub fn smallest_reduced(
        &self,
        signature: &Signature,
        target: Option<&str>,
    ) -> Result<Option<u32>> {
        let id = signature.id();
        match &*self.backend {
            Backend::File(file) => file.wait(file.store.smallest_reduced(&id, target)),
            Backend::Server(server) => {
                let path = format!("signatures/{id}/smallest");
                let query = BTreeMap::from([("target", target)]);
                let smallest = server.if_up(|client| client.get::<Smallest>(&path, &query))?;
                Ok(smallest.and_then(|smallest| smallest.instructions))
            }
        }
    }

    /// Tries once more to empty the spool. Call it before exiting.
    pub fn flush(&self) -> Result<Flushed> {
        match &*self.backend {
            Backend::File(_) => Ok(Flushed::default()),
            Backend::Server(server) => server.flush(),
        }
    }
}

fn spool_root() -> Result<PathBuf> {
    let folder = |variable| {
        env::var_os(variable)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let state = folder("XDG_STATE_HOME").or_else(|| Some(env::home_dir()?.join(".local/state")));
    let root = folder("MIRFUZZ_SPOOL").or_else(|| Some(state?.join("mirfuzz/spool")));
    Ok(root.ok_or(Rejection::NoHome)?)
}
