//! Trains a model of any kind, and completes its bundle with thresholds and a manifest.

use anyhow::{Context, Result, ensure};
use patchsift_fast::{least_of_top, logits_out_of_fold};
use patchsift_model::bundle::{Manifest, ProjectUse, Thresholds};
use patchsift_model::corpus::{Record, Split};
use patchsift_model::metrics::typical_cut;
use patchsift_model::{Bundle, Corpus, Training};

use crate::Ranker;
use crate::evaluate::{self, Scored};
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
    let Training { corpus: whole, seed, progress, .. } = training;
    let hard = options.hard_share.map(|share| hard_part(share, options, training)).transpose()?;
    let corpus = hard.as_ref().unwrap_or(whole);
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

    let mut bundle = (kind.train)(options, Training { corpus, ..training })?;
    bundle.card.advisory_bonus = advisory_bonus;
    bundle.card.manifest = manifest;
    // Thresholds come from the stored, quantised weights, which are what users score with.
    let ranker = Ranker::new(kind.name, &bundle)?;
    let validation =
        evaluate::score(whole, Split::Validation, training.validation, &[ranker], true, progress)?
            .remove(0);
    let cut = |share| typical_cut(&validation.projects, share).context(NO_NEGATIVES);
    bundle.card.thresholds = Thresholds { high: cut(HIGH_SHARE)?, medium: cut(MEDIUM_SHARE)? };
    Ok(Trained { bundle, validation })
}

/// The commits that a later stage of a cascade will meet: those that `fast` rates as highly as
/// the top `share` of the unlabelled ones. The very top is left out, as `fast` itself leaves it.
fn hard_part(share: f32, options: &ModelOptions, training: Training) -> Result<Corpus> {
    let Training { corpus, progress, .. } = training;
    ensure!(
        share > options.fast.suspects && share <= 1.0,
        "--hard-share must be above --suspects, and at most 1"
    );
    let logits = logits_out_of_fold(&options.fast, training)?;
    let [gate, suspect] = [share, options.fast.suspects].map(|share| least_of_top(&logits, share));
    ensure!(gate.is_finite(), "--hard-share needs the unlabelled commits of two or more projects");
    let is_hard = |record: &Record, logit: &f32| {
        *logit >= gate && (record.label.is_positive() || *logit < suspect)
    };

    let fast = Ranker::open(patchsift_fast::KIND)?;
    let logit = |commit| fast.model().judge(&commit).logit;
    let validation = corpus.view(Split::Validation, training.validation, false, progress, logit)?;
    let least = least_of_top(&validation, share);
    Ok(corpus.clone().keeping(logits, is_hard).keeping(validation, |_, logit| *logit >= least))
}
