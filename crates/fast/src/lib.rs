//! The `fast` model: logistic regression over TF-IDF features of the message, diff and paths.

mod correction;
mod evidence;
mod features;
mod regression;
mod terms;
mod train;
mod vocabulary;
mod weaknesses;

use anyhow::Result;
use patchsift_commit::Commit;
use patchsift_model::{Bundle, Explanation, Judgement, Model};
use serde::{Deserialize, Serialize};

pub use correction::{Correction, correct};
use terms::Terms;
pub use train::{Options, train};
use vocabulary::Vocabulary;
use weaknesses::Weaknesses;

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
    weaknesses: Weaknesses,
}

pub fn load(bundle: &Bundle) -> Result<impl Model + use<>> {
    let vocabulary = Vocabulary::load(bundle)?;
    Ok(Fast {
        weights: bundle.floats("weights", &[vocabulary.len()])?,
        bias: bundle.settings::<Settings>()?.bias,
        weaknesses: Weaknesses::load(bundle)?,
        vocabulary,
    })
}

impl Model for Fast {
    fn judge(&self, commit: &Commit) -> Judgement {
        let vector = self.vocabulary.vector(&Terms::of(commit));
        (regression::dot(&self.weights, &vector) + self.bias).into()
    }

    fn explain(&self, commit: &Commit) -> Explanation {
        evidence::explain(self, commit)
    }
}
