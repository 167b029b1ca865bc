//! MultiSEM (Tang et al., "Semantic patch embedding for security detection"): convolutions over
//! a commit's tokens, lines and description, joined by attention.
//!
//! It reads only text, so it scores any language and bare patches. `docs/multisem.md` maps the
//! paper's equations to this crate.

mod encoder;
mod input;
mod kernels;
mod network;
mod options;
pub mod view;

use anyhow::{Context, Result};
use patchsift_commit::Commit;
use patchsift_model::corpus::Split;
use patchsift_model::{Bundle, Judgement, Model, Training};
use patchsift_neural::{Cpu, Data, TrainerOptions, Vocabulary, WordCounts, fit, logit, map_views};

pub use options::{Options, Pooling};

use input::Input;
use network::{Design, Layers};
use view::View;

pub const KIND: &str = "multisem";
const VOCABULARY: &str = "vocabulary";

struct MultiSem {
    design: Design,
    layers: Layers<Cpu>,
}

impl Model for MultiSem {
    fn judge(&self, commit: &Commit) -> Judgement {
        logit(&self.layers, &self.design.input(commit)).into()
    }
}

impl Design {
    fn input(&self, commit: &Commit) -> Input {
        Input::of(&View::of(commit, &self.options), &self.vocabulary, &self.options)
    }
}

pub fn train(options: &Options, trainer: &TrainerOptions, training: Training) -> Result<Bundle> {
    options.check()?;
    trainer.check()?;
    let Training { corpus, progress, .. } = training;
    let view = |commit| View::of(&commit, options);
    let views = corpus.view(Split::Train, training.train, false, progress, view)?;
    let mut counts = WordCounts::default();
    for viewed in &views {
        viewed.rows.iter().for_each(|(_, view)| counts.add(&viewed.project.name, view.all_words()));
    }
    let vocabulary = counts.vocabulary(options.vocabulary_size);
    let design = Design { options: options.clone(), vocabulary };

    let input = |commit| design.input(&commit);
    let data = Data {
        train: map_views(views, |view| Input::of(&view, &design.vocabulary, options)),
        validation: corpus.view(Split::Validation, training.validation, false, progress, input)?,
    };
    let mut bundle = Bundle::new(KIND, options)?;
    fit(&design, &data, trainer, training)?.store(&mut bundle);
    design.vocabulary.store(VOCABULARY, &mut bundle);
    Ok(bundle)
}

pub fn load(bundle: &Bundle) -> Result<impl Model + use<>> {
    let options: Options = bundle.settings()?;
    options.check().context("the bundle's settings are out of range: train it again")?;
    let design = Design { options, vocabulary: Vocabulary::load(VOCABULARY, bundle)? };
    Ok(MultiSem { layers: patchsift_neural::load(&design, bundle)?, design })
}
