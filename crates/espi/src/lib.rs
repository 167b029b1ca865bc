//! E-SPI (Wu et al., "Enhancing Security Patch Identification by Capturing Structures in Commits"):
//! AST paths for the code, a dependency graph for the message, and one classifier over both.
//!
//! `docs/espi.md` maps each equation to its code.

mod code;
mod design;
mod kernel;
mod message;
mod network;
mod options;
mod tokens;
mod trie;
mod views;

use anyhow::Result;
use patchsift_commit::Commit;
use patchsift_model::corpus::Split;
use patchsift_model::{Bundle, Judgement, Model, Training};
use patchsift_neural::{Cpu, Data, TrainerOptions};

pub use options::Options;
pub use views::{EndView, FunctionView, PathView, Views};

use design::{Design, Example};
use network::Network;

pub const KIND: &str = "espi";

/// The size of every embedding and every hidden state (section 4.4).
const WIDTH: usize = 128;

pub fn train(options: &Options, trainer: &TrainerOptions, training: Training) -> Result<Bundle> {
    options.check()?;
    trainer.check()?;
    let read = |split, sample| {
        let view = |commit| Example::of(&commit, options);
        training.corpus.view(split, sample, !options.message_only, training.progress, view)
    };
    let data = Data {
        train: read(Split::Train, training.train)?,
        validation: read(Split::Validation, training.validation)?,
    };
    let design = Design::from_examples(options, &data.train);
    let mut bundle = design.to_bundle()?;
    patchsift_neural::fit(&design, &data, trainer, training)?.store(&mut bundle);
    Ok(bundle)
}

pub fn load(bundle: &Bundle) -> Result<impl Model + use<>> {
    let design = Design::from_bundle(bundle)?;
    Ok(Espi { network: patchsift_neural::load(&design, bundle)?, options: design.options })
}

struct Espi {
    options: Options,
    network: Network<Cpu>,
}

impl Model for Espi {
    fn judge(&self, commit: &Commit) -> Judgement {
        let example = Example::of(commit, &self.options);
        let note = match (example.changes.functions.is_empty(), example.words.is_empty()) {
            (false, _) => None,
            (true, true) => Some("nothing to score it on: the model read no words and no code"),
            (true, false) if self.options.message_only => None,
            (true, false) => {
                Some("scored on its message alone: no code in a language that E-SPI parses")
            }
        };
        Judgement { logit: patchsift_neural::logit(&self.network, &example), note }
    }

    fn needs_source(&self) -> bool {
        !self.options.message_only
    }
}
