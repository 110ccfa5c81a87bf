//! Where the CPU time of this process and its children has gone.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// What a child is started for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Compiling new cases, and running their code.
    Cases,
    /// Asking LLVM what it has.
    Learning,
    /// Running a failure again, blaming it and explaining it.
    Confirming,
    Reducing,
}

thread_local! { static TASK: Cell<Task> = const { Cell::new(Task::Cases) }; }

static MICROSECONDS: [AtomicU64; Task::ALL.len()] = [const { AtomicU64::new(0) }; Task::ALL.len()];

impl Task {
    pub const ALL: [Task; 4] = [
        Task::Cases,
        Task::Learning,
        Task::Confirming,
        Task::Reducing,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Task::Cases => "cases",
            Task::Learning => "learning",
            Task::Confirming => "confirming",
            Task::Reducing => "reducing",
        }
    }

    /// Does `work`, and is charged with the children that this thread starts for it.
    pub fn of<T>(self, work: impl FnOnce() -> T) -> T {
        let outer = TASK.replace(self);
        let done = work();
        TASK.set(outer);
        done
    }

    /// By the children that have ended.
    pub fn spent(self) -> Duration {
        Duration::from_micros(MICROSECONDS[self as usize].load(Ordering::Relaxed))
    }

    pub(crate) fn current() -> Task {
        TASK.get()
    }

    pub(crate) fn charge(self, usage: Usage) {
        MICROSECONDS[self as usize].fetch_add(usage.total().as_micros() as u64, Ordering::Relaxed);
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub user: Duration,
    pub kernel: Duration,
}

impl Usage {
    /// Of this process alone.
    pub fn own() -> Usage {
        Usage::of(libc::RUSAGE_SELF)
    }

    /// Of all that have ended.
    pub fn of_children() -> Usage {
        Usage::of(libc::RUSAGE_CHILDREN)
    }

    pub fn total(self) -> Duration {
        self.user + self.kernel
    }

    fn of(who: libc::c_int) -> Usage {
        // SAFETY: the call writes one `rusage`.
        Usage::written_by(|usage| unsafe { libc::getrusage(who, usage) }).1
    }

    /// What a system call returns, and the usage that it writes.
    pub(crate) fn written_by<T>(call: impl FnOnce(&mut libc::rusage) -> T) -> (T, Usage) {
        // SAFETY: the struct is all integers.
        let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
        let result = call(&mut usage);
        let [user, kernel] = [usage.ru_utime, usage.ru_stime]
            .map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000));
        (result, Usage { user, kernel })
    }
}

/// Of this process and of all its children that have ended.
pub fn cpu_time() -> Duration {
    Usage::own().total() + Usage::of_children().total()
}
