//! Telling the store how a campaign is doing, and that it is alive.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use mirfuzz_finding::Build;
use parking_lot::{Mutex, MutexGuard};

use super::spool::Upload;
use super::{Backend, Sink};
use crate::model::{RunReport, random_hex};
use crate::{Ending, Result, Run, Statistics, limits};

/// The dashboard takes a run that is silent for a minute as lost.
const HEARTBEAT: Duration = Duration::from_secs(5);

impl Sink {
    /// `description` is shown on the dashboard: the command line, for example. Until the run ends
    /// or the sink is dropped, a thread keeps telling the store that it is alive.
    pub fn start_run(&self, description: &str, build: &Build) -> Result<Run> {
        let run = Run {
            id: random_hex::<8>()?,
            description: description.to_owned(),
            build: build.clone(),
            began: Instant::now(),
            tested: None,
        };
        self.backend.report(&run, &Statistics::default(), None)?;
        let heartbeat = Heartbeat::start(self.backend.clone(), run.clone())?;
        self.heartbeats.all().insert(run.id.clone(), heartbeat);
        Ok(run)
    }

    pub fn update_run(&self, run: &Run, statistics: &Statistics) -> Result<()> {
        if let Some(heartbeat) = self.heartbeats.all().get(&run.id) {
            // It fails only if the thread has panicked, which has been printed.
            let _ = heartbeat.updates.send(statistics.clone());
        }
        self.backend.report(run, statistics, None)
    }

    pub fn end_run(&self, run: &Run, statistics: &Statistics, mut ending: Ending) -> Result<()> {
        let heartbeat = self.heartbeats.all().remove(&run.id);
        heartbeat.into_iter().for_each(Heartbeat::stop);
        if let Ending::Failed(error) = &mut ending {
            limits::clip(error, limits::NOTE_BYTES);
        }
        self.backend.report(run, statistics, Some(ending))
    }
}

impl Backend {
    fn report(&self, run: &Run, statistics: &Statistics, ending: Option<Ending>) -> Result<()> {
        let Run {
            id,
            description,
            build,
            began,
            tested,
        } = run.clone();
        let report = RunReport {
            id,
            description,
            build,
            statistics: statistics.clone(),
            finished: ending.is_some(),
            ending,
            elapsed: Some(began.elapsed().as_secs_f64()),
            tested,
        };
        match self {
            Backend::File(file) => file.wait(file.store.report_run(&report, Duration::ZERO)),
            Backend::Server(server) => server.send(&Upload::Run(report)).map(drop),
        }
    }
}

/// By the id of the run.
#[derive(Default)]
pub(super) struct Heartbeats(Mutex<HashMap<String, Heartbeat>>);

impl Heartbeats {
    fn all(&self) -> MutexGuard<'_, HashMap<String, Heartbeat>> {
        self.0.lock()
    }
}

impl Drop for Heartbeats {
    fn drop(&mut self) {
        self.all()
            .drain()
            .for_each(|(_, heartbeat)| heartbeat.stop());
    }
}

/// Repeats a run's latest statistics whenever the campaign has been silent for a while.
struct Heartbeat {
    updates: mpsc::Sender<Statistics>,
    thread: JoinHandle<()>,
}

impl Heartbeat {
    fn start(backend: Arc<Backend>, run: Run) -> Result<Heartbeat> {
        let (updates, inbox) = mpsc::channel();
        let thread = thread::Builder::new().spawn(move || {
            let mut latest = Statistics::default();
            loop {
                match inbox.recv_timeout(HEARTBEAT) {
                    Ok(statistics) => latest = statistics,
                    // The campaign's own next report meets the same error, and returns it.
                    Err(RecvTimeoutError::Timeout) => drop(backend.report(&run, &latest, None)),
                    Err(RecvTimeoutError::Disconnected) => return,
                }
            }
        })?;
        Ok(Heartbeat { updates, thread })
    }

    fn stop(self) {
        drop(self.updates);
        // A panic has been printed, and cost only heartbeats.
        let _ = self.thread.join();
    }
}
