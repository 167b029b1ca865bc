//! The JSON API and the triage page. Nothing here clones a URL or reads a path that a request names.

mod api;
mod diff;
mod failure;
mod guard;
mod metrics;
mod page;
mod score;
mod stores;

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use patchsift::Ranker;
use patchsift_watch::Store;
use tokio::sync::Semaphore;

use failure::Failure;
use guard::Guard;

/// Further clients wait in the kernel's queue.
const MOST_CONNECTIONS: usize = 512;
/// For a request's head, and again for its body.
const PATIENCE: Duration = Duration::from_secs(30);
const MOST_HEAD_BYTES: usize = 64 << 10;

pub struct Server {
    listener: TcpListener,
    guard: Guard,
}

struct App {
    guard: Guard,
    stores: stores::Stores,
    scorer: score::Scorer,
    metrics: metrics::Metrics,
}

type State = axum::extract::State<Arc<App>>;

impl Server {
    /// Refuses an address other than loopback unless there is a token.
    pub fn bind(address: SocketAddr, token: Option<&str>) -> Result<Self> {
        let guard = Guard::new(address.ip(), token)?;
        let listener =
            TcpListener::bind(address).with_context(|| format!("cannot listen on {address}"))?;
        Ok(Self { listener, guard })
    }

    pub fn address(&self) -> Result<SocketAddr> {
        Ok(self.listener.local_addr()?)
    }

    /// Serves until the process ends. `log` is told of the database's faults.
    pub fn run(self, store: Store, ranker: Ranker, log: fn(&str)) -> Result<()> {
        let app = Arc::new(App {
            guard: self.guard,
            stores: stores::Stores::new(store, log)?,
            scorer: score::Scorer::new(ranker),
            metrics: metrics::Metrics::default(),
        });
        self.listener.set_nonblocking(true)?;
        // Scoring and queries run on other threads, so one is enough here.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(accept(self.listener, routes(app)))
    }
}

fn routes(app: Arc<App>) -> Router {
    page::routes()
        .route("/api/score", post(score::score))
        .route("/api/repositories", get(api::repositories))
        .route("/api/findings", get(api::findings))
        .route("/api/findings/{id}", get(api::finding).patch(api::decide))
        .route("/api/timeline", get(api::timeline))
        .route("/api/verdicts.csv", get(api::verdicts))
        .route("/feed.atom", get(api::feed))
        .route(guard::OPEN_PATH, get(api::health))
        .route("/metrics", get(metrics::report))
        .fallback(async || {
            Failure::new(StatusCode::NOT_FOUND, "there is no such path: see /openapi.json")
        })
        .layer(from_fn_with_state(app.clone(), guard::check))
        .layer(from_fn_with_state(app.clone(), metrics::count))
        .with_state(app)
}

/// axum's own loop has no limit on connections, and none on the time that a head may take.
async fn accept(listener: TcpListener, routes: Router) -> Result<()> {
    let mut listener = tokio::net::TcpListener::from_std(listener)?;
    let room = Arc::new(Semaphore::new(MOST_CONNECTIONS));
    loop {
        let place = room.clone().acquire_owned().await?;
        let (stream, _) = axum::serve::Listener::accept(&mut listener).await;
        _ = stream.set_nodelay(true);
        let connection = hyper::server::conn::http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(PATIENCE)
            .max_buf_size(MOST_HEAD_BYTES)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes.clone()));
        tokio::spawn(async move {
            _ = connection.await;
            drop(place);
        });
    }
}
