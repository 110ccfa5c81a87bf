//! Running one job at a time, each in a folder and a process group of its own.

use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::time::{Instant, sleep, timeout};

use super::Queue;
use super::attempt::Attempt;
use crate::model::JobOutput;
use crate::shutdown::Shutdown;
use crate::store::ClaimedJob;
use crate::{Error, Language, Result};

const TICK: Duration = Duration::from_secs(1);
/// For an interrupted reducer to write its result and end its children.
const GRACE: Duration = Duration::from_secs(3);
/// A job that has been running in this many servers as they died may be the cause.
const MAX_ATTEMPTS: u32 = 3;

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
        match self.reduce(&job, shutdown).await {
            Ok(Some((log, output))) => self.store.finish_job(&job, &log, &output).await?,
            Ok(None) => self.store.release_job(&job).await?,
            Err(error) => {
                let log = format!("error: {error}\n");
                self.store
                    .finish_job(&job, &log, &JobOutput::default())
                    .await?;
            }
        }
        Ok(true)
    }

    /// The log and the result, unless the server stops first. IR is reduced as IR, and then as MIR.
    async fn reduce(
        &self,
        job: &ClaimedJob,
        shutdown: &Shutdown,
    ) -> Result<Option<(String, JobOutput)>> {
        if job.attempts > MAX_ATTEMPTS {
            return Err(Error::DeadlyJob(MAX_ATTEMPTS));
        }
        let attempt = Attempt::prepare(job, &self.scratch)?;
        let deadline = Instant::now() + self.reducer.time_limit;
        let languages: &[Language] = match attempt.language {
            Language::Ir => &[Language::Ir, Language::Mir],
            Language::Mir => &[Language::Mir],
        };
        let mut log = String::new();
        for &language in languages {
            match self.run(&attempt, language, deadline, shutdown).await? {
                Ending::Shutdown => return Ok(None),
                Ending::Exited { success: true } => log = attempt.log(),
                Ending::Exited { success: false } => {
                    attempt.discard(language);
                    match attempt.has(Language::Ir) {
                        true => {
                            log += "It could not be reduced as MIR, so the result is IR alone.\n"
                        }
                        false => log = attempt.log(),
                    }
                    // A file that passes, or does not parse, is not tried twice.
                    if !attempt.has_failed() {
                        break;
                    }
                }
                Ending::OutOfTime => {
                    attempt.keep_upload()?;
                    let limit = humantime::format_duration(self.reducer.time_limit);
                    log = format!("{}Stopped at the time limit of {limit}.\n", attempt.log());
                    break;
                }
            }
        }
        Ok(Some((log, attempt.output())))
    }

    async fn run(
        &self,
        attempt: &Attempt<'_>,
        language: Language,
        deadline: Instant,
        shutdown: &Shutdown,
    ) -> Result<Ending> {
        let mut child = attempt.start(&self.reducer, language)?;
        let group = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let ending = loop {
            tokio::select! {
                status = child.wait() => return Ok(Ending::Exited { success: status?.success() }),
                () = shutdown.begun() => break Ending::Shutdown,
                () = tokio::time::sleep_until(deadline) => break Ending::OutOfTime,
                () = sleep(TICK) => {}
            }
            if let Err(error) = self.store.renew_job(attempt.job, &attempt.log()).await {
                tracing::error!(
                    "cannot record the progress of job {}: {error}",
                    attempt.job.id
                );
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
}
