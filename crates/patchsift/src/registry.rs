//! Every kind of model, with the weights that ship for it.

use anyhow::{Context, Result};
use patchsift_model::{Bundle, Model, Training};

pub const DEFAULT: &str = patchsift_fast::KIND;

pub struct Kind {
    pub name: &'static str,
    pub summary: &'static str,
    /// The embedded bundle.
    pub weights: &'static [u8],
    pub load: fn(&Bundle) -> Result<Box<dyn Model>>,
    pub train: fn(&ModelOptions, Training) -> Result<Bundle>,
}

/// The training options of all kinds.
#[derive(clap::Args)]
pub struct ModelOptions {
    #[command(flatten, next_help_heading = "Options of fast")]
    pub fast: patchsift_fast::Options,
    #[command(flatten, next_help_heading = "Options of the neural models")]
    pub trainer: patchsift_neural::TrainerOptions,
    #[command(flatten, next_help_heading = "Options of multisem")]
    pub multisem: patchsift_multisem::Options,
    #[command(flatten, next_help_heading = "Options of espi")]
    pub espi: patchsift_espi::Options,
}

pub static KINDS: &[Kind] = &[
    Kind {
        name: patchsift_fast::KIND,
        summary: "logistic regression over the message, diff and paths",
        weights: include_bytes!("../../../weights/fast.safetensors"),
        load: |bundle| Ok(Box::new(patchsift_fast::load(bundle)?)),
        train: |options, training| patchsift_fast::train(&options.fast, training),
    },
    Kind {
        name: patchsift_multisem::KIND,
        summary: "convolutions and attention over tokens, lines and the message",
        weights: include_bytes!("../../../weights/multisem.safetensors"),
        load: |bundle| Ok(Box::new(patchsift_multisem::load(bundle)?)),
        train: |options, training| {
            patchsift_multisem::train(&options.multisem, &options.trainer, training)
        },
    },
    Kind {
        name: patchsift_espi::KIND,
        summary: "AST paths in the changed functions, and the message's dependency graph",
        weights: include_bytes!("../../../weights/espi.safetensors"),
        load: |bundle| Ok(Box::new(patchsift_espi::load(bundle)?)),
        train: |options, training| patchsift_espi::train(&options.espi, &options.trainer, training),
    },
];

pub fn find(name: &str) -> Result<&'static Kind> {
    KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(name)).with_context(|| {
        let names: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
        format!("there is no model called `{name}`: this release has {}", names.join(", "))
    })
}
