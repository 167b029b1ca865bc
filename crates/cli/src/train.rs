//! `patchsift train`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use patchsift::registry::{self, ModelOptions};
use patchsift::train::{Trained, train};
use patchsift::{Day, evaluate};
use patchsift_model::corpus::{Sample, Split};
use patchsift_model::{Corpus, Training, write_atomically};

use crate::progress::Bar;
use crate::{Exit, print, share};

#[derive(clap::Args)]
pub struct Args {
    /// A corpus with train and validation splits; with --adapt, any corpus or a label list
    corpus: PathBuf,
    /// The kind of model [default: fast]; with --adapt, the model to start from [default: that of scan]
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Correct a model by your verdicts, and keep the old one unless held-out verdicts show a gain
    #[arg(long, conflicts_with_all = ["share", "validation_share", "negatives", "until", "advisory_bonus"])]
    adapt: bool,
    /// The bundle to write. A run that was killed resumes from <BUNDLE>.checkpoint
    #[arg(long, short, value_name = "BUNDLE")]
    out: PathBuf,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Use only this share of the train split
    #[arg(long, default_value_t = 1.0, value_parser = share)]
    share: f64,
    /// Use only this share of the validation split
    #[arg(long, default_value_t = 1.0, value_parser = share, value_name = "SHARE")]
    validation_share: f64,
    /// Use at most this many of each project's unlabelled commits, in both splits
    #[arg(long, value_name = "N")]
    negatives: Option<usize>,
    /// Learn only from commits up to this day
    #[arg(long, value_name = "DAY")]
    until: Option<Day>,
    /// Added to the log-odds of a code change that names an advisory
    #[arg(long, default_value_t = 4.0, value_name = "LOGIT")]
    advisory_bonus: f64,
    #[command(flatten)]
    options: ModelOptions,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        // Found out now, not after hours of training.
        let folder = std::path::absolute(&self.out)?.with_file_name("");
        ensure!(!self.out.is_dir(), "{} is a folder: give --out a file's name", self.out.display());
        tempfile::tempfile_in(&folder)
            .with_context(|| format!("cannot write to {}", folder.display()))?;

        if self.adapt {
            let model = self.model.as_deref().unwrap_or(registry::DEFAULT);
            return crate::adapt::run(&self.corpus, model, &self.out, self.seed);
        }

        let kind = registry::find(self.model.as_deref().unwrap_or("fast"))?;
        ensure!(self.advisory_bonus.is_finite(), "--advisory-bonus must be a number");
        let dates = Day::span(None, self.until)?;
        let corpus =
            evaluate::within(Corpus::open(&self.corpus)?, Split::Train, dates, &Bar::new())?;
        let checkpoint = self.out.with_added_extension("checkpoint");
        let bar = Bar::new();
        let training = Training {
            corpus: &corpus,
            train: Sample { negatives: self.negatives, share: self.share },
            validation: Sample { negatives: self.negatives, share: self.validation_share },
            seed: self.seed,
            checkpoint: &checkpoint,
            progress: &bar,
        };
        let Trained { bundle, validation } =
            train(kind, &self.options, self.advisory_bonus, training)?;
        drop(bar);
        let bytes = bundle.to_bytes()?;
        write_atomically(&self.out, &bytes)?;
        if checkpoint.exists() {
            std::fs::remove_file(&checkpoint)?;
        }

        let headline = ["accuracy", "f1", "r1", "r5", "auc", "silent_r5"];
        let figures =
            validation.figures(0.5).into_iter().filter(|figure| headline.contains(&figure.name));
        let figures: Vec<String> = figures
            .filter_map(|figure| Some(format!("{} {:.3}", figure.name, figure.value?)))
            .collect();
        print::remark(format_args!(
            "Wrote {} ({} kB). Validation: {}.",
            self.out.display(),
            bytes.len() / 1000,
            figures.join(", ")
        ));
        Ok(Exit::EverythingRead)
    }
}
