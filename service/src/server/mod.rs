//! The HTTP server: starting it, stopping it, and what every request passes through.

mod access;
mod metrics;
mod rate;
mod responses;
mod webhook;

use std::net::{SocketAddr, TcpListener};
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, State};
use axum::middleware::{from_fn, from_fn_with_state};
use axum::routing::get;
use axum::{Extension, Router};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::jobs::Queue;
use crate::shutdown::Shutdown;
use crate::web::{App, Shared};
use crate::{Database, Error, Reducer, Rejection, Result, api, dashboard, http, limits};
use metrics::Metrics;
use rate::Limiter;

/// Each SQLite connection has a thread of its own besides.
const MAX_THREADS: usize = 4;
/// How long requests in flight may take to finish.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct ServerOptions {
    /// A host and a port. Port 0 takes any free one.
    pub listen: String,
    /// The address that people reach the server at, for the links in the feed and the webhook.
    pub public_url: Option<String>,
    /// Gets a POST for each finding that is new or reopened.
    pub webhook: Option<String>,
    /// Requests a second from one address.
    pub rate_limit: NonZero<u32>,
    /// Without one, the server takes no reduction jobs.
    pub reducer: Option<Reducer>,
}

impl ServerOptions {
    pub const DEFAULT_LISTEN: &str = "127.0.0.1:8642";
    pub const DEFAULT_RATE_LIMIT: NonZero<u32> = NonZero::new(5000).unwrap();

    pub fn new(listen: &str) -> ServerOptions {
        ServerOptions {
            listen: listen.to_owned(),
            public_url: None,
            webhook: None,
            rate_limit: ServerOptions::DEFAULT_RATE_LIMIT,
            reducer: None,
        }
    }
}

/// A server that runs on threads of its own. Dropping it lets the requests in flight finish.
pub struct Server {
    address: SocketAddr,
    stop: watch::Sender<bool>,
    tasks: JoinSet<()>,
    database: Database,
}

impl Server {
    /// Binds the address before it touches the database, and returns once it is serving.
    pub fn start(database: &Path, options: ServerOptions) -> Result<Server> {
        let ServerOptions {
            listen,
            public_url,
            webhook,
            rate_limit,
            reducer,
        } = options;
        public_url
            .iter()
            .chain(&webhook)
            .try_for_each(|url| http::check_url(url))?;
        let listener = TcpListener::bind(&listen).map_err(|cause| Error::Listen {
            address: listen,
            cause,
        })?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;

        let mut scratch = std::path::absolute(database)?.into_os_string();
        scratch.push("-jobs");
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
        let database = Database::with_threads(database, threads.min(MAX_THREADS))?;
        let store = &database.store;
        if !access::is_loopback(address.ip()) && !database.wait(store.has_tokens())? {
            return Err(Error::TokensRequired(address));
        }
        if public_url.is_some() && !database.wait(store.is_closed())? {
            tracing::warn!(
                "no token is needed, so whoever reaches the public address can change findings"
            );
        }
        let app = Arc::new(App {
            store: store.clone(),
            queue: reducer
                .map(|reducer| Queue::new(store.clone(), reducer, scratch.into()))
                .transpose()?,
            public_url: public_url.map(|url| url.trim_end_matches('/').to_owned()),
            address,
            passes: Default::default(),
        });
        let (stop, stopped) = watch::channel(false);
        let tasks = database.wait(spawn(
            router(app.clone(), rate_limit),
            app,
            listener,
            webhook,
            Shutdown(stopped),
        ))?;
        Ok(Server {
            address,
            stop,
            tasks,
            database,
        })
    }

    /// With the real port, if port 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Serves until SIGINT or SIGTERM.
    pub fn wait(self) -> Result<()> {
        self.database.wait(async {
            let mut interrupt = signal(SignalKind::interrupt())?;
            let mut terminate = signal(SignalKind::terminate())?;
            tokio::select! {
                _ = interrupt.recv() => Ok(()),
                _ = terminate.recv() => Ok(()),
            }
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop.send_replace(true);
        let tasks = std::mem::take(&mut self.tasks);
        let finished = async { tokio::time::timeout(SHUTDOWN_TIMEOUT, tasks.join_all()).await };
        if self.database.wait(finished).is_err() {
            tracing::warn!("stopped without waiting for the last requests");
        }
    }
}

async fn spawn(
    router: Router,
    app: Arc<App>,
    listener: TcpListener,
    webhook: Option<String>,
    shutdown: Shutdown,
) -> Result<JoinSet<()>> {
    let mut tasks = JoinSet::new();
    if let Some(url) = webhook {
        app.store.subscribe(&url).await?;
        tasks.spawn(webhook::deliver(app.clone(), url, shutdown.clone()));
    }
    let (worker, stopping) = (app.clone(), shutdown.clone());
    tasks.spawn(async move {
        if let Some(queue) = &worker.queue {
            queue.work(stopping).await;
        }
    });
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let service = router.into_make_service_with_connect_info::<SocketAddr>();
    let serving = axum::serve(listener, service)
        .with_graceful_shutdown(async move { shutdown.begun().await });
    tasks.spawn(async {
        if let Err(error) = serving.await {
            tracing::error!("the server failed: {error}");
        }
    });
    Ok(tasks)
}

/// A request meets the last layer first.
fn router(app: Arc<App>, rate_limit: NonZero<u32>) -> Router {
    let (limiter, metrics) = (
        Arc::new(Limiter::new(rate_limit)),
        Arc::<Metrics>::default(),
    );
    let export = get(metrics::export).layer(Extension(metrics.clone()));
    Router::new()
        .merge(api::routes())
        .merge(dashboard::routes())
        .route("/metrics", export.clone())
        .route("/api/v1/metrics", export)
        .fallback(async || Error::from(Rejection::NoPage))
        .layer(DefaultBodyLimit::max(limits::BODY_BYTES))
        .layer(from_fn_with_state(app.clone(), access::check))
        .merge(dashboard::assets())
        .route("/healthz", get(health))
        .route("/api/v1/healthz", get(health))
        .layer(from_fn_with_state(limiter, rate::limit))
        .layer(from_fn(responses::finish))
        .layer(from_fn_with_state(metrics, metrics::observe))
        .with_state(app)
}

async fn health(State(app): Shared) -> Result<&'static str> {
    app.store.ping().await.map(|()| "ok\n")
}
