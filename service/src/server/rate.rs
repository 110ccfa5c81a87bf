//! The limits on a client's rate, and on a request's size and time.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZero;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::HttpBody;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;

use crate::{Rejection, Result, limits};

const WINDOW: Duration = Duration::from_secs(1);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(120);

/// Counts requests in fixed windows, so it remembers no client for longer than one.
pub(super) struct Limiter {
    limit: NonZero<u32>,
    window: Mutex<(Instant, HashMap<IpAddr, u32>)>,
}

impl Limiter {
    pub(super) fn new(limit: NonZero<u32>) -> Limiter {
        Limiter {
            limit,
            window: Mutex::new((Instant::now(), HashMap::new())),
        }
    }

    fn admit(&self, client: IpAddr) -> Result<()> {
        let (start, counts) = &mut *self.window.lock();
        if start.elapsed() >= WINDOW {
            *start = Instant::now();
            counts.clear();
        }
        let count = counts.entry(client).or_default();
        if *count >= self.limit.get() {
            return Err(Rejection::OverRate { limit: self.limit }.into());
        }
        *count += 1;
        Ok(())
    }
}

pub(super) async fn limit(
    State(limiter): State<Arc<Limiter>>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Result<Response> {
    limiter.admit(client.ip())?;
    // A body of unknown length is refused when it reaches the limit.
    if request.body().size_hint().lower() > limits::BODY_BYTES as u64 {
        let (field, limit) = ("the request".to_owned(), limits::BODY_BYTES);
        return Err(Rejection::TooLarge { field, limit }.into());
    }
    let response = tokio::time::timeout(REQUEST_TIMEOUT, next.run(request)).await;
    Ok(response.unwrap_or_else(|_| StatusCode::REQUEST_TIMEOUT.into_response()))
}
