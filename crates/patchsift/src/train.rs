//! Trains a model of any kind, and completes its bundle with thresholds and a manifest.

use anyhow::{Context, Result, ensure};
use patchsift_model::bundle::{Manifest, ProjectUse, Thresholds};
use patchsift_model::corpus::Split;
use patchsift_model::metrics::typical_cut;
use patchsift_model::{Bundle, Training};

use crate::Ranker;
use crate::evaluate::{self, Form, Scored};
use crate::registry::{Kind, ModelOptions};

/// The shares of a typical history that reach each confidence level.
const HIGH_SHARE: f64 = 0.01;
const MEDIUM_SHARE: f64 = 0.05;
const NO_NEGATIVES: &str = "thresholds are set on the validation split, which has no negatives: add some with `patchsift dataset --split validation`";

pub struct Trained {
    pub bundle: Bundle,
    pub validation: Scored,
}

pub fn train(
    kind: &Kind,
    options: &ModelOptions,
    advisory_bonus: f64,
    training: Training,
) -> Result<Trained> {
    let Training { corpus, seed, progress, .. } = training;
    let manifest = Manifest {
        seed,
        train: corpus.describe(Split::Train, training.train)?,
        validation: corpus.describe(Split::Validation, training.validation)?,
    };
    let has = |projects: &[ProjectUse], count: fn(&ProjectUse) -> usize| {
        projects.iter().any(|p| count(p) > 0)
    };
    ensure!(
        has(&manifest.train, |p| p.fixes) && has(&manifest.train, |p| p.others),
        "the train split needs both fixes and other commits: add them with `patchsift dataset`"
    );
    ensure!(has(&manifest.validation, |p| p.others), NO_NEGATIVES);

    let mut bundle = (kind.train)(options, training)?;
    bundle.card.advisory_bonus = advisory_bonus;
    // A cascade learns nothing from the train split, and names what its first stage learned from.
    let inherited = std::mem::take(&mut bundle.card.manifest.train);
    let train = if inherited.is_empty() { manifest.train } else { inherited };
    bundle.card.manifest = Manifest { train, ..manifest };
    // Thresholds come from the stored, quantised weights, which are what users score with.
    let ranker = Ranker::new(kind.name, &bundle)?;
    let validation = evaluate::score(
        corpus,
        Split::Validation,
        training.validation,
        &ranker,
        Form::Commit,
        progress,
    )?;
    let cut = |share| typical_cut(&validation.projects, share).context(NO_NEGATIVES);
    bundle.card.thresholds = Thresholds { high: cut(HIGH_SHARE)?, medium: cut(MEDIUM_SHARE)? };
    Ok(Trained { bundle, validation })
}
