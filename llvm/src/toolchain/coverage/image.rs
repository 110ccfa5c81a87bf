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
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, MutexGuard};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::{FdFlags, fcntl_setfd};

use super::tracer::{self, Trap};
use super::watch;
use crate::binary::Binary;
use crate::process::{Finished, Group, Limits};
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
    /// What the breakpoint of each block hides, if it has had one.
    hidden: Vec<Option<u8>>,
    /// Whether a breakpoint outlasts the run that meets it.
    are_lasting: AtomicBool,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    is_reached: Vec<bool>,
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
    /// With a breakpoint on the blocks with these numbers, or else on all.
    pub(super) fn of(llvm: &Llvm, blocks: Option<&[u32]>) -> Result<Coverage, Error> {
        let code = Code::of(llvm)?;
        let offsets = llvm.cached_numbers("block-offsets", &[], || {
            Binary::read(&code.path, |binary| Ok(binary.block_offsets()))
        })?;
        let length = Binary::read(&code.path, |binary| Ok(binary.loaded_length()))?;
        let mut is_wanted = vec![blocks.is_none(); offsets.len()];
        for &block in blocks.unwrap_or_default() {
            is_wanted[block as usize] = true;
        }
        let (copy, hidden) = File::open(&code.path)
            .and_then(|file| with_breakpoints(&file, length, &offsets, &is_wanted))
            .map_err(|cause| {
                Error::NoCoverage(format!("cannot copy {}: {cause}", code.path.display()))
            })?;
        // A breakpoint at a stale offset would corrupt the code.
        llvm.ensure_unchanged()?;
        Ok(Coverage {
            copy,
            code,
            hidden,
            are_lasting: AtomicBool::new(false),
            state: Mutex::new(State {
                is_reached: vec![false; offsets.len()],
                reached: Vec::new(),
            }),
            offsets,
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

    /// See [`super::Watch`].
    pub(super) fn keep_breakpoints(&self) {
        self.are_lasting.store(true, Ordering::Relaxed);
    }

    /// Takes the breakpoint of `block` out of the copy.
    pub(super) fn lift(&self, block: u32) -> io::Result<()> {
        let (byte, offset) = (self.hidden[block as usize], self.offsets[block as usize]);
        self.copy.write_all_at(byte.as_slice(), offset.into())
    }

    fn reach(&self, offset: u64) -> io::Result<Trap> {
        let found = self
            .offsets
            .binary_search_by_key(&offset, |&start| start.into());
        let Some((block, byte)) = found.ok().and_then(|at| Some((at, self.hidden[at]?))) else {
            return Ok(Trap::Foreign);
        };
        if self.are_lasting.load(Ordering::Relaxed) {
            watch::report(block as u32);
            return Ok(Trap::Hiding(byte));
        }
        let mut state = self.state();
        if !std::mem::replace(&mut state.is_reached[block], true) {
            self.lift(block as u32)?;
            state.reached.push(block as u32);
        }
        Ok(Trap::Lifted)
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
    is_wanted: &[bool],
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
            let byte = &mut piece[(offset - start) as usize];
            hidden.push(is_wanted[hidden.len()].then(|| std::mem::replace(byte, INT3)));
        }
        copy.write_all(piece)?;
    }
    Ok((copy, hidden))
}

impl Code {
    fn of(llvm: &Llvm) -> Result<Code, Error> {
        let (path, linkage) = (llvm.code_file()?, &llvm.linkage);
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
