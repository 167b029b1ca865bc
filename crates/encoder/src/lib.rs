//! A pretrained transformer, fine-tuned on the start of a commit's message and its most telling lines.
//!
//! It reads whole words of its own vocabulary, not the base's pieces, which makes a commit
//! shorter. A bundle can be distilled into one with fewer layers.

mod base;
mod lexicon;
mod network;
mod options;
mod view;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use patchsift_commit::Commit;
use patchsift_model::corpus::Split;
use patchsift_model::{Bundle, Judgement, Model, Training};

use patchsift_neural::{Cpu, Data, TrainerOptions, fit, logit};

pub use options::Options;

use base::Base;
use lexicon::{Lexicon, Words};
use network::{Design, Input, Layers};
use options::Sizes;
use view::View;

pub const KIND: &str = "encoder";

struct Encoder {
    design: Design,
    layers: Layers<Cpu>,
}

impl Model for Encoder {
    fn judge(&self, commit: &Commit) -> Judgement {
        logit(&self.layers, &self.design.input(commit)).into()
    }
}

impl Design {
    fn input(&self, commit: &Commit) -> Input {
        View::of(commit, &self.lexicon, self.sizes.tokens).tokens.into()
    }

    fn fine_tuning(folder: &Path, options: &Options, training: Training) -> Result<Self> {
        let base = Base::read(folder)?;
        let sizes = Sizes { tokens: options.encoder_tokens, ..base.sizes }.check()?;
        let Training { corpus, train, progress, .. } = training;
        let words =
            corpus.view(Split::Train, train, false, progress, |commit| Words::of(&commit))?;
        let lexicon = Lexicon::learn(&words);
        let pretrained = base.parameters(&lexicon.vocabulary, sizes.tokens)?;
        Ok(Self { sizes, lexicon, pretrained, teacher: None })
    }

    fn distilling(path: &Path) -> Result<Self> {
        let bundle = Bundle::from_bytes(std::fs::read(path)?)?;
        ensure!(bundle.card.kind == KIND, "it is a `{}` model, not an encoder", bundle.card.kind);
        let Encoder { design, layers } = Encoder::load(&bundle)?;
        Ok(Self { pretrained: bundle.matrices()?, teacher: Some(layers), ..design })
    }
}

impl Encoder {
    fn load(bundle: &Bundle) -> Result<Self> {
        let (sizes, lexicon) = (bundle.settings::<Sizes>()?.check()?, Lexicon::load(bundle)?);
        let design = Design { sizes, lexicon, pretrained: BTreeMap::new(), teacher: None };
        Ok(Self { layers: patchsift_neural::load(&design, bundle)?, design })
    }
}

pub fn train(options: &Options, trainer: &TrainerOptions, training: Training) -> Result<Bundle> {
    trainer.check()?;
    let base = options.base.as_ref().context("an encoder starts from a base: give --base")?;
    let design = if base.is_dir() {
        Design::fine_tuning(base, options, training)
    } else {
        Design::distilling(base)
    };
    let mut design = design.with_context(|| format!("--base {}", base.display()))?;
    if let Some(layers) = options.encoder_layers {
        ensure!(layers <= design.sizes.layers, "the base has only {} layers", design.sizes.layers);
        design.sizes = Sizes { layers, ..design.sizes }.check()?;
    }

    let Training { corpus, progress, .. } = training;
    let input = |commit| design.input(&commit);
    let data = Data {
        train: corpus.view(Split::Train, training.train, false, progress, input)?,
        validation: corpus.view(Split::Validation, training.validation, false, progress, input)?,
    };
    let mut bundle = Bundle::new(KIND, &design.sizes)?;
    fit(&design, &data, trainer, training)?.store(&mut bundle);
    design.lexicon.store(&mut bundle);
    Ok(bundle)
}

pub fn load(bundle: &Bundle) -> Result<impl Model + use<>> {
    Encoder::load(bundle)
}
