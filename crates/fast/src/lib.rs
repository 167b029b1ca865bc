//! The `fast` model: logistic regression over TF-IDF features of the message, diff and paths.

mod features;
mod regression;
mod train;
mod vocabulary;

use anyhow::Result;
use patchsift_commit::Commit;
use patchsift_model::{Bundle, Judgement, Model};
use serde::{Deserialize, Serialize};

pub use train::{Options, train};
use vocabulary::Vocabulary;

pub const KIND: &str = "fast";

#[derive(Serialize, Deserialize)]
struct Settings {
    bias: f32,
    options: Options,
}

struct Fast {
    vocabulary: Vocabulary,
    weights: Vec<f32>,
    bias: f32,
}

pub fn load(bundle: &Bundle) -> Result<impl Model + use<>> {
    let vocabulary = Vocabulary::load(bundle)?;
    let weights = bundle.floats("weights", &[vocabulary.len()])?;
    Ok(Fast { vocabulary, weights, bias: bundle.settings::<Settings>()?.bias })
}

impl Model for Fast {
    fn judge(&self, commit: &Commit) -> Judgement {
        let vector = self.vocabulary.vector(&features::of(commit));
        (regression::dot(&self.weights, &vector) + self.bias).into()
    }
}
