//! What the API and the dashboard share.

mod exchange;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::State;
use mirfuzz_llvm::Pass;
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

use crate::jobs::Queue;
use crate::store::{Asker, Store};
use crate::{Rejection, Result, pass_names};
pub(crate) use exchange::{Filtered, Params, attachment};

pub(crate) struct App {
    pub(crate) store: Store,
    pub(crate) queue: Option<Queue>,
    pub(crate) public_url: Option<String>,
    pub(crate) address: SocketAddr,
    /// Those of the server's LLVM, which is asked when a filter first needs them.
    pub(crate) passes: OnceCell<Vec<Pass>>,
}

pub(crate) type Shared = State<Arc<App>>;

impl App {
    pub(crate) fn queue(&self) -> Result<&Queue> {
        Ok(self.queue.as_ref().ok_or(Rejection::NoReducer)?)
    }

    async fn describe_pass(&self, name: &str) -> Option<String> {
        let llvm = self
            .queue
            .as_ref()
            .filter(|_| pass_names::is_argument(name))?
            .llvm
            .clone();
        let ask = || spawn_blocking(move || Vec::from_iter(pass_names::passes(&llvm)));
        let passes = self.passes.get_or_try_init(ask).await.ok()?;
        pass_names::find(passes.iter().cloned(), name)
    }

    /// What absolute links start with. `host` is the one that a request asked for.
    pub(crate) fn base_url(&self, host: Option<&str>) -> String {
        let host = host.map_or_else(|| self.address.to_string(), str::to_owned);
        self.public_url
            .clone()
            .unwrap_or_else(|| format!("http://{host}"))
    }
}

#[derive(Clone)]
pub(crate) struct Caller {
    /// The name of the token that the request came with.
    pub(crate) token: Option<String>,
    pub(crate) may_write: bool,
}

impl Caller {
    pub(crate) fn asker<'a>(&'a self, submission: Option<&'a str>) -> Asker<'a> {
        Asker {
            actor: self.token.as_deref(),
            submission,
        }
    }
}
