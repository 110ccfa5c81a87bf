//! Every file that a command writes for its user is written here, so that nothing is lost.
//!
//! An output never replaces an input, nor a file that is not text, such as a database. It is whole at
//! all times. It follows a symbolic link, and keeps the permissions of the file that it replaces.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use mirfuzz_llvm::whole_file;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A database, its log, bitcode and a program each have a NUL this early.
const SNIFFED_BYTES: u64 = 4096;

pub(crate) struct OutputFile(PathBuf);

impl OutputFile {
    /// Fails now, before the work, if `path` cannot be written or is one of `inputs`, where `-` stands
    /// for standard input.
    pub(crate) fn new(path: &Path, inputs: &[impl AsRef<Path>]) -> Result<OutputFile> {
        let identity = |path: &Path| {
            let file = if path == "-" {
                Path::new("/dev/stdin")
            } else {
                path
            }
            .metadata();
            file.ok()
                .filter(Metadata::is_file)
                .map(|file| (file.dev(), file.ino()))
        };
        let is_input = |input: &Path| {
            identity(input).is_some_and(|own| Some(own) == identity(path))
                || !path.exists() && path::absolute(input).ok() == path::absolute(path).ok()
        };
        ensure!(
            !inputs.iter().any(|input| is_input(input.as_ref())),
            "{} is the input, which is never overwritten: give the output another name",
            path.display()
        );
        let file = OutputFile(path.to_owned());
        file.with_context(|| file.destination())?;
        Ok(file)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn write(&self, text: &str) -> Result<()> {
        self.with_context(|| match self.destination()? {
            Some(destination) => Ok(replace(&destination, text)?),
            None => Ok(File::options()
                .append(true)
                .open(&self.0)?
                .write_all(text.as_bytes())?),
        })
    }

    /// Writes what `text` gives, while no other process does so. So `text` may read the file.
    pub(crate) fn update(&self, text: impl FnOnce() -> Result<String>) -> Result<()> {
        // The file itself is replaced, so its own lock would hold nobody back.
        let _lock = self.with_context(|| {
            let folder = File::open(folder_of(
                &self.destination()?.context("it is not a regular file")?,
            ))?;
            folder.lock()?;
            Ok(folder)
        })?;
        self.write(&text()?)
    }

    fn with_context<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        work().with_context(|| format!("cannot write {}", self.0.display()))
    }

    /// The file at the end of any links. None for a device, a pipe or a descriptor, which is written in place.
    fn destination(&self) -> Result<Option<PathBuf>> {
        let mut path = path::absolute(&self.0)?;
        for _ in 0..MOST_LINKS {
            match path.symlink_metadata() {
                Ok(_) if path.starts_with("/proc") || path.starts_with("/dev/fd") => {
                    return Ok(None);
                }
                Ok(file) if file.is_symlink() => {
                    path = folder_of(&path).join(path.read_link()?);
                    continue;
                }
                Ok(file) if file.is_dir() => bail!("it is not a regular file"),
                Ok(file) if !file.is_file() => return Ok(None),
                Ok(_) => ensure!(
                    is_text(&path)?,
                    "it is a database or another binary file, which is never overwritten"
                ),
                Err(_) => ensure!(folder_of(&path).is_dir(), "its folder does not exist"),
            }
            let is_of_database = ["-wal", "-shm"].iter().any(|end| {
                path.to_str()
                    .and_then(|name| name.strip_suffix(end))
                    .is_some_and(|name| matches!(is_text(name.as_ref()), Ok(false)))
            });
            ensure!(!is_of_database, "it is a part of a database");
            return Ok(Some(path));
        }
        bail!("its links form a loop")
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn is_text(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?
        .take(SNIFFED_BYTES)
        .read_to_end(&mut start)?;
    Ok(!start.contains(&0))
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let permissions = fs::metadata(path).ok().map(|old| old.permissions());
    whole_file::write(
        path,
        text.as_bytes(),
        whole_file::Options {
            permissions,
            is_durable: false,
        },
    )
}
