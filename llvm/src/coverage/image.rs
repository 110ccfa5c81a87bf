//! The copy of LLVM's code that has the breakpoints.
//!
//! It is a file in memory that one process owns, so workers cannot disturb each other and even a
//! `kill -9` leaves nothing behind. A tracee maps it, and sees at once a byte that is put back.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustix::fs::{MemfdFlags, memfd_create};

use super::{blocks, tracer};
use crate::process::{self, Finished, Limits};
use crate::{Error, Llvm};

/// As `/proc/PID/maps` shows the copy.
pub(super) const NAME: &str = "llvm-with-breakpoints";
const INT3: u8 = 0xcc;

/// The blocks of one LLVM that have been reached. Blocks are numbered from 0.
#[derive(Debug)]
pub struct Coverage {
    copy: File,
    code: Code,
    /// Where each block starts in the file, in order.
    offsets: Vec<u32>,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    /// What each block's breakpoint hides, until the block is reached.
    hidden: Vec<Option<u8>>,
    reached: Vec<u32>,
}

/// The file that holds the passes.
#[derive(Debug)]
struct Code {
    path: PathBuf,
    is_library: bool,
    /// The folders of `llc`'s libraries, which the copy cannot find relative to itself.
    library_path: OsString,
}

impl Coverage {
    pub(super) fn of(llvm: &Llvm) -> Result<Coverage, Error> {
        let code = Code::of(llvm.llc())?;
        let path = code.path.to_string_lossy().into_owned();
        let unreadable = |cause| Error::NoCoverage(format!("cannot copy {path}: {cause}"));
        let mut bytes = fs::read(&code.path).map_err(unreadable)?;
        // A breakpoint at a stale offset would corrupt the code, so the key is the very file.
        let modified = fs::metadata(&code.path).and_then(|file| file.modified());
        let stamp = format!("{} {:?}", bytes.len(), modified.map_err(unreadable)?);
        let offsets = llvm.cached("blocks", &[&path, &stamp], || {
            let offsets = blocks::of_file(&bytes)
                .map_err(|reason| Error::NoCoverage(format!("{path} {reason}")))?;
            Ok::<_, Error>(offsets.into_iter().flat_map(u32::to_le_bytes).collect())
        })?;
        let offsets = offsets.as_chunks().0.iter();
        let offsets: Vec<u32> = offsets.map(|&word| u32::from_le_bytes(word)).collect();
        let hide = |&offset: &u32| Some(std::mem::replace(bytes.get_mut(offset as usize)?, INT3));
        let hidden = offsets.iter().map(hide).collect();
        Ok(Coverage {
            copy: in_memory(&bytes).map_err(unreadable)?,
            code,
            offsets,
            state: Mutex::new(State {
                hidden,
                reached: Vec::new(),
            }),
        })
    }

    /// How many there are in all of LLVM.
    pub fn blocks(&self) -> usize {
        self.offsets.len()
    }

    /// How many have been reached.
    pub fn reached(&self) -> usize {
        self.state().reached.len()
    }

    /// Those that were reached after the first `count`.
    pub fn reached_since(&self, count: usize) -> Vec<u32> {
        self.state().reached.iter().skip(count).copied().collect()
    }

    /// Runs `plain`, a command of the real `llc`, on the copy.
    pub(crate) fn run(
        &self,
        plain: &Command,
        input: &[u8],
        limits: Limits,
    ) -> Result<Finished, Error> {
        let copy = format!("/proc/{}/fd/{}", std::process::id(), self.copy.as_raw_fd());
        let mut command;
        if self.code.is_library {
            // The loader does not look for a library whose name is already loaded.
            command = Command::new(plain.get_program());
            command.env("LD_PRELOAD", copy);
        } else {
            command = Command::new(copy);
            command.arg0(plain.get_program());
        }
        let variables = plain.get_envs();
        command.envs(variables.filter_map(|(name, value)| Some((name, value?))));
        command.env("LD_LIBRARY_PATH", &self.code.library_path);
        command.args(plain.get_args());
        tracer::run(&mut command, input, limits, |offset| self.reach(offset))
    }

    /// Takes the breakpoint at `offset` out, and tells whether there ever was one.
    fn reach(&self, offset: u64) -> io::Result<bool> {
        let found = self
            .offsets
            .binary_search_by_key(&offset, |&start| start.into());
        let Ok(block) = found else {
            return Ok(false);
        };
        let mut state = self.state();
        if let Some(byte) = state.hidden[block].take() {
            self.copy.write_all_at(&[byte], offset)?;
            state.reached.push(block as u32);
        }
        Ok(true)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn in_memory(bytes: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create(NAME, MemfdFlags::CLOEXEC)?);
    file.write_all(bytes)?;
    Ok(file)
}

impl Code {
    fn of(llc: &Path) -> Result<Code, Error> {
        const LOADER_TIME: Duration = Duration::from_secs(10);
        // This is how `ldd` asks. A program with no loader at all takes no notice.
        let mut command = Command::new(llc);
        command.arg("--version").env("LD_TRACE_LOADED_OBJECTS", "1");
        let listing = process::run(&mut command, b"", Limits::of_cpu(LOADER_TIME))?;
        let listing = listing.stdout_text();
        let libraries: Vec<(&str, &Path)> = listing
            .lines()
            .filter_map(|line| line.trim().rsplit_once(" (")?.0.split_once(" => "))
            .map(|(name, path)| (name, Path::new(path)))
            .collect();
        let mut of_llvm = libraries
            .iter()
            .filter(|(name, _)| name.starts_with("libLLVM"));
        let library = of_llvm.next().map(|&(_, path)| path);
        if of_llvm.next().is_some() {
            let reason = "it is split into many libraries (BUILD_SHARED_LIBS)";
            return Err(Error::NoCoverage(reason.to_owned()));
        }
        let mut folders: Vec<_> = libraries
            .iter()
            .flat_map(|(_, path)| path.parent())
            .collect();
        folders.dedup();
        Ok(Code {
            path: library.unwrap_or(llc).to_owned(),
            is_library: library.is_some(),
            library_path: std::env::join_paths(folders)
                .map_err(|error| Error::NoCoverage(error.to_string()))?,
        })
    }
}
