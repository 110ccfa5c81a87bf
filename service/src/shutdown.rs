//! Telling the tasks of a server that it stops.

use tokio::sync::watch;

#[derive(Clone)]
pub(crate) struct Shutdown(pub(crate) watch::Receiver<bool>);

impl Shutdown {
    pub(crate) fn has_begun(&self) -> bool {
        *self.0.borrow()
    }

    pub(crate) async fn begun(&self) {
        // An error means that the server is gone, which comes to the same.
        let _ = self.0.clone().wait_for(|stop| *stop).await;
    }
}
