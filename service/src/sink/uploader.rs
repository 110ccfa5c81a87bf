//! Uploading to a server that may be down.

use std::mem;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use serde::de::IgnoredAny;
use ureq::http::StatusCode;

use super::Flushed;
use super::client::Client;
use super::spool::{Spool, Upload};
use crate::{Error, Receipt, Result};

/// A campaign does not wait on a server that was down a moment ago.
const RETRY_AFTER: Duration = Duration::from_secs(5);

/// A file that was restored without its time may claim to be from 1970.
const OLDEST: Duration = Duration::from_secs(365 * 24 * 3600);

pub(super) struct Uploader {
    pub(super) client: Client,
    spool: Spool,
    /// The spool may hold something.
    backlog: AtomicBool,
    last_failure: Mutex<Option<Instant>>,
    /// The receipts of drained crashes. Whoever holds the lock drains.
    drained: Mutex<Vec<Receipt>>,
}

impl Uploader {
    pub(super) fn connect(client: Client, spool: Spool) -> Result<Uploader> {
        let uploader = Uploader {
            client,
            spool,
            backlog: AtomicBool::new(true),
            last_failure: Mutex::default(),
            drained: Mutex::default(),
        };
        uploader.if_up(|client| client.get::<IgnoredAny>("builds", &()))?;
        Ok(uploader)
    }

    /// None while the server is down.
    pub(super) fn if_up<T>(&self, call: impl FnOnce(&Client) -> Result<T>) -> Result<Option<T>> {
        if lock(&self.last_failure).is_some_and(|failure| failure.elapsed() < RETRY_AFTER) {
            return Ok(None);
        }
        let result = call(&self.client);
        if let Err(error @ Error::Unreachable { .. }) = &result {
            if lock(&self.last_failure).replace(Instant::now()).is_none() {
                tracing::warn!("{error}; uploads wait on disk until it is back");
            }
            return Ok(None);
        }
        *lock(&self.last_failure) = None;
        result.map(Some)
    }

    /// What is not delivered is spooled, even when the cause is an error.
    pub(super) fn send(&self, upload: &Upload) -> Result<Option<Receipt>> {
        match self.deliver(upload, Duration::ZERO) {
            Ok(Some(receipt)) => {
                if let Some(mut drained) = self.drained.try_lock()
                    && self.backlog.swap(false, Ordering::SeqCst)
                {
                    self.drain(&mut drained)?;
                }
                Ok(receipt)
            }
            undelivered => {
                self.spool.add(upload)?;
                self.backlog.store(true, Ordering::SeqCst);
                undelivered.map(Option::flatten)
            }
        }
    }

    pub(super) fn flush(&self) -> Result<Flushed> {
        let mut drained = lock(&self.drained);
        *lock(&self.last_failure) = None;
        self.drain(&mut drained)?;
        Ok(Flushed {
            receipts: mem::take(&mut drained),
            waiting: self.spool.waiting()?.len(),
        })
    }

    /// None while the server is down. Only a crash has a receipt.
    fn deliver(&self, upload: &Upload, age: Duration) -> Result<Option<Option<Receipt>>> {
        // An age, unlike a time, needs no agreement between two clocks.
        let path = |kind| format!("{kind}?age={}", age.min(OLDEST).as_secs_f64());
        self.if_up(|client| match upload {
            Upload::Crash(crash) => client.post(&path("crashes"), crash).map(Some),
            Upload::Run(report) => client.post(&path("runs"), report).map(|IgnoredAny| None),
            Upload::Build(dated) => client.post("builds", dated).map(|IgnoredAny| None),
        })
    }

    fn drain(&self, receipts: &mut Vec<Receipt>) -> Result<()> {
        for path in self.spool.waiting()? {
            let Some((upload, age)) = self.spool.read(&path)? else {
                continue;
            };
            match self.deliver(&upload, age) {
                Ok(Some(receipt)) => {
                    receipts.extend(receipt);
                    self.spool.remove(&path)?;
                }
                Err(error) if is_about_content(&error) => self.spool.set_aside(&path, &error)?,
                undelivered => {
                    self.backlog.store(true, Ordering::SeqCst);
                    return undelivered.map(drop);
                }
            }
        }
        Ok(())
    }
}

fn is_about_content(error: &Error) -> bool {
    matches!(error, Error::Refused { status, .. }
        if *status == StatusCode::BAD_REQUEST || *status == StatusCode::PAYLOAD_TOO_LARGE)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock()
}
