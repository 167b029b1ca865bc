//! Figures for Prometheus.

use std::time::Instant;

use axum::extract::{MatchedPath, Request, State as With};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use patchsift_watch::{Store, Summary};
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::State;
use crate::failure::{Answer, Failure};

const FORMAT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// By route and status, so that no request can add a series of its own.
pub(crate) struct Metrics(Family<[(&'static str, String); 2], Histogram>);

impl Default for Metrics {
    fn default() -> Self {
        Self(Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 4.0, 7))))
    }
}

pub(crate) async fn count(With(app): State, request: Request, next: Next) -> Response {
    let route =
        request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let started = Instant::now();
    let response = next.run(request).await;
    let labels = [("route", route), ("status", response.status().as_str().into())];
    app.metrics.0.get_or_create(&labels).observe(started.elapsed().as_secs_f64());
    response
}

pub(crate) async fn report(With(app): State) -> Answer<impl IntoResponse> {
    let repositories = app.stores.with(Store::repositories).await?;
    let mut registry = Registry::with_prefix("patchsift");
    registry.register("request_seconds", "Time to answer", app.metrics.0.clone());
    let mut total = |name: &str, help: &str, count: fn(&Summary) -> i64| {
        registry.register(name, help, ConstGauge::new(repositories.iter().map(count).sum::<i64>()));
    };
    total("repositories", "Watched repositories", |_| 1);
    total("repositories_failing", "Those that the latest run left behind", |one| {
        one.error.is_some().into()
    });
    total("commits", "Scored commits", |one| one.commits);
    total("findings", "Findings", |one| one.findings);
    total("findings_open", "Findings with no verdict", |one| one.open);
    total("findings_unsent", "Findings that the webhook has yet to accept", |one| one.unsent);
    let mut text = String::new();
    encode(&mut text, &registry)
        .map_err(|error| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, error))?;
    Ok(([(header::CONTENT_TYPE, FORMAT)], text))
}
