//! Everything that a run has learned so far, and its checkpoint file.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use patchsift_model::{Bundle, write_atomically};
use serde::{Deserialize, Serialize};

use super::adam::Adam;
use crate::Weights;

const KIND: &str = "checkpoint";

pub(super) struct State {
    pub position: Position,
    pub weights: Weights,
    pub average: Weights,
    pub best: Weights,
    pub adam: Adam,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Position {
    /// A hash of the options, the data and the first weights.
    fingerprint: u64,
    pub epochs_done: usize,
    /// Within the epoch under way.
    pub batches_done: usize,
    pub epoch_loss: f64,
    pub steps: u64,
    pub best_epoch: usize,
    pub best_figure: Option<f64>,
}

impl State {
    pub fn new(weights: Weights, fingerprint: u64) -> Self {
        Self {
            position: Position { fingerprint, ..Position::default() },
            average: weights.clone(),
            best: weights.clone(),
            adam: Adam::new(&weights),
            weights,
        }
    }

    pub fn save(&mut self, path: &Path) -> Result<()> {
        let mut bundle = Bundle::new(KIND, &self.position)?;
        for (name, part) in self.parts() {
            part.store_exactly(name, &mut bundle);
        }
        write_atomically(path, &bundle.to_bytes()?)
    }

    pub fn resume(&mut self, path: &Path) -> Result<()> {
        let mut read = || {
            let bundle = Bundle::from_bytes(std::fs::read(path)?)?;
            let position: Position = bundle.settings()?;
            ensure!(
                position.fingerprint == self.position.fingerprint,
                "it was made with other options or other data"
            );
            self.position = position;
            self.parts().into_iter().try_for_each(|(name, part)| part.restore(name, &bundle))
        };
        read().with_context(|| {
            format!("cannot resume from {} (delete it to start again)", path.display())
        })
    }

    fn parts(&mut self) -> [(&'static str, &mut Weights); 5] {
        [
            ("weights", &mut self.weights),
            ("average", &mut self.average),
            ("best", &mut self.best),
            ("means", &mut self.adam.means),
            ("squares", &mut self.adam.squares),
        ]
    }
}
