//! Commits together the crashes that arrive together, since a commit waits for the disk.

use std::sync::{Arc, Mutex, PoisonError};

use mirfuzz_finding::Crash;
use tokio::sync::oneshot;

use super::Store;
use super::crashes::record;
use crate::model::Receipt;
use crate::{Result, limits};

type Waiting = (Arc<Crash>, oneshot::Sender<Receipt>);

#[derive(Debug, Default)]
pub(super) struct Uploads {
    waiting: Mutex<Vec<Waiting>>,
    /// Whoever holds it commits for all who wait.
    turn: tokio::sync::Mutex<()>,
}

impl Store {
    pub(crate) async fn submit(&self, crash: Crash) -> Result<Receipt> {
        let crash = Arc::new(limits::admit(crash)?);
        let waiting = || {
            self.uploads
                .waiting
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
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

    async fn commit(&self, crashes: &[Arc<Crash>]) -> Result<Vec<Receipt>> {
        let mut db = self.write().await?;
        let mut receipts = Vec::new();
        for crash in crashes {
            receipts.push(record(&mut db, crash).await?);
        }
        db.commit().await?;
        Ok(receipts)
    }
}
