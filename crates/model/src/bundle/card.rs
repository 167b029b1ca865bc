//! What a bundle says about itself.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Card {
    /// The model's name in the registry.
    pub kind: String,
    pub settings: serde_json::Value,
    /// Added to the logit of a code change that names an advisory.
    pub advisory_bonus: f64,
    pub thresholds: Thresholds,
    pub manifest: Manifest,
}

/// The least score of each confidence level.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Thresholds {
    pub high: f64,
    pub medium: f64,
}

/// The data behind the weights.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    pub seed: u64,
    pub train: Vec<ProjectUse>,
    pub validation: Vec<ProjectUse>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProjectUse {
    pub project: String,
    pub fixes: usize,
    pub others: usize,
    /// XXH3-64 of the ids and labels that were used.
    pub digest: String,
}
