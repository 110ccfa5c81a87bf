//! Uploads that wait on disk, one file each, for a server to come back.
//!
//! Uploads are idempotent, so several processes may drain one folder at once.

use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mirfuzz_finding::{Crash, digest};
use mirfuzz_llvm::whole_file;
use serde::{Deserialize, Serialize};

use crate::model::{DatedBuild, RunReport};
use crate::{Error, Result};

const PRIVATE: u32 = 0o600;

/// A stored format.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Upload {
    Crash(Box<Crash>),
    Run(RunReport),
    Build(DatedBuild),
}

pub(super) struct Spool {
    folder: PathBuf,
}

impl Spool {
    pub(super) fn new(folder: PathBuf) -> Spool {
        Spool { folder }
    }

    pub(super) fn add(&self, upload: &Upload) -> Result<()> {
        let json = serde_json::to_vec(upload)?;
        // A run's report replaces its earlier ones. Crashes sort last.
        let name = match upload {
            Upload::Build(dated) => format!("0-{}.json", digest([&dated.build.id])),
            Upload::Run(report) => format!("0-{}-{}.json", digest([&report.id]), report.finished),
            Upload::Crash(_) => format!("1-{}.json", digest([&json])),
        };
        let write = || -> io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            let permissions = Some(fs::Permissions::from_mode(PRIVATE));
            whole_file::write(
                &self.folder.join(name),
                &json,
                whole_file::Options {
                    permissions,
                    is_durable: true,
                },
            )
        };
        write().map_err(Error::file(&self.folder))
    }

    pub(super) fn waiting(&self) -> Result<Vec<PathBuf>> {
        let entries = unless_gone(&self.folder, fs::read_dir(&self.folder))?;
        let mut paths = Vec::new();
        for entry in entries.into_iter().flatten() {
            paths.push(entry.map_err(Error::file(&self.folder))?.path());
        }
        paths.retain(|path| {
            path.extension()
                .is_some_and(|extension| extension == "json")
        });
        paths.sort();
        Ok(paths)
    }

    /// With the time since it was spooled. None if another process has sent it, or if it is damaged.
    pub(super) fn read(&self, path: &Path) -> Result<Option<(Upload, Duration)>> {
        let read = || Ok((fs::metadata(path)?.modified()?, fs::read(path)?));
        let Some((written, json)) = unless_gone(path, read())? else {
            return Ok(None);
        };
        match serde_json::from_slice(&json) {
            Ok(upload) => Ok(Some((upload, written.elapsed().unwrap_or_default()))),
            Err(error) => self.set_aside(path, &error.into()).map(|()| None),
        }
    }

    pub(super) fn remove(&self, path: &Path) -> Result<()> {
        unless_gone(path, fs::remove_file(path)).map(drop)
    }

    /// Keeps an upload that can never succeed, out of the way of the others.
    pub(super) fn set_aside(&self, path: &Path, reason: &Error) -> Result<()> {
        let kept = path.with_extension("rejected");
        tracing::warn!("cannot upload {}: {reason}", kept.display());
        unless_gone(path, fs::rename(path, kept)).map(drop)
    }
}

fn unless_gone<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some).map_err(Error::file(path)),
    }
}
