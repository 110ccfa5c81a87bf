//! Forks an `llc` that has already started, which halves the cost of a short run.
//!
//! The server is the unmodified `llc`, with `fork_server.cpp` preloaded. Its forks share one layout
//! of addresses, so what must hold in any `llc` is confirmed in a plain one.

use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType};
use rustix::process::Pid;

use super::cache::DependsOn;
use super::describer;
use super::discover::QUERY_TIME;
use crate::process::{self, Group, Limits};
use crate::{Confinement, Error, Llvm};

const SOURCE: &str = include_str!("fork_server.cpp");
/// Any value has each `llc` started plainly.
const OFF: &str = "MIRFUZZ_NO_FORK_SERVER";
const PRELOAD: &str = "LD_PRELOAD";
/// Tells the server that it may move its code to huge pages.
const HUGE_PAGES: &str = "MIRFUZZ_HUGE_PAGES";
const HUGE_PAGE_POLICY: &str = "/sys/kernel/mm/transparent_hugepage/enabled";
/// Each has a copy of LLVM's code, and serves a fork in a third of a millisecond.
const MOST_SERVERS: usize = 4;

#[derive(Debug, Default)]
pub(crate) struct Servers {
    /// None where it cannot be built, or cannot work.
    library: OnceLock<Option<PathBuf>>,
    /// A server forks for one thread at a time, and is started when the others are busy.
    slots: [Mutex<Option<Server>>; MOST_SERVERS],
    has_failed: AtomicBool,
}

#[derive(Debug)]
struct Server {
    process: Child,
    socket: OwnedFd,
}

impl Llvm {
    /// A fork that runs `command` once its input comes, unless this `llc` cannot be forked. Its
    /// environment is that of [`Llvm::plain_command`].
    pub(crate) fn fork(&self, command: &Command) -> Option<Group> {
        let servers = &self.servers;
        let library = servers.library.get_or_init(|| self.fork_library());
        let library = library.as_ref()?;
        if servers.has_failed.load(Ordering::Relaxed) {
            return None;
        }
        let free = servers.slots.iter().find_map(Mutex::try_lock);
        let mut slot = free.unwrap_or_else(|| servers.slots[0].lock());
        let server = slot.take().map_or_else(|| Server::start(self, library), Ok);
        let forked = server.and_then(|server| slot.insert(server).fork(command));
        forked
            .inspect_err(|_| servers.has_failed.store(true, Ordering::Relaxed))
            .ok()
    }

    /// Whether [`Llvm::run_forked`] saves anything.
    pub fn can_fork(&self) -> bool {
        self.fork(self.plain_command().arg("--version")).is_some()
    }

    fn fork_library(&self) -> Option<PathBuf> {
        // A script would be forked in place of its `llc`, and a sanitizer must be loaded first.
        let is_possible = !self.is_wrapper()
            && !self.has_shadow_memory()
            && !self.linkage.libraries.is_empty()
            && [OFF, PRELOAD].map(std::env::var_os) == [None, None];
        let build = |library: &Path| {
            let mut command = describer::users_compiler()?.unwrap_or_else(|| Command::new("c++"));
            command.args(["-O1", "-shared", "-fPIC", "-Wl,--as-needed"]);
            command.args(["-x", "c++", "-", "-ldl", "-o"]).arg(library);
            let limits = Limits::of_tool(QUERY_TIME);
            let finished = process::run(
                &mut command,
                SOURCE.as_bytes(),
                limits,
                &Confinement::none(),
            )?;
            match finished.succeeded() {
                true => Ok(()),
                false => Err(Error::BuildDescriber(finished.complaint())),
            }
        };
        let entry = is_possible.then(|| self.entry(DependsOn::Tables, "fork", &[SOURCE], build))?;
        Some(entry.ok()?.0)
    }
}

impl Server {
    fn start(llvm: &Llvm, library: &Path) -> io::Result<Server> {
        let (socket, theirs) = net::socketpair(
            AddressFamily::UNIX,
            SocketType::SEQPACKET,
            SocketFlags::CLOEXEC,
            None,
        )?;
        let mut command = match llvm.coverage() {
            // `with_coverage` has taken the breakpoints out of all that runs before `main`.
            Some(coverage) => coverage.on_copy(&llvm.plain_command()),
            None => llvm.plain_command(),
        };
        let preloaded = command.get_envs().filter(|&(name, _)| name == PRELOAD);
        let preloaded = preloaded.filter_map(|(_, value)| value);
        let libraries = std::env::join_paths(preloaded.chain([library.as_os_str()]));
        command.env(PRELOAD, libraries.map_err(io::Error::other)?);
        // Breakpoints come out of the file, which a copy would not see. In small pages, a copy only
        // makes each fork dearer.
        let policy = std::fs::read_to_string(HUGE_PAGE_POLICY);
        if llvm.coverage().is_none() && policy.is_ok_and(|policy| !policy.contains("[never]")) {
            command.env(HUGE_PAGES, "1");
        }
        // An `llc` that does not load the library then exits, and so closes the socket.
        command.arg("--version");
        command.stdin(theirs).process_group(0);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let process = llvm
            .confinement_of_llc()
            .reading(library)
            .spawn(&mut command)?;
        Ok(Server { process, socket })
    }

    fn fork(&self, command: &Command) -> io::Result<Group> {
        let words = [command.get_program()]
            .into_iter()
            .chain(command.get_args());
        let request = Vec::from_iter(words.flat_map(|word| [word.as_bytes(), b"\0"])).concat();
        let (their_input, input) = io::pipe()?;
        let ((output, their_output), (errors, their_errors)) = (io::pipe()?, io::pipe()?);
        let files = [
            their_input.as_fd(),
            their_output.as_fd(),
            their_errors.as_fd(),
        ];
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
        let mut control = net::SendAncillaryBuffer::new(&mut space);
        control.push(net::SendAncillaryMessage::ScmRights(&files));
        let text = [IoSlice::new(&request)];
        net::sendmsg(&self.socket, &text, &mut control, SendFlags::NOSIGNAL)?;
        let mut answer = [0; size_of::<i32>()];
        rustix::io::retry_on_intr(|| net::recv(&self.socket, &mut answer, RecvFlags::empty()))?;
        let pid = Pid::from_raw(i32::from_ne_bytes(answer).max(0));
        let pid = pid.ok_or(io::ErrorKind::UnexpectedEof)?;
        // The fork does the same, but may not have run yet when its group is signalled.
        let _ = rustix::process::setpgid(Some(pid), Some(pid));
        let pipes = [input.into(), output.into(), errors.into()];
        Ok(Group::new(pid, pipes.map(Some)))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
