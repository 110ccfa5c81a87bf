//! The request log, and `/metrics` in Prometheus's text format.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Instant;

use axum::Extension;
use axum::extract::{ConnectInfo, MatchedPath, Request, State};
use axum::http::header;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;

use crate::Result;
use crate::web::Shared;

const BUCKET_SECONDS: [f64; 7] = [0.001, 0.005, 0.025, 0.05, 0.25, 1.0, 10.0];

#[derive(Default)]
pub(super) struct Metrics(Mutex<Requests>);

#[derive(Clone, Default)]
struct Requests {
    by_route_and_status: BTreeMap<(String, u16), u64>,
    at_most: [u64; BUCKET_SECONDS.len()],
    seconds: f64,
}

pub(super) async fn observe(
    State(metrics): State<Arc<Metrics>>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    let route = request
        .extensions()
        .get()
        .map_or("other", MatchedPath::as_str)
        .to_owned();
    let (method, uri) = (request.method().clone(), request.uri().clone());
    let start = Instant::now();
    let response = next.run(request).await;
    let (elapsed, status) = (start.elapsed(), response.status().as_u16());
    tracing::info!(target: "request", "{} {method} {} {status} {elapsed:.1?}", client.ip(), uri.path());

    let requests = &mut *metrics.0.lock();
    *requests
        .by_route_and_status
        .entry((route, status))
        .or_default() += 1;
    requests.seconds += elapsed.as_secs_f64();
    for (count, bound) in requests.at_most.iter_mut().zip(BUCKET_SECONDS) {
        *count += u64::from(elapsed.as_secs_f64() <= bound);
    }
    response
}

pub(super) async fn export(
    State(app): Shared,
    Extension(metrics): Extension<Arc<Metrics>>,
) -> Result<Response> {
    let states = app.store.state_counts().await?;
    let jobs = app.store.job_counts().await?;
    let requests = metrics.0.lock().clone();
    let total: u64 = requests.by_route_and_status.values().sum();
    let crashes: u64 = states.iter().map(|count| count.crashes).sum();

    let buckets = BUCKET_SECONDS.iter().zip(requests.at_most);
    let buckets = buckets.map(|(bound, count)| format!("_bucket{{le=\"{bound}\"}} {count}"));
    let sums = [
        format!("_bucket{{le=\"+Inf\"}} {total}"),
        format!("_sum {}", requests.seconds),
        format!("_count {total}"),
    ];
    let text = [
        family(
            "crashes_total",
            "counter",
            "Crashes recorded.",
            [format!(" {crashes}")],
        ),
        family(
            "findings",
            "gauge",
            "Findings, by state.",
            states
                .iter()
                .map(|count| format!("{{state=\"{}\"}} {}", count.state, count.findings)),
        ),
        family(
            "jobs",
            "gauge",
            "Reduction jobs, by state.",
            jobs.iter()
                .map(|(state, count)| format!("{{state=\"{state}\"}} {count}")),
        ),
        family(
            "http_requests_total",
            "counter",
            "Requests, by route and status.",
            requests
                .by_route_and_status
                .iter()
                .map(|((route, status), count)| {
                    format!("{{route=\"{route}\",status=\"{status}\"}} {count}")
                }),
        ),
        family(
            "http_request_duration_seconds",
            "histogram",
            "Time to answer.",
            buckets.chain(sums),
        ),
    ];
    Ok((
        [(header::CONTENT_TYPE, "text/plain; version=0.0.4")],
        text.concat(),
    )
        .into_response())
}

/// Each sample is what follows the name on its line.
fn family(name: &str, kind: &str, help: &str, samples: impl IntoIterator<Item = String>) -> String {
    let head = format!("# HELP mirfuzz_{name} {help}\n# TYPE mirfuzz_{name} {kind}\n");
    samples.into_iter().fold(head, |text, sample| {
        text + &format!("mirfuzz_{name}{sample}\n")
    })
}
