//! The copy of LLVM's code that has the breakpoints.
//!
//! It is a file in memory that one process owns, so workers cannot disturb each other and even a
//! `kill -9` leaves nothing behind. A tracee maps it, and sees at once a byte that is put back.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use parking_lot::{Mutex, MutexGuard};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::{FdFlags, fcntl_setfd};

use super::{blocks, tracer};
use crate::process::{Finished, Group, Limits};
use crate::toolchain::linkage::Linkage;
use crate::{Confinement, Error, Llvm};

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
        let code = Code::of(&llvm.linkage)?;
        let path = code.path.to_string_lossy().into_owned();
        let unreadable = |cause| Error::NoCoverage(format!("cannot copy {path}: {cause}"));
        let unfit = |reason| Error::NoCoverage(format!("{path} {reason}"));
        let file = File::open(&code.path).map_err(unreadable)?;
        let offsets = llvm.cached("blocks", &[], || {
            let offsets = blocks::of_file(&file).map_err(unfit)?;
            Ok::<_, Error>(offsets.into_iter().flat_map(u32::to_le_bytes).collect())
        })?;
        let offsets = offsets.as_chunks().0.iter();
        let offsets: Vec<u32> = offsets.map(|&word| u32::from_le_bytes(word)).collect();
        let length = blocks::loaded_length(&file).map_err(unfit)?;
        let (copy, hidden) = with_breakpoints(&file, length, &offsets).map_err(unreadable)?;
        // A breakpoint at a stale offset would corrupt the code.
        llvm.ensure_unchanged()?;
        Ok(Coverage {
            copy,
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

    /// Runs `plain`, a command of the real `llc`, on the copy: in `fork`, if there is one.
    pub(crate) fn run(
        &self,
        fork: Option<Group>,
        plain: &Command,
        input: &[u8],
        limits: Limits,
        confinement: &Confinement,
    ) -> Result<Finished, Error> {
        let reach = |offset| self.reach(offset);
        tracer::run(
            fork,
            &mut self.on_copy(plain),
            input,
            limits,
            confinement,
            reach,
        )
    }

    pub(crate) fn on_copy(&self, plain: &Command) -> Command {
        // A confined child cannot reach our descriptors, so it inherits this one.
        let descriptor = self.copy.as_raw_fd();
        let copy = format!("/proc/self/fd/{descriptor}");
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
        if let Some(folder) = plain.get_current_dir() {
            command.current_dir(folder);
        }
        // SAFETY: the hook makes one system call, on a descriptor that is open as long as `self` lives.
        unsafe {
            command.pre_exec(move || {
                Ok(fcntl_setfd(
                    BorrowedFd::borrow_raw(descriptor),
                    FdFlags::empty(),
                )?)
            })
        };
        command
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
        self.state.lock()
    }
}

/// The copy, and the byte that each breakpoint hides. It is made piece by piece, since libFuzzer
/// counts the heap against its limit, and a debug build would not fit.
fn with_breakpoints(
    file: &File,
    length: u64,
    offsets: &[u32],
) -> io::Result<(File, Vec<Option<u8>>)> {
    const PIECE: usize = 1 << 20;
    let mut copy = File::from(memfd_create(NAME, MemfdFlags::CLOEXEC)?);
    let mut hidden = Vec::with_capacity(offsets.len());
    let mut offsets = offsets.iter().map(|&offset| u64::from(offset)).peekable();
    let mut buffer = vec![0; PIECE];
    for start in (0..length).step_by(PIECE) {
        let end = length.min(start + PIECE as u64);
        let piece = &mut buffer[..(end - start) as usize];
        file.read_exact_at(piece, start)?;
        while let Some(offset) = offsets.next_if(|&offset| offset < end) {
            hidden.push(Some(std::mem::replace(
                &mut piece[(offset - start) as usize],
                INT3,
            )));
        }
        copy.write_all(piece)?;
    }
    Ok((copy, hidden))
}

impl Code {
    fn of(linkage: &Linkage) -> Result<Code, Error> {
        let [path] = linkage.code()[..] else {
            let reason = "it is split into many libraries (BUILD_SHARED_LIBS)";
            return Err(Error::NoCoverage(reason.to_owned()));
        };
        let mut folders = Vec::from_iter(linkage.libraries.iter().flat_map(|path| path.parent()));
        folders.dedup();
        Ok(Code {
            path: path.to_owned(),
            is_library: path != linkage.program,
            library_path: std::env::join_paths(folders)
                .map_err(|error| Error::NoCoverage(error.to_string()))?,
        })
    }
}
