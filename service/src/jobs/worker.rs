//! Running one job at a time, each in a folder and a process group of its own.

use std::fs::{self, File};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use std::{env, io};

use mirfuzz_finding::script;
use mirfuzz_llvm::{Args, Confinement};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process_group, setrlimit};
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep, timeout};

use super::{Queue, extension};
use crate::model::JobOutput;
use crate::shutdown::Shutdown;
use crate::store::ClaimedJob;
use crate::{Error, Rejection, Result, limits};

const TICK: Duration = Duration::from_secs(1);
/// For an interrupted reducer to write its result and end its children.
const GRACE: Duration = Duration::from_secs(3);
/// A job that has been running in this many servers as they died may be the cause.
const MAX_ATTEMPTS: u32 = 3;
const LOG_BYTES: usize = 16 * 1024;
const INPUT: &str = "input";
const OUTPUT: &str = "reduced.mir";
const SINGLE_PASS_OUTPUT: &str = "reduced.single-pass.mir";
const LOG: &str = "log";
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

enum Ending {
    Exited { success: bool },
    OutOfTime,
    Shutdown,
}

impl Queue {
    pub(crate) async fn work(&self, shutdown: Shutdown) {
        while !shutdown.has_begun() {
            match self.next_job(&shutdown).await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::error!("cannot run a reduction: {error}"),
            }
            // Another process may add a job, or die with one, so a notice is not enough.
            tokio::select! {
                () = self.added.notified() => {}
                () = sleep(TICK) => {}
                () = shutdown.begun() => {}
            }
        }
    }

    /// Returns whether there was one.
    async fn next_job(&self, shutdown: &Shutdown) -> Result<bool> {
        let Some(job) = self.store.claim_job().await? else {
            return Ok(false);
        };
        let folder = self.scratch.join(job.id.to_string());
        let ending = self.run(&job, &folder, shutdown).await;
        let mut log = read_log(&job, &folder);
        let read = |name| fs::read_to_string(folder.join(name)).ok();
        let output = read(OUTPUT).map(|reduced| JobOutput {
            reduced,
            single_pass: read(SINGLE_PASS_OUTPUT),
        });
        // Either may be missing, and the second still holds any other server's job.
        let _ = fs::remove_dir_all(&folder);
        let _ = fs::remove_dir(&self.scratch);

        let output = match ending {
            Ok(Ending::Shutdown) => return self.store.release_job(&job).await.map(|()| true),
            Ok(Ending::Exited { success }) => output.filter(|_| success),
            Ok(Ending::OutOfTime) => {
                let limit = humantime::format_duration(self.reducer.time_limit);
                log.push_str(&format!("Stopped at the time limit of {limit}.\n"));
                output
            }
            Err(error) => {
                log.push_str(&format!("error: {error}\n"));
                None
            }
        };
        self.store.finish_job(&job, &log, output.as_ref()).await?;
        Ok(true)
    }

    async fn run(&self, job: &ClaimedJob, folder: &Path, shutdown: &Shutdown) -> Result<Ending> {
        if job.attempts > MAX_ATTEMPTS {
            return Err(Error::DeadlyJob(MAX_ATTEMPTS));
        }
        let mut child = self.start(job, folder)?;
        let group = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let deadline = Instant::now() + self.reducer.time_limit;
        let ending = loop {
            tokio::select! {
                status = child.wait() => return Ok(Ending::Exited { success: status?.success() }),
                () = shutdown.begun() => break Ending::Shutdown,
                () = tokio::time::sleep_until(deadline) => break Ending::OutOfTime,
                () = sleep(TICK) => {}
            }
            if let Err(error) = self.store.renew_job(job, &read_log(job, folder)).await {
                tracing::error!("cannot record the progress of job {}: {error}", job.id);
            }
        };
        for signal in [Signal::INT, Signal::KILL] {
            // It fails only if the group has just ended.
            let _ = group.map(|group| kill_process_group(group, signal));
            if timeout(GRACE, child.wait()).await.is_ok() {
                break;
            }
        }
        Ok(ending)
    }

    fn start(&self, job: &ClaimedJob, folder: &Path) -> Result<Child> {
        let input = format!("{INPUT}{}", extension(&job.name)?);
        // A job may have been queued by another server, or by an earlier release.
        Confinement::require().map_err(Rejection::Unconfinable)?;
        // As a `RUN:` line, since options after `--` would count as the user's own. At the end, so that
        // the lines keep their numbers. LLVM's assembler would obey `.include` in inline assembly.
        let (text, args) = (script::without_commands(&job.input), Args::new(&job.args));
        let text = format!(
            "{text}{} RUN: llc {args} -no-integrated-as %s\n",
            script::comment_sign(&text)
        );
        // Whatever an earlier attempt left is not this one's result.
        let _ = fs::remove_dir_all(folder);
        fs::create_dir_all(folder).map_err(Error::file(folder))?;
        fs::write(folder.join(&input), text).map_err(Error::file(folder))?;
        let log = File::create(folder.join(LOG)).map_err(Error::file(folder))?;

        let mut command = Command::new(&self.reducer.program);
        command
            .args([
                "reduce",
                &input,
                "-o",
                OUTPUT,
                "-j",
                "1",
                "--oracle",
                job.oracle.name(),
            ])
            .current_dir(folder)
            .env_clear()
            .envs(
                INHERITED
                    .iter()
                    .filter_map(|name| Some((name, env::var_os(name)?))),
            )
            .env("MIRFUZZ_LLC", &self.reducer.llc)
            .env("TMPDIR", folder)
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .process_group(0)
            .kill_on_drop(true);
        // SAFETY: `confine` only makes system calls, which is allowed between fork and exec.
        unsafe { command.pre_exec(confine) };
        command.spawn().map_err(Error::file(&self.reducer.program))
    }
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

/// With the upload's own name, which no file or command is given.
fn read_log(job: &ClaimedJob, folder: &Path) -> String {
    let log = fs::read(folder.join(LOG)).unwrap_or_default();
    let input = format!("{INPUT}{}", extension(&job.name).unwrap_or_default());
    let mut log = String::from_utf8_lossy(&log).replace(&input, &job.name);
    limits::clip(&mut log, LOG_BYTES);
    log
}
