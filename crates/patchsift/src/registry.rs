//! Every kind of model, with the weights that ship for it.

use std::path::Path;

use anyhow::{Context, Result, bail};
use patchsift_model::{Bundle, Model, Training};

pub const DEFAULT: &str = patchsift_cascade::KIND;

pub struct Kind {
    pub name: &'static str,
    pub summary: &'static str,
    /// The embedded bundle. Without one, it is the default's stage of this kind.
    weights: Option<&'static [u8]>,
    load: fn(&Bundle) -> Result<Box<dyn Model>>,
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
    #[command(flatten, next_help_heading = "Options of encoder")]
    pub encoder: patchsift_encoder::Options,
    #[command(flatten, next_help_heading = "Options of cascade")]
    pub cascade: patchsift_cascade::Options,
}

pub static KINDS: &[Kind] = &[
    Kind {
        name: patchsift_cascade::KIND,
        summary: "fast, with the trend of recent commits nearby",
        weights: Some(include_bytes!("../../../weights/cascade.safetensors")),
        load: |bundle| Ok(Box::new(patchsift_cascade::load(bundle, load)?)),
        train: |options, training| {
            let stages = options.cascade.stage.iter().map(|stage| bundle(stage));
            let stages = stages.collect::<Result<Vec<_>>>()?;
            patchsift_cascade::train(&options.cascade, &stages, load, training)
        },
    },
    Kind {
        name: patchsift_fast::KIND,
        summary: "logistic regression over the message, diff and paths",
        weights: None,
        load: |bundle| Ok(Box::new(patchsift_fast::load(bundle)?)),
        train: |options, training| patchsift_fast::train(&options.fast, training),
    },
    Kind {
        name: patchsift_multisem::KIND,
        summary: "convolutions and attention over tokens, lines and the message",
        weights: Some(include_bytes!("../../../weights/multisem.safetensors")),
        load: |bundle| Ok(Box::new(patchsift_multisem::load(bundle)?)),
        train: |options, training| {
            patchsift_multisem::train(&options.multisem, &options.trainer, training)
        },
    },
    Kind {
        name: patchsift_espi::KIND,
        summary: "AST paths in the changed functions, and the message's dependency graph",
        weights: Some(include_bytes!("../../../weights/espi.safetensors")),
        load: |bundle| Ok(Box::new(patchsift_espi::load(bundle)?)),
        train: |options, training| patchsift_espi::train(&options.espi, &options.trainer, training),
    },
    Kind {
        name: patchsift_encoder::KIND,
        summary: "a transformer over the message and the most telling lines",
        weights: Some(include_bytes!("../../../weights/encoder.safetensors")),
        load: |bundle| Ok(Box::new(patchsift_encoder::load(bundle)?)),
        train: |options, training| {
            patchsift_encoder::train(&options.encoder, &options.trainer, training)
        },
    },
];

pub fn find(name: &str) -> Result<&'static Kind> {
    KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(name)).with_context(|| {
        let names: Vec<_> = KINDS.iter().map(|kind| kind.name).collect();
        format!("there is no model called `{name}`: this release has {}", names.join(", "))
    })
}

/// An embedded bundle by its name, or else a bundle file.
pub fn bundle(name_or_path: &str) -> Result<Bundle> {
    let bundle = match find(name_or_path) {
        Ok(Kind { weights: Some(weights), .. }) => Bundle::from_bytes(*weights),
        Ok(Kind { name, .. }) => {
            let stages = patchsift_cascade::stages(&bundle(DEFAULT)?)?;
            stages.into_iter().find(|stage| stage.card.kind == *name).context("it is not embedded")
        }
        Err(unknown) if !Path::new(name_or_path).exists() => {
            bail!("{unknown}, and no bundle file has that path")
        }
        Err(_) => std::fs::read(name_or_path).map_err(Into::into).and_then(Bundle::from_bytes),
    };
    bundle.with_context(|| name_or_path.to_owned())
}

pub fn load(bundle: &Bundle) -> Result<Box<dyn Model>> {
    (find(&bundle.card.kind)?.load)(bundle)
}
