//! Scores posted patches, in bounded memory.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::extract::State as With;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use patchsift::output::json_row;
use patchsift::{Input, Ranker};
use serde::Serialize;
use tokio::sync::{Semaphore, oneshot};

use crate::State;
use crate::failure::{Answer, Failure, read_body};

const MOST_BYTES: usize = 8 << 20;
const MOST_COMMITS: usize = 1000;
/// The bodies that are read, waiting or being scored. A small one counts as the least.
const BUDGET_BYTES: usize = 64 << 20;
const LEAST_BYTES: usize = 256 << 10;
const GZIP_START: [u8; 2] = [0x1f, 0x8b];

pub(crate) struct Scorer {
    ranker: Ranker,
    budget: Arc<Semaphore>,
}

#[derive(Serialize)]
struct Scores<Row> {
    findings: Vec<Row>,
}

impl Scorer {
    pub fn new(ranker: Ranker) -> Self {
        Self { ranker, budget: Semaphore::new(BUDGET_BYTES).into() }
    }

    /// JSON, in the order of the patches.
    fn score(&self, patches: &[u8]) -> Answer<Vec<u8>> {
        let refuse = |cause: String| Failure::new(StatusCode::UNPROCESSABLE_ENTITY, cause);
        if patches.starts_with(&GZIP_START) {
            return Err(refuse("the body is gzipped: send it unpacked".into()));
        }
        let commits =
            Input::commits_in(patches, MOST_COMMITS).map_err(|error| refuse(error.to_string()))?;
        let findings: Vec<_> =
            commits.iter().map(|commit| self.ranker.finding(commit, "request")).collect();
        let findings =
            findings.iter().map(|finding| json_row(finding, &self.ranker.name)).collect();
        serde_json::to_vec(&Scores { findings }).map_err(|error| refuse(error.to_string()))
    }
}

pub(crate) async fn score(With(app): State, body: Body) -> Answer<impl IntoResponse> {
    let size = body.size_hint().upper().unwrap_or(MOST_BYTES as u64);
    if size > MOST_BYTES as u64 {
        return Err(Failure::too_large(MOST_BYTES));
    }
    let share =
        app.scorer.budget.clone().try_acquire_many_owned((size as u32).max(LEAST_BYTES as u32));
    let share = share.map_err(|_| Failure::overloaded())?;
    let patches = read_body(body, MOST_BYTES).await?;
    let (sender, scored) = oneshot::channel();
    rayon::spawn_fifo(move || {
        // A panic in rayon's pool would end the process.
        let score = std::panic::AssertUnwindSafe(|| app.scorer.score(&patches));
        if !sender.is_closed()
            && let Ok(outcome) = std::panic::catch_unwind(score)
        {
            _ = sender.send(outcome);
        }
        drop(share);
    });
    let json = scored
        .await
        .map_err(|_| Failure::new(StatusCode::INTERNAL_SERVER_ERROR, "scoring failed"))??;
    Ok(([(header::CONTENT_TYPE, "application/json")], json))
}
