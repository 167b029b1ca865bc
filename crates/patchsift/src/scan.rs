//! Scores the commits of several inputs and ranks them.

use std::path::PathBuf;
use std::sync::Mutex;

use patchsift_model::Progress;

use crate::{Finding, Input, Ranker, Scope, Tally};

pub struct Report {
    /// Best first. Equal scores keep the order of their inputs.
    pub findings: Vec<Finding>,
    pub tally: Tally,
}

/// Keeps the `top` findings, or all. An input that cannot be read is tallied and stops nothing.
pub fn scan(
    inputs: &[PathBuf],
    scope: &Scope,
    ranker: &Ranker,
    top: Option<usize>,
    progress: &dyn Progress,
) -> Report {
    let scope = Scope { with_source: ranker.needs_source(), ..scope.clone() };
    let best = Mutex::new(Best { top: top.unwrap_or(usize::MAX), kept: Vec::new() });
    let mut tally = Tally::default();
    for (number, given) in inputs.iter().enumerate() {
        match Input::open(given) {
            Ok(input) => input.read(&scope, &mut tally, progress, |position, source, commit| {
                let finding = ranker.assess(&commit, source);
                best.lock()
                    .expect("no thread panics with the lock")
                    .offer((number, position), finding);
            }),
            Err(error) => tally.fail(&error.to_string(), error.root_cause()),
        }
    }
    let mut best = best.into_inner().expect("no thread panics with the lock");
    best.trim();
    Report { findings: best.kept.into_iter().map(|(_, finding)| finding).collect(), tally }
}

/// Holds at most twice `top` findings, so that memory does not grow with the history.
struct Best {
    top: usize,
    kept: Vec<((usize, usize), Finding)>,
}

impl Best {
    fn offer(&mut self, order: (usize, usize), finding: Finding) {
        self.kept.push((order, finding));
        if self.kept.len() / 2 >= self.top {
            self.trim();
        }
    }

    fn trim(&mut self) {
        self.kept.sort_by(|(a_order, a), (b_order, b)| {
            b.score.total_cmp(&a.score).then(a_order.cmp(b_order))
        });
        self.kept.truncate(self.top);
    }
}
