//! The folder of a running job, and the commands that fill it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, io};

use mirfuzz_finding::script;
use mirfuzz_llvm::{Args, Confinement};
use mirfuzz_mir::Module;
use rustix::process::{Resource, Rlimit, Signal, setrlimit};
use tokio::process::{Child, Command};

use super::{Reducer, language};
use crate::model::JobOutput;
use crate::store::ClaimedJob;
use crate::{Error, Language, Rejection, Result, limits};

const LOG_BYTES: usize = 16 * 1024;
const LOG: &str = "log";
const SINGLE_PASS_OUTPUT: &str = "reduced.single-pass.mir";
/// How `mirfuzz reduce` starts a line once it has seen the input fail.
const HAS_FAILED: &str = "reducing ";
/// For each process of a job.
const RESOURCE_LIMITS: [(Resource, u64); 3] = [
    (Resource::Data, 4 << 30),
    (Resource::Fsize, 256 << 20),
    (Resource::Core, 0),
];
const INHERITED: &[&str] = &[
    "PATH",
    "HOME",
    "XDG_CACHE_HOME",
    "MIRFUZZ_CACHE",
    "LD_LIBRARY_PATH",
];

/// The folder is removed when this is dropped.
pub(super) struct Attempt<'a> {
    pub(super) job: &'a ClaimedJob,
    pub(super) language: Language,
    folder: PathBuf,
}

impl Attempt<'_> {
    pub(super) fn prepare<'a>(job: &'a ClaimedJob, scratch: &Path) -> Result<Attempt<'a>> {
        // A job may have been queued by another server, or by an earlier release.
        Confinement::require().map_err(Rejection::Unconfinable)?;
        let attempt = Attempt {
            job,
            language: language(&job.name)?,
            folder: scratch.join(job.id.to_string()),
        };
        // As a `RUN:` line, since options after `--` would count as the user's own. At the end, so that
        // the lines keep their numbers. LLVM's assembler would obey `.include` in inline assembly.
        let (text, args) = (script::without_commands(&job.input), Args::new(&job.args));
        let text = format!(
            "{text}{} RUN: llc {args} -no-integrated-as %s\n",
            script::comment_sign(&text)
        );
        let folder = &attempt.folder;
        // Whatever an earlier attempt left is not this one's result.
        let _ = fs::remove_dir_all(folder);
        fs::create_dir_all(folder).map_err(Error::file(folder))?;
        fs::write(folder.join(attempt.input()), text).map_err(Error::file(folder))?;
        Ok(attempt)
    }

    fn input(&self) -> String {
        format!("input.{}", self.language.extension())
    }

    pub(super) fn has(&self, language: Language) -> bool {
        self.folder.join(output(language)).exists()
    }

    /// Starts a reduction to `language`, from the reduced IR if there is any.
    pub(super) fn start(&self, reducer: &Reducer, language: Language) -> Result<Child> {
        let folder = &self.folder;
        let input = if self.has(Language::Ir) {
            output(Language::Ir)
        } else {
            self.input()
        };
        let log = File::options()
            .create(true)
            .append(true)
            .open(folder.join(LOG));
        let log = log.map_err(Error::file(folder))?;
        let inherited = INHERITED
            .iter()
            .filter_map(|name| Some((name, env::var_os(name)?)));

        let mut command = Command::new(&reducer.program);
        command
            .args(["reduce", &input, "-o", &output(language)])
            .args(["-j", "1", "--oracle", self.job.oracle.name()])
            .current_dir(folder)
            .env_clear()
            .envs(inherited)
            .env("MIRFUZZ_LLC", &reducer.llc)
            .env("TMPDIR", folder)
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .process_group(0)
            .kill_on_drop(true);
        // SAFETY: `confine` only makes system calls, which is allowed between fork and exec.
        unsafe { command.pre_exec(confine) };
        command.spawn().map_err(Error::file(&reducer.program))
    }

    /// With the upload's own name, which no file or command is given.
    pub(super) fn log(&self) -> String {
        let log = fs::read(self.folder.join(LOG)).unwrap_or_default();
        let mut log = String::from_utf8_lossy(&log).replace(&self.input(), &self.job.name);
        limits::clip(&mut log, LOG_BYTES);
        log
    }

    /// Whether the upload has been seen to fail.
    pub(super) fn has_failed(&self) -> bool {
        self.log().lines().any(|line| line.starts_with(HAS_FAILED))
    }

    /// For a reduction that was stopped before its first step: the upload is its best so far.
    pub(super) fn keep_upload(&self) -> Result<()> {
        if !self.has(self.language) && self.has_failed() {
            let [from, to] =
                [self.input(), output(self.language)].map(|name| self.folder.join(name));
            fs::copy(from, &to).map_err(Error::file(to))?;
        }
        Ok(())
    }

    /// Drops a result that its reduction went on to doubt.
    pub(super) fn discard(&self, language: Language) {
        // There may be none.
        let _ = fs::remove_file(self.folder.join(output(language)));
    }

    pub(super) fn output(&self) -> JobOutput {
        let read = |name: &str| fs::read_to_string(self.folder.join(name)).ok();
        let size = |text: &str| match self.language {
            Language::Ir => Some(script::instructions_of_ir(text) as u32),
            Language::Mir => Some(Module::parse(text).ok()?.instruction_count() as u32),
        };
        let mir = read(&output(Language::Mir));
        JobOutput {
            ir: read(&output(Language::Ir)),
            single_pass: read(SINGLE_PASS_OUTPUT).filter(|_| mir.is_some()),
            mir,
            input_instructions: size(&self.job.input),
            instructions: read(&output(self.language)).and_then(|text| size(&text)),
        }
    }
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        // Either may be missing, and the second still holds any other server's job.
        let _ = fs::remove_dir_all(&self.folder);
        let _ = self.folder.parent().map(fs::remove_dir);
    }
}

fn output(language: Language) -> String {
    format!("reduced.{}", language.extension())
}

fn confine() -> io::Result<()> {
    for (resource, limit) in RESOURCE_LIMITS {
        let limit = rustix::process::getrlimit(resource)
            .maximum
            .map_or(limit, |held| held.min(limit));
        setrlimit(
            resource,
            Rlimit {
                current: Some(limit),
                maximum: Some(limit),
            },
        )?;
    }
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(Signal::INT))?;
    Ok(())
}
