//! Runs a child under ptrace, and steps it back over each breakpoint that it meets.

use std::ops::Range;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{fs, io, mem};

use rustix::io::Errno;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::image::NAME;
use crate::process::{self, Finished, Group, Limits};
use crate::{Confinement, Error};

const OPTIONS: usize = libc::PTRACE_O_EXITKILL as usize;

/// What an `int3` in the copy was.
pub(super) enum Trap {
    /// The program's own.
    Foreign,
    /// A breakpoint that is now gone.
    Lifted,
    /// A breakpoint that stays in the copy, in place of this byte.
    Hiding(u8),
}

/// As [`process::run_in`]. `reach` is given the offset in the copy of each `int3` that traps.
pub(super) fn run(
    fork: Option<Group>,
    command: &mut Command,
    input: &[u8],
    limits: Limits,
    confinement: &Confinement,
    reach: impl Fn(u64) -> io::Result<Trap>,
) -> Result<Finished, Error> {
    // SAFETY: the request takes the options as a number, and no pointer.
    let seize = |pid: Pid| unsafe { ptrace(libc::PTRACE_SEIZE, pid.as_raw_pid(), OPTIONS) };
    let fork = fork.filter(|fork| seize(fork.pid()).is_ok());
    let is_fork = fork.is_some();
    let follow = |child| match is_fork || attach(child)? {
        true => trace(child, reach),
        false => Ok(()),
    };
    // SAFETY: the hook makes one system call, which takes no pointer, and allocates nothing.
    unsafe { command.pre_exec(|| ptrace(libc::PTRACE_TRACEME, 0, 0)) };
    process::run_beside(
        fork,
        command,
        input,
        limits,
        confinement,
        |child| match follow(child) {
            // It was killed, as at its time limit.
            Err(error) if matches!(error.raw_os_error(), Some(libc::ESRCH | libc::ECHILD)) => {
                Ok(())
            }
            result => result,
        },
    )
}

/// Takes a child that has asked to be traced past the stop of its `exec`. False if it has ended.
fn attach(child: Pid) -> io::Result<bool> {
    if next_signal(child)?.is_none() {
        return Ok(false);
    }
    // SAFETY: these requests take a number, and no pointer.
    unsafe {
        ptrace(libc::PTRACE_SETOPTIONS, child.as_raw_pid(), OPTIONS)?;
        ptrace(libc::PTRACE_CONT, child.as_raw_pid(), 0)?;
    }
    Ok(true)
}

fn trace(child: Pid, reach: impl Fn(u64) -> io::Result<Trap>) -> io::Result<()> {
    let pid = child.as_raw_pid();
    let mut mapping = None;
    while let Some(mut signal) = next_signal(child)? {
        if signal == libc::SIGTRAP {
            if mapping.is_none() {
                mapping = Mapping::of(pid);
            }
            let mut registers = registers(pid)?;
            registers.rip -= 1;
            let offset = mapping.as_ref().and_then(|code| code.offset(registers.rip));
            let trap = offset.map_or(Ok(Trap::Foreign), &reach)?;
            if let Trap::Hiding(byte) = trap {
                write_byte(pid, registers.rip, byte)?;
            }
            if !matches!(trap, Trap::Foreign) {
                // SAFETY: the request reads one `user_regs_struct`.
                unsafe { ptrace(libc::PTRACE_SETREGS, pid, &raw const registers as usize)? };
                signal = 0;
            }
        }
        // SAFETY: the request takes the signal to deliver, and no pointer.
        unsafe { ptrace(libc::PTRACE_CONT, pid, signal as usize)? };
    }
    Ok(())
}

/// None once the child has ended. It is left for its supervisor to reap.
fn next_signal(child: Pid) -> io::Result<Option<i32>> {
    let options = WaitIdOptions::EXITED | WaitIdOptions::STOPPED | WaitIdOptions::NOWAIT;
    loop {
        match waitid(WaitId::Pid(child), options) {
            Err(Errno::INTR) => {}
            status => return Ok(status?.and_then(|status| status.trapping_signal())),
        }
    }
}

fn registers(pid: i32) -> io::Result<libc::user_regs_struct> {
    // SAFETY: the struct is all integers, and the request writes one of them.
    unsafe {
        let mut registers: libc::user_regs_struct = mem::zeroed();
        ptrace(libc::PTRACE_GETREGS, pid, &raw mut registers as usize)?;
        Ok(registers)
    }
}

/// Into the tracee's own copy of that page.
fn write_byte(pid: i32, address: u64, byte: u8) -> io::Result<()> {
    let (mut word, aligned) = ([0; 8], address as usize & !7);
    // SAFETY: the first request writes one word, and the second takes one as a number.
    unsafe {
        ptrace_at(libc::PTRACE_PEEKTEXT, pid, aligned, &raw mut word as usize)?;
        word[address as usize - aligned] = byte;
        ptrace_at(
            libc::PTRACE_POKETEXT,
            pid,
            aligned,
            usize::from_ne_bytes(word),
        )
    }
}

/// # Safety
/// Where `request` takes `data` as a pointer, it must be valid for that use.
unsafe fn ptrace(request: impl Into<i64>, pid: i32, data: usize) -> io::Result<()> {
    // SAFETY: the caller vouches for `data`.
    unsafe { ptrace_at(request, pid, 0, data) }
}

/// # Safety
/// As for [`ptrace`]. `address` is one of the tracee.
unsafe fn ptrace_at(
    request: impl Into<i64>,
    pid: i32,
    address: usize,
    data: usize,
) -> io::Result<()> {
    // SAFETY: the caller vouches for `data`.
    match unsafe {
        libc::syscall(
            libc::SYS_ptrace,
            request.into(),
            i64::from(pid),
            address,
            data,
        )
    } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Where a tracee has the copy's code.
struct Mapping {
    addresses: Range<u64>,
    first_offset: u64,
}

impl Mapping {
    fn of(pid: i32) -> Option<Mapping> {
        let maps = fs::read_to_string(format!("/proc/{pid}/maps")).ok()?;
        let is_code = |line: &&str| line.contains(NAME) && line.contains(" r-xp ");
        let mut fields = maps.lines().find(is_code)?.split(' ');
        let number = |text| u64::from_str_radix(text, 16).ok();
        let (start, end) = fields.next()?.split_once('-')?;
        Some(Mapping {
            addresses: number(start)?..number(end)?,
            first_offset: number(fields.nth(1)?)?,
        })
    }

    fn offset(&self, address: u64) -> Option<u64> {
        let is_inside = self.addresses.contains(&address);
        is_inside.then(|| address - self.addresses.start + self.first_offset)
    }
}
