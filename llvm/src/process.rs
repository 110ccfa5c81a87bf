//! Runs one child under limits, and leaves nothing of it behind.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, fs::File};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self as unix, Pid, Resource, Rlimit, Signal};
use rustix::process::{WaitId, WaitIdOptions};

use crate::spending::{Task, Usage};
use crate::{Confinement, Error, interrupt};

/// How often a silent child is checked for its deadline and for an interrupt.
const TICK: Duration = Duration::from_millis(50);
/// The pause between looks at a child that has closed its output and is about to exit.
const EXIT_TICK: Duration = Duration::from_micros(200);
/// LLVM writes a dump word by word. After a read shorter than this, a pause lets the pipe fill, which
/// spares both sides a wake-up for each word.
const TRICKLE: usize = 4096;
const TRICKLE_TICK: Duration = Duration::from_millis(1);
/// Time for LLVM's signal handler to say which pass was running.
const GRACE: Duration = Duration::from_secs(2);
/// The clock limit as a multiple of the CPU limit, so that a busy machine does not look like a hang.
const CLOCK_SLACK: u32 = 5;
/// Past this, the middle of standard error is dropped: the cause is at one end or the other.
const MAX_STDERR: usize = 64 << 20;
const MAX_STDOUT: usize = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Counted in whole seconds, for each process.
    pub cpu: Duration,
    /// For the child and all that it starts.
    pub clock: Duration,
    /// Bytes of heap, for each process.
    pub memory: Option<u64>,
}

impl Limits {
    pub(crate) const DEFAULT_MEMORY: u64 = 4 << 30;

    pub fn of_cpu(cpu: Duration) -> Self {
        Limits {
            cpu,
            clock: cpu * CLOCK_SLACK,
            memory: Some(Self::DEFAULT_MEMORY),
        }
    }

    /// With no limit on memory, which a sanitizer or a linker would exceed.
    pub(crate) fn of_tool(cpu: Duration) -> Self {
        Limits {
            memory: None,
            ..Limits::of_cpu(cpu)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exit(i32),
    Signal(i32),
    TimedOut,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Ending::Exit(status) => write!(f, "exit status {status}"),
            Ending::TimedOut => f.write_str("the time limit"),
            Ending::Signal(number) => match Signal::from_named_raw(number) {
                Some(Signal::SEGV) => f.write_str("SIGSEGV"),
                Some(Signal::ABORT) => f.write_str("SIGABRT"),
                Some(Signal::BUS) => f.write_str("SIGBUS"),
                Some(Signal::FPE) => f.write_str("SIGFPE"),
                Some(Signal::ILL) => f.write_str("SIGILL"),
                Some(Signal::TRAP) => f.write_str("SIGTRAP"),
                Some(Signal::KILL) => f.write_str("SIGKILL"),
                _ => write!(f, "signal {number}"),
            },
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.ending == Ending::Exit(0)
    }

    pub fn stdout_text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.stdout)
    }

    /// The line of standard error that best says what went wrong.
    pub fn complaint(&self) -> String {
        let mut lines = self.stderr.lines().map(str::trim);
        let error = lines
            .clone()
            .find(|line| line.contains("error: ") || line.contains("ERROR: "));
        match error.or_else(|| lines.find(|line| !line.is_empty())) {
            Some(line) => line.to_owned(),
            None => format!("it ended with {}", self.ending),
        }
    }
}

/// Feeds `input` to `command` and collects what it prints. Its whole process group is gone when
/// this returns.
pub fn run(
    command: &mut Command,
    input: &[u8],
    limits: Limits,
    confinement: &Confinement,
) -> Result<Finished, Error> {
    run_in(None, command, input, limits, confinement, None)
}

/// As [`run`], in the `fork` that runs `command` if there is one. The child is killed once the end
/// of its standard error holds `last_words`.
pub(crate) fn run_in(
    fork: Option<Group>,
    command: &mut Command,
    input: &[u8],
    limits: Limits,
    confinement: &Confinement,
    last_words: Option<&str>,
) -> Result<Finished, Error> {
    start(
        command,
        fork,
        |command| confinement.spawn(command),
        |group| group.supervise(input, limits, last_words),
    )
}

/// As [`run_in`], while the calling thread, which alone may trace the child, runs `tracer`.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
pub(crate) fn run_beside(
    fork: Option<Group>,
    command: &mut Command,
    input: &[u8],
    limits: Limits,
    confinement: &Confinement,
    tracer: impl FnOnce(Pid) -> io::Result<()>,
) -> Result<Finished, Error> {
    let spawn = |command: &mut Command| confinement.spawn_on_this_thread(command);
    start(command, fork, spawn, |group| {
        let child = group.pid;
        std::thread::scope(|scope| {
            let supervisor = scope.spawn(|| group.supervise(input, limits, None));
            let traced = tracer(child);
            let finished = supervisor.join();
            traced.and(finished.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    })
}

fn start(
    command: &mut Command,
    fork: Option<Group>,
    spawn: impl FnOnce(&mut Command) -> io::Result<Child>,
    supervise: impl FnOnce(Group) -> io::Result<Finished>,
) -> Result<Finished, Error> {
    if interrupt::is_due() {
        return Err(Error::Interrupted);
    }
    let group = fork.map_or_else(|| Group::spawn(command, spawn), Ok);
    let supervised = group.and_then(supervise);
    match supervised {
        _ if interrupt::is_due() => Err(Error::Interrupted),
        Ok(finished) => Ok(finished),
        Err(cause) => Err(Error::Run {
            program: command.get_program().into(),
            cause,
        }),
    }
}

/// A child that leads a process group. The child is reaped only after the group is killed, so the
/// group's id cannot have passed to another process by then.
pub(crate) struct Group {
    pid: Pid,
    /// Our ends of its standard input, output and error.
    pipes: [Option<OwnedFd>; 3],
    is_reaped: bool,
    task: Task,
}

impl Group {
    pub(crate) fn new(pid: Pid, pipes: [Option<OwnedFd>; 3]) -> Group {
        Group {
            pid,
            pipes,
            is_reaped: false,
            task: Task::current(),
        }
    }

    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    pub(crate) fn pid(&self) -> Pid {
        self.pid
    }

    fn spawn(
        command: &mut Command,
        spawn: impl FnOnce(&mut Command) -> io::Result<Child>,
    ) -> io::Result<Group> {
        command.process_group(0).stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = spawn(command)?;
        let pid = Pid::from_child(&child);
        let pipes = [
            child.stdin.map(OwnedFd::from),
            child.stdout.map(OwnedFd::from),
            child.stderr.map(OwnedFd::from),
        ];
        Ok(Group::new(pid, pipes))
    }

    fn reap(&mut self) -> io::Result<ExitStatus> {
        self.is_reaped = true;
        loop {
            let (pid, mut status) = (self.pid.as_raw_pid(), 0);
            // SAFETY: the call writes one integer and one `rusage`.
            let wait = |usage: &mut _| unsafe { libc::wait4(pid, &mut status, 0, usage) };
            let (reaped, usage) = Usage::written_by(wait);
            if reaped < 0 {
                match io::Error::last_os_error() {
                    error if error.kind() == io::ErrorKind::Interrupted => continue,
                    error => return Err(error),
                }
            }
            // A traced child reports its stops too.
            if !libc::WIFSTOPPED(status) {
                self.task.charge(usage);
                return Ok(ExitStatus::from_raw(status));
            }
        }
    }

    fn signal(&self, signal: Signal) {
        // The only failure is that the group is already gone.
        let _ = unix::kill_process_group(self.pid, signal);
    }

    fn has_exited(&self) -> io::Result<bool> {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = unix::waitid(WaitId::Pid(self.pid), peek)?;
        // The stops of a traced child are reported whether or not they are asked for.
        Ok(status.is_some_and(|status| !status.trapped()))
    }

    /// Limits are set from outside, because a hook between fork and exec would cost a copy of our
    /// page tables. They are in place before the child gets any input. The CPU limit also ends a
    /// child that outlives us after a `kill -9`.
    fn restrict(&self, limits: Limits) {
        let seconds = limits.cpu.as_secs().max(1);
        let hard_seconds = seconds + GRACE.as_secs();
        for (resource, current, maximum) in [
            (Resource::Core, Some(0), Some(0)),
            (Resource::Cpu, Some(seconds), Some(hard_seconds)),
            (Resource::Data, limits.memory, limits.memory),
        ] {
            // This fails where the child is gone, or already has a tighter limit.
            let _ = unix::prlimit(Some(self.pid), resource, Rlimit { current, maximum });
        }
    }

    fn supervise(
        mut self,
        input: &[u8],
        limits: Limits,
        last_words: Option<&str>,
    ) -> io::Result<Finished> {
        self.restrict(limits);
        let mut pipes = Pipes::of(std::mem::take(&mut self.pipes), input)?;
        let mut deadline = Instant::now() + limits.clock;
        let mut timed_out = false;
        while !self.has_exited()? {
            if interrupt::is_due() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            if Instant::now() >= deadline {
                self.signal(if timed_out {
                    Signal::KILL
                } else {
                    Signal::XCPU
                });
                timed_out = true;
                deadline += GRACE;
            }
            pipes.wait()?;
            let before = pipes.stderr.bytes.len();
            pipes.transfer()?;
            if (1..TRICKLE).contains(&(pipes.stderr.bytes.len().saturating_sub(before))) {
                std::thread::sleep(TRICKLE_TICK);
            }
            if last_words.is_some_and(|words| pipes.stderr.ends_near(words)) {
                self.signal(Signal::KILL);
            }
        }
        self.signal(Signal::KILL);
        while pipes.transfer()? {}
        let status = self.reap()?;
        let ending = match (status.code(), status.signal()) {
            _ if timed_out => Ending::TimedOut,
            (Some(code), _) => Ending::Exit(code),
            (_, signal) if signal == Some(Signal::XCPU.as_raw()) => Ending::TimedOut,
            (_, signal) => Ending::Signal(signal.unwrap_or_default()),
        };
        Ok(Finished {
            ending,
            stdout: pipes.stdout.bytes,
            stderr: String::from_utf8_lossy(&pipes.stderr.bytes).into_owned(),
        })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.is_reaped {
            self.signal(Signal::KILL);
            let _ = self.reap();
        }
    }
}

struct Pipes<'a> {
    stdin: Option<File>,
    unwritten: &'a [u8],
    stdout: Capture,
    stderr: Capture,
}

struct Capture {
    pipe: Option<File>,
    bytes: Vec<u8>,
}

impl<'a> Pipes<'a> {
    fn of([stdin, stdout, stderr]: [Option<OwnedFd>; 3], input: &'a [u8]) -> io::Result<Self> {
        fn non_blocking(pipe: Option<OwnedFd>) -> io::Result<Option<File>> {
            let file = pipe.map(File::from);
            if let Some(file) = &file {
                rustix::fs::fcntl_setfl(file, rustix::fs::OFlags::NONBLOCK)?;
            }
            Ok(file)
        }
        let capture = |pipe| Capture {
            pipe,
            bytes: Vec::new(),
        };
        Ok(Pipes {
            stdin: non_blocking(stdin)?,
            unwritten: input,
            stdout: capture(non_blocking(stdout)?),
            stderr: capture(non_blocking(stderr)?),
        })
    }

    fn wait(&self) -> io::Result<()> {
        let mut open: Vec<PollFd<'_>> = [
            (&self.stdin, PollFlags::OUT),
            (&self.stdout.pipe, PollFlags::IN),
            (&self.stderr.pipe, PollFlags::IN),
        ]
        .into_iter()
        .filter_map(|(pipe, ready)| Some(PollFd::from_borrowed_fd(pipe.as_ref()?.as_fd(), ready)))
        .collect();
        let pause = if open.is_empty() { EXIT_TICK } else { TICK };
        let pause = Timespec::try_from(pause).map_err(io::Error::other)?;
        match poll(&mut open, Some(&pause)) {
            Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }

    /// Moves what can be moved without waiting, and tells whether any output came.
    fn transfer(&mut self) -> io::Result<bool> {
        if let Some(stdin) = &mut self.stdin {
            match stdin.write(self.unwritten) {
                Ok(count) => self.unwritten = &self.unwritten[count..],
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                // A child may exit without reading its input.
                Err(_) => self.unwritten = &[],
            }
            if self.unwritten.is_empty() {
                self.stdin = None;
            }
        }
        let came = self.stdout.read()? | self.stderr.read()?;
        if self.stdout.bytes.len() > MAX_STDOUT {
            return Err(io::Error::other("it printed more than 1 GiB"));
        }
        if self.stderr.bytes.len() > MAX_STDERR {
            self.stderr.bytes.drain(MAX_STDERR / 4..MAX_STDERR / 4 * 3);
        }
        Ok(came)
    }
}

impl Capture {
    fn ends_near(&self, words: &str) -> bool {
        const NEAR: usize = 512;
        let end = &self.bytes[self.bytes.len().saturating_sub(NEAR)..];
        String::from_utf8_lossy(end).contains(words)
    }

    fn read(&mut self) -> io::Result<bool> {
        /// A child that never stops printing must not keep us from its deadline.
        const CHUNK: u64 = 1 << 20;
        let Some(pipe) = &mut self.pipe else {
            return Ok(false);
        };
        let before = self.bytes.len();
        match pipe.take(CHUNK).read_to_end(&mut self.bytes) {
            Ok(count) if (count as u64) < CHUNK => self.pipe = None,
            Ok(_) => {}
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        Ok(self.bytes.len() > before)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, input: &[u8], limits: Limits) -> Finished {
        run(
            Command::new("sh").args(["-c", script]),
            input,
            limits,
            &Confinement::default(),
        )
        .unwrap()
    }

    fn second() -> Limits {
        Limits::of_cpu(Duration::from_secs(1))
    }

    #[test]
    fn input_larger_than_a_pipe_comes_back() {
        let input = vec![b'x'; 3 << 20];
        let finished = shell("cat; echo done >&2; exit 3", &input, second());
        assert_eq!(finished.stdout, input);
        assert_eq!(finished.stderr, "done\n");
        assert_eq!(finished.ending, Ending::Exit(3));
    }

    #[test]
    fn a_child_is_killed_at_its_last_words() {
        let mut command = Command::new("sh");
        command.args(["-c", "echo farewell >&2; sleep 600"]);
        let finished = run_in(
            None,
            &mut command,
            b"",
            second(),
            &Confinement::default(),
            Some("farewell"),
        )
        .unwrap();
        assert_eq!(finished.ending.to_string(), "SIGKILL");
    }

    #[test]
    fn a_busy_loop_meets_the_cpu_limit() {
        let finished = shell("while :; do :; done", b"", second());
        assert_eq!(finished.ending, Ending::TimedOut);
    }

    #[test]
    fn a_sleeper_meets_the_clock_limit() {
        let clock = Duration::from_millis(100);
        let finished = shell("sleep 600", b"", Limits { clock, ..second() });
        assert_eq!(finished.ending, Ending::TimedOut);
    }

    #[test]
    fn the_memory_limit_is_set_before_the_input_arrives() {
        let memory = Some(64 << 20);
        let finished = shell("read x; ulimit -d", b"\n", Limits { memory, ..second() });
        assert_eq!(finished.stdout_text(), "65536\n");
    }

    #[test]
    fn a_grandchild_does_not_outlive_the_run() {
        let finished = shell("sleep 600 & echo $!", b"", second());
        let stat = format!("/proc/{}/stat", finished.stdout_text().trim());
        let ended = || std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z"));
        assert!((0..200).any(|_| {
            std::thread::sleep(TICK);
            ended()
        }));
    }
}
