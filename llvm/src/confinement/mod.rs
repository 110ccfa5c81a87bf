//! A file is data: the kernel keeps a child that reads a case, or runs its code, to its own files.
//!
//! No list of options can do that, since a case may name a file itself, as inline assembly does with
//! `.include`. Landlock limits the files and the signals, and seccomp the system calls. Both pass on
//! to all that the child starts.

mod calls;
mod files;

#[cfg(test)]
mod tests;

use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::LazyLock;

use crate::search_path::on_path;
use calls::Calls;

/// The variables that a child keeps if a case could read them, by how their names start.
const HARMLESS_VARIABLES: &[&str] = &["PATH", "LD_", "LLVM_", "ASAN_", "UBSAN_", "LANG", "LC_"];

/// What a child may use beyond the system's programs and libraries. It has no network.
#[derive(Clone, Debug, Default)]
pub struct Confinement {
    readable: Vec<PathBuf>,
    pub(crate) writable: Vec<PathBuf>,
    /// Folders in which files may be written, but not read.
    pub(crate) outlets: Vec<PathBuf>,
    calls: Calls,
    is_waived: bool,
}

/// Why this kernel cannot confine a child.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unconfinable {
    #[error(
        "this kernel has no Landlock (it needs Linux 5.13 or later, with `landlock` in `lsm=`)"
    )]
    NoLandlock,
    #[error("this kernel refuses a seccomp filter: {0}")]
    NoSeccomp(String),
}

impl Confinement {
    /// For the user's own programs, and for those that never see a case.
    pub fn none() -> Confinement {
        Confinement {
            is_waived: true,
            ..Confinement::default()
        }
    }

    /// Where this fails, children run unconfined. So it must hold before a stranger's file is run.
    pub fn require() -> Result<(), Unconfinable> {
        static SUPPORT: LazyLock<Result<(), Unconfinable>> = LazyLock::new(|| {
            on_own_thread(|| {
                files::require()?;
                Calls::default()
                    .restrict()
                    .map_err(|cause| Unconfinable::NoSeccomp(cause.to_string()))
            })
        });
        SUPPORT.clone()
    }

    /// With a file, or all under a folder.
    #[must_use]
    pub fn reading(mut self, path: impl Into<PathBuf>) -> Confinement {
        self.readable.push(path.into());
        self
    }

    #[must_use]
    pub fn writing(mut self, path: impl Into<PathBuf>) -> Confinement {
        self.writable.push(path.into());
        self
    }

    /// With a program that the child starts, and the libraries that are installed with that. A script
    /// is the user's own wrapper, which may need anything, so it waives the confinement.
    #[must_use]
    pub fn starting(mut self, program: impl AsRef<Path>) -> Confinement {
        let program = program.as_ref();
        let found = on_path(program).unwrap_or_else(|| program.to_owned());
        // One that is only in memory has no path, and needs no rule.
        let Ok(program) = found.canonicalize() else {
            return self;
        };
        self.is_waived |= is_script(&program);
        let prefix = program.ancestors().nth(2).unwrap_or(Path::new("/"));
        self.readable
            .extend(["lib", "lib64"].map(|folder| prefix.join(folder)));
        self.reading(program)
    }

    /// For a child that runs the code of a case, itself or as an emulator. It can start no process,
    /// and nothing waives this.
    #[must_use]
    pub fn running_code(self) -> Confinement {
        Confinement {
            calls: Calls::Code,
            ..self
        }
    }

    /// As [`Confinement::running_code`], for a shell that must first start the linker.
    #[must_use]
    pub fn starting_code(self) -> Confinement {
        Confinement {
            calls: Calls::CodeAndProcesses,
            ..self
        }
    }

    /// Starts `command` from a thread that is confined in its place, since a hook between fork and
    /// exec costs a copy of our page tables.
    pub(crate) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        if self.calls == Calls::Code {
            return self.spawn_on_this_thread(command);
        }
        match self.restriction(command)? {
            Some(mut restrict) => on_own_thread(|| restrict().and_then(|()| command.spawn())),
            None => command.spawn(),
        }
    }

    /// As a tracer must, and as it must be done where the child may start no process itself.
    pub(crate) fn spawn_on_this_thread(&self, command: &mut Command) -> io::Result<Child> {
        if let Some(restrict) = self.restriction(command)? {
            // SAFETY: the rules and the filters are made already, so the hook only makes system calls.
            unsafe { command.pre_exec(restrict) };
        }
        command.spawn()
    }

    /// What confines the thread that calls it, unless `command` is not to be confined.
    fn restriction(
        &self,
        command: &mut Command,
    ) -> io::Result<Option<impl FnMut() -> io::Result<()> + Send + Sync + use<>>> {
        let own = self.clone().starting(command.get_program());
        let runs_code = own.calls != Calls::AllButSockets;
        if own.is_waived && !runs_code || Confinement::require().is_err() {
            return Ok(None);
        }
        if runs_code || own.readable.iter().any(|path| path == "/proc") {
            hide_variables(command);
        }
        let (mut rules, calls) = (
            Some(files::rules(&own).map_err(io::Error::other)?),
            own.calls,
        );
        Ok(Some(move || {
            rules.take().map_or(Ok(()), files::restrict)?;
            calls.restrict()
        }))
    }
}

fn on_own_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let result = std::thread::scope(|scope| scope.spawn(work).join());
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn is_script(program: &Path) -> bool {
    let mut start = [0; 2];
    File::open(program)
        .and_then(|mut file| file.read_exact(&mut start))
        .is_ok()
        && start == *b"#!"
}

/// Those that `command` sets itself stay.
fn hide_variables(command: &mut Command) {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        let is_harmless = HARMLESS_VARIABLES
            .iter()
            .any(|start| text.starts_with(start));
        if !is_harmless && command.get_envs().all(|(own, _)| own != name) {
            command.env_remove(name);
        }
    }
}
