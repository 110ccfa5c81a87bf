//! The system calls that a confined child may make, as filters of seccomp.

use std::collections::BTreeMap;
use std::io;
use std::sync::LazyLock;

use libc::*;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Calls {
    /// For LLVM's tools, to which a case is input.
    #[default]
    AllButSockets,
    /// A case may make any call, and QEMU passes its calls on. So only these are allowed.
    Code,
    CodeAndProcesses,
}

/// A ring can open a socket too.
const SOCKETS: &[c_long] = &[SYS_socket, SYS_io_uring_setup];

/// What the loader and QEMU need. Landlock decides which files they reach, and which processes a signal.
#[rustfmt::skip]
const CODE: &[c_long] = &[
    SYS_execve, SYS_exit, SYS_exit_group, SYS_restart_syscall,
    SYS_brk, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_munmap, SYS_madvise, SYS_membarrier,
    SYS_openat, SYS_close, SYS_read, SYS_readv, SYS_pread64, SYS_write, SYS_writev, SYS_lseek,
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_faccessat, SYS_faccessat2, SYS_readlinkat, SYS_getcwd,
    SYS_getdents64, SYS_fcntl, SYS_dup, SYS_dup3, SYS_pipe2, SYS_eventfd2, SYS_signalfd4, SYS_ppoll,
    SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait,
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigsuspend, SYS_sigaltstack,
    SYS_tgkill, SYS_kill, SYS_setitimer, SYS_timer_create, SYS_timer_settime, SYS_timer_delete,
    SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_sched_yield,
    SYS_sched_getaffinity, SYS_clock_gettime, SYS_clock_getres, SYS_clock_nanosleep, SYS_nanosleep,
    SYS_gettimeofday, SYS_getrandom, SYS_uname, SYS_sysinfo, SYS_prctl, SYS_getpid, SYS_getppid,
    SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
    // A command that is run again is confined again.
    SYS_landlock_restrict_self, SYS_seccomp,
];

/// What a shell and a linker need besides.
#[rustfmt::skip]
const PROCESSES: &[c_long] = &[
    SYS_clone, SYS_wait4, SYS_setpgid, SYS_getpgid, SYS_chdir, SYS_umask, SYS_ftruncate,
    SYS_fallocate, SYS_unlinkat, SYS_renameat2,
];

/// The older forms of both lists, which only x86-64 has.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const OLDER_FORMS: [&[c_long]; 2] = [
    &[SYS_arch_prctl, SYS_open, SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_dup2, SYS_poll, SYS_alarm],
    &[SYS_vfork, SYS_pipe, SYS_getpgrp, SYS_unlink, SYS_rename, SYS_renameat],
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_FORMS: [&[c_long]; 2] = [&[], &[]];

impl Calls {
    /// Confines the calling thread. After the first call it allocates nothing, unless it fails.
    pub(super) fn restrict(self) -> io::Result<()> {
        static FILTERS: LazyLock<[Result<BpfProgram, BackendError>; 3]> = LazyLock::new(|| {
            [Calls::AllButSockets, Calls::Code, Calls::CodeAndProcesses].map(Calls::filter)
        });
        let filter = FILTERS[self as usize].as_ref().map_err(io::Error::other)?;
        seccompiler::apply_filter(filter).map_err(|_| io::Error::last_os_error())
    }

    fn filter(self) -> Result<BpfProgram, BackendError> {
        let always = |lists: &[&[c_long]]| {
            BTreeMap::from_iter(lists.concat().into_iter().map(|call| (call, Vec::new())))
        };
        let only_if = |argument, operation, value| {
            let condition =
                SeccompCondition::new(argument, SeccompCmpArgLen::Qword, operation, value)?;
            Ok::<_, BackendError>(vec![SeccompRule::new(vec![condition])?])
        };
        let architecture = std::env::consts::ARCH.try_into()?;
        if self == Calls::AllButSockets {
            let refused = SeccompAction::Errno(EACCES as u32);
            return SeccompFilter::new(
                always(&[SOCKETS]),
                SeccompAction::Allow,
                refused,
                architecture,
            )?
            .try_into();
        }
        let mut allowed = always(&[CODE, OLDER_FORMS[0]]);
        let thread = CLONE_THREAD as u64;
        allowed.insert(
            SYS_clone,
            only_if(0, SeccompCmpOp::MaskedEq(thread), thread)?,
        );
        // Its limits may be read, but not raised.
        allowed.insert(SYS_prlimit64, only_if(2, SeccompCmpOp::Eq, 0)?);
        if self == Calls::CodeAndProcesses {
            allowed.extend(always(&[PROCESSES, OLDER_FORMS[1]]));
        }
        // On this error the C library falls back to an older call, as from `clone3` to `clone`.
        let refused = SeccompAction::Errno(ENOSYS as u32);
        SeccompFilter::new(allowed, refused, SeccompAction::Allow, architecture)?.try_into()
    }
}
