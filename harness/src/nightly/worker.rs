//! One process of libFuzzer, with a folder of its own for its log and for what it finds.

use std::collections::HashSet;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

use super::{Breakdown, Result};
use crate::guided::{Progress, Settings};
use crate::import::{is_artifact, is_source};
use crate::{Activity, Error};

const LOG: &str = "libfuzzer.log";

/// Killed when it is dropped, with the child that libFuzzer starts for a merge.
pub(super) struct Worker {
    child: Child,
    folder: PathBuf,
    collected: HashSet<PathBuf>,
}

impl Worker {
    /// `command` is a fuzz target with libFuzzer's options.
    pub(super) fn start(mut command: Command, settings: &Settings) -> Result<Worker> {
        let folder = settings.folder.clone();
        let log = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join(LOG)));
        let log = log.map_err(Error::writing(&folder))?;
        settings.pass_to(&mut command);
        // Out of the reach of Ctrl-C, which would look like a crash.
        command.process_group(0);
        command
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log);
        let child = command.spawn();
        Ok(Worker {
            child: child.map_err(Breakdown::of_running(command.get_program()))?,
            folder,
            collected: HashSet::new(),
        })
    }

    pub(super) fn ending(&mut self) -> Result<Option<ExitStatus>> {
        Ok(self.child.try_wait()?)
    }

    pub(super) fn stop(&mut self) {
        // Until the child is reaped, the id of its group cannot pass to another.
        if let Ok(None) = self.child.try_wait() {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
            let _ = self.child.wait();
        }
    }

    pub(super) fn progress(&self) -> Progress {
        Progress::read(&self.folder)
    }

    pub(super) fn activity(&self) -> Activity {
        Activity::read(&self.folder)
    }

    /// The crashes that have appeared since the last call. libFuzzer's own come once it has ended.
    pub(super) fn collect(&mut self) -> Result<Vec<PathBuf>> {
        let has_ended = self.ending()?.is_some();
        let mut paths = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            let is_ready = is_source(&path) || has_ended && is_artifact(&path);
            if is_ready && self.collected.insert(path.clone()) {
                paths.push(path);
            }
        }
        Ok(paths)
    }

    pub(super) fn has_left_artifact(&self) -> bool {
        self.collected.iter().any(|path| is_artifact(path))
    }

    pub(super) fn log(&self) -> PathBuf {
        self.folder.join(LOG)
    }

    pub(super) fn last_words(&self) -> String {
        last_line(&self.log()).unwrap_or_default()
    }
}

fn last_line(path: &Path) -> Option<String> {
    let bytes = fs::read(path).ok()?;
    Some(String::from_utf8_lossy(&bytes).lines().last()?.to_owned())
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}
