//! Commits together the crashes that arrive together, since a commit waits for the disk.

use std::sync::Arc;
use std::time::Duration;

use mirfuzz_finding::Crash;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::Store;
use super::arrival::Arrival;
use super::crashes::record;
use crate::model::Receipt;
use crate::units::ago;
use crate::{Result, limits};

type Waiting = (Arc<Arrival>, oneshot::Sender<Receipt>);

#[derive(Debug, Default)]
pub(super) struct Uploads {
    waiting: Mutex<Vec<Waiting>>,
    /// Whoever holds it commits for all who wait.
    turn: tokio::sync::Mutex<()>,
}

impl Store {
    /// `age` is how long the crash has waited in a spool.
    pub(crate) async fn submit(&self, crash: Crash, age: Duration) -> Result<Receipt> {
        let mut crash = limits::admit(crash)?;
        self.adopt_older_signature(&mut crash).await?;
        let crash = Arc::new(Arrival::new(crash, ago(age)));
        let waiting = || self.uploads.waiting.lock();
        let (sender, mut receiver) = oneshot::channel();
        waiting().push((crash.clone(), sender));

        let _turn = self.uploads.turn.lock().await;
        if let Ok(receipt) = receiver.try_recv() {
            return Ok(receipt);
        }
        let (crashes, senders): (Vec<_>, Vec<_>) =
            std::mem::take(&mut *waiting()).into_iter().unzip();
        let receipts = self.commit(&crashes).await.unwrap_or_default();
        for (sender, receipt) in senders.into_iter().zip(receipts) {
            // Its client may have hung up.
            let _ = sender.send(receipt);
        }
        match receiver.try_recv() {
            Ok(receipt) => Ok(receipt),
            // Its group failed or was cancelled. Alone, it gets an error that is its own.
            Err(_) => Ok(self.commit(&[crash]).await?.remove(0)),
        }
    }

    async fn commit(&self, crashes: &[Arc<Arrival>]) -> Result<Vec<Receipt>> {
        let mut db = self.write().await?;
        let receipts = record(&mut db, &Vec::from_iter(crashes.iter().map(Arc::as_ref))).await?;
        db.commit().await?;
        Ok(receipts)
    }
}
