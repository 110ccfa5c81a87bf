//! Tells an `llc` that is broken, or was replaced, from one that fails on its input.
//!
//! The first is an error of the environment. Taken for a verdict, it would make findings of good
//! code and call real ones fixed.

use std::process::Command;
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::discover::QUERY_TIME;
use super::linkage::fingerprint;
use super::pipeline::EMPTY_FUNCTION;
use crate::process::{self, Ending, Finished, Limits};
use crate::{Args, Error, Fault, Llvm, interrupt};

/// How often an `llc` that is killed from outside is started, since memory may be short only once.
const ATTEMPTS: usize = 3;
/// No program sends these to itself.
const FROM_OUTSIDE: [Signal; 4] = [Signal::KILL, Signal::TERM, Signal::INT, Signal::HUP];
/// A shell reports a child's signal as this much more than its number.
const SHELL_SIGNAL_BASE: i32 = 128;
/// What a shell or the loader exits with when it cannot start a program.
const CANNOT_START: [i32; 2] = [126, 127];
/// For this long after a sign of life, a run that prints nothing by design is believed.
const TRUST: Duration = Duration::from_secs(5);
/// A new build must stay as it is for this long, since a linker writes it in steps.
const SETTLING: Duration = Duration::from_millis(300);

impl Llvm {
    pub(crate) fn present_id(&self) -> String {
        let files = [self.llc(), &self.linkage.program];
        let files = files.into_iter().chain(self.linkage.of_llvm());
        fingerprint(files, &self.build().version)
    }

    /// Fails if the files of `llc` are no longer those of this build.
    pub fn ensure_unchanged(&self) -> Result<(), Error> {
        if self.present_id() == self.build().id {
            return Ok(());
        }
        let llc = self.llc().to_owned();
        Err(Error::Changed { llc })
    }

    /// The build that is at this one's path now. Waits for at most `longest_wait` until there is one
    /// that runs.
    pub fn relocate(&self, longest_wait: Duration) -> Result<Llvm, Error> {
        let began = Instant::now();
        loop {
            let found = Llvm::locate(Some(self.llc())).and_then(|llvm| {
                std::thread::sleep(SETTLING);
                llvm.ensure_unchanged().map(|()| llvm)
            });
            match found {
                Err(_) if interrupt::requested() => return Err(Error::Interrupted),
                Err(_) if began.elapsed() < longest_wait => std::thread::sleep(SETTLING),
                found => return found,
            }
        }
    }

    /// What `run` gives, if that says something about its input.
    pub(crate) fn supervised(
        &self,
        args: &Args,
        mut run: impl FnMut() -> Result<Finished, Error>,
    ) -> Result<Finished, Error> {
        let mut attempts = 1;
        loop {
            let finished = run();
            self.ensure_unchanged()?;
            let finished = finished?;
            let fault = match finished.ending {
                _ if is_killed(&finished) && attempts < ATTEMPTS => {
                    attempts += 1;
                    continue;
                }
                ending if is_killed(&finished) => Fault::Killed(ending.to_string(), ATTEMPTS),
                Ending::Exit(status) if CANNOT_START.contains(&status) => {
                    Fault::DoesNotStart(finished.complaint())
                }
                Ending::Exit(0) if finished.stdout.is_empty() => {
                    return self.require_voice(args).map(|()| finished);
                }
                _ => return Ok(finished),
            };
            return Err(self.broken(fault));
        }
    }

    pub fn broken(&self, fault: Fault) -> Error {
        let llc = self.llc().to_owned();
        Error::Broken { llc, fault }
    }

    /// After a successful run under `args` that printed nothing. Some inputs rightly give no output, so
    /// it is tried on a function.
    fn require_voice(&self, args: &Args) -> Result<(), Error> {
        let is_asked_for = args.value("filetype") == Some("null");
        let heard = *self.known.last_heard.lock();
        if is_asked_for && heard.is_some_and(|heard| heard.elapsed() < TRUST) {
            return Ok(());
        }
        if self.is_mute(&args.target())? {
            return Err(self.broken(Fault::Mute));
        }
        *self.known.last_heard.lock() = Some(Instant::now());
        if !is_asked_for && self.is_mute(args)? {
            return Err(self.broken(Fault::MuteUnder(args.to_string())));
        }
        Ok(())
    }

    fn is_mute(&self, args: &Args) -> Result<bool, Error> {
        let mut command = Command::new(self.llc());
        command.args(args.words()).args(["-o", "-", "-"]);
        let finished = process::run(
            &mut command,
            EMPTY_FUNCTION.as_bytes(),
            Limits::of_tool(QUERY_TIME),
            &self.confinement_of_llc(),
        )?;
        Ok(finished.succeeded() && finished.stdout.is_empty())
    }
}

/// An `llc` that is reporting its own crash may be killed by us, or at its hard limit of time.
fn is_killed(finished: &Finished) -> bool {
    let signal = match finished.ending {
        Ending::Signal(number) => number,
        Ending::Exit(status) => status - SHELL_SIGNAL_BASE,
        Ending::TimedOut => return false,
    };
    FROM_OUTSIDE.iter().any(|one| one.as_raw() == signal) && !finished.stderr.contains("Stack dump")
}
