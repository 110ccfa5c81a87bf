//! What the API and the dashboard share.

mod exchange;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::State;

use crate::jobs::Queue;
use crate::store::{Asker, Store};
use crate::{Rejection, Result};
pub(crate) use exchange::{Params, attachment};

pub(crate) struct App {
    pub(crate) store: Store,
    pub(crate) queue: Option<Queue>,
    pub(crate) public_url: Option<String>,
    pub(crate) address: SocketAddr,
}

pub(crate) type Shared = State<Arc<App>>;

impl App {
    pub(crate) fn queue(&self) -> Result<&Queue> {
        Ok(self.queue.as_ref().ok_or(Rejection::NoReducer)?)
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
