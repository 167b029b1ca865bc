//! The training loop: epochs, early stopping and checkpoints.
//!
//! All chance is drawn from the seed and the position in the run, so neither a restart nor the
//! number of threads changes the result.

mod adam;
mod batches;
#[cfg(feature = "cuda")]
mod cuda;
mod options;
mod passes;
mod state;

use std::hash::{Hash, Hasher};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use burn::backend::Autodiff;
use burn::tensor::backend::AutodiffBackend;
use patchsift_model::Training;
use patchsift_model::corpus::Viewed;
use rand::SeedableRng;
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3;

pub use options::{Device, TrainerOptions};

use crate::word_vectors::WordVectors;
use crate::{Architecture, Compute, Cpu, Parameters, Random, Weights};
use batches::Example;
use state::State;

/// The running mean reads every weight, so it is not updated at every step.
const STEPS_PER_AVERAGING: usize = 16;

pub struct Data<V> {
    pub train: Vec<Viewed<V>>,
    pub validation: Vec<Viewed<V>>,
}

/// Changes every view in parallel, as from words to their ids.
pub fn map_views<T: Send, V: Send>(
    projects: Vec<Viewed<T>>,
    change: impl Fn(T) -> V + Sync,
) -> Vec<Viewed<V>> {
    let changed = projects.into_iter().map(|Viewed { project, rows }| {
        let rows = rows.into_par_iter().map(|(record, view)| (record, change(view))).collect();
        Viewed { project, rows }
    });
    changed.collect()
}

/// Trains from the start, or from `training.checkpoint`, and returns the best epoch's weights.
pub fn fit<A: Architecture>(
    architecture: &A,
    data: &Data<A::View>,
    options: &TrainerOptions,
    training: Training,
) -> Result<Weights> {
    options.check()?;
    let run = Run { architecture, data, options, training, commits_per_pass: A::COMMITS_PER_PASS };
    #[cfg(feature = "cuda")]
    if options.device == Device::Cuda {
        cuda::probe()?;
        let run = Run { commits_per_pass: options.batch_size, ..run };
        return run.finish::<Autodiff<burn::backend::Cuda>>();
    }
    run.finish::<Autodiff<Cpu>>()
}

struct Run<'a, A: Architecture> {
    architecture: &'a A,
    data: &'a Data<A::View>,
    options: &'a TrainerOptions,
    training: Training<'a>,
    commits_per_pass: usize,
}

impl<A: Architecture> Run<'_, A> {
    fn finish<B: Compute + AutodiffBackend<InnerBackend: Compute>>(&self) -> Result<Weights> {
        let Training { checkpoint, progress, .. } = self.training;
        let weights = self.first_weights()?;
        let fingerprint = self.fingerprint(&weights);
        let mut state = State::new(weights, fingerprint);
        if checkpoint.exists() {
            state.resume(checkpoint)?;
            let (epoch, batch) = (state.position.epochs_done + 1, state.position.batches_done + 1);
            progress.note(&format!("resuming at epoch {epoch}, batch {batch}"));
        }
        while state.position.epochs_done < self.options.epochs
            && state.position.epochs_done - state.position.best_epoch < self.options.patience
        {
            self.learn_epoch::<B>(&mut state)?;
            self.judge_epoch::<B::InnerBackend>(&mut state)?;
            state.save(checkpoint)?;
        }
        progress.note(&format!("keeping epoch {}", state.position.best_epoch));
        Ok(state.best)
    }

    fn first_weights(&self) -> Result<Weights> {
        let mut weights = Weights::default();
        self.architecture.build(&mut Parameters::<Cpu>::fresh(&mut weights, self.random(&[])))?;
        for (name, array) in &mut weights.0 {
            if let Some(values) = self.architecture.pretrained(name) {
                ensure!(values.len() == array.values.len(), "the base's `{name}` has another size");
                array.values_mut().copy_from_slice(values);
            }
        }
        if let Some(path) = &self.options.word_vectors {
            let vectors = WordVectors::read(path)?;
            for (name, vocabulary) in self.architecture.vocabularies() {
                let table =
                    weights.0.get_mut(name).with_context(|| format!("no table `{name}`"))?;
                let (started, all) = (vectors.start(table, vocabulary)?, vocabulary.size());
                let line = format!("{started} of {all} rows of `{name}` start from word vectors");
                self.training.progress.note(&line);
            }
        }
        Ok(weights)
    }

    fn fingerprint(&self, first_weights: &Weights) -> u64 {
        let mut hash = Xxh3::new();
        let settings = format!("{:?} {:?}", self.architecture, self.options.decisive());
        (settings, self.training.seed, first_weights).hash(&mut hash);
        for Viewed { project, rows } in self.data.train.iter().chain(&self.data.validation) {
            (project.split.name(), project.pooled, rows.len()).hash(&mut hash);
            rows.iter().for_each(|(record, view)| (record.label as u8, view).hash(&mut hash));
        }
        hash.finish()
    }

    /// A stream of its own for each place in the run.
    fn random(&self, place: &[u64]) -> Random {
        let mut hash = Xxh3::with_seed(self.training.seed);
        place.iter().for_each(|part| hash.update(&part.to_le_bytes()));
        Random::seed_from_u64(hash.digest())
    }

    fn learn_epoch<B: Compute + AutodiffBackend>(&self, state: &mut State) -> Result<()> {
        let (options, progress) = (self.options, self.training.progress);
        let epoch = state.position.epochs_done + 1;
        let random = &mut self.random(&[epoch as u64]);
        let mut examples = batches::draw(&self.data.train, options, random);
        let has = |is_fix| examples.iter().any(|example| example.is_fix == is_fix);
        ensure!(has(true) && has(false), "the train split needs both fixes and other commits");
        let batches = batches::arrange(&mut examples, options.batch_size, A::length, random);
        progress.start(&format!("epoch {epoch}"), batches.len() - state.position.batches_done);

        let (mut saved, horizon) = (Instant::now(), options.averaging * batches.len() as f32);
        for batch in &batches[state.position.batches_done..] {
            state.position.epoch_loss += self.step::<B>(state, batch)? / batches.len() as f64;
            state.position.batches_done += 1;
            if (batches.len() - state.position.batches_done).is_multiple_of(STEPS_PER_AVERAGING) {
                // Early weights are poor, so the mean starts out short.
                let horizon = horizon.min(state.position.steps as f32 / 4.0);
                let share = (STEPS_PER_AVERAGING as f32 / horizon).min(1.0);
                state.average.approach(&state.weights, share);
            }
            if saved.elapsed().as_secs() >= options.checkpoint_every {
                state.save(self.training.checkpoint)?;
                saved = Instant::now();
            }
            progress.advance(1);
        }
        Ok(())
    }

    /// One step of Adam. Returns the batch's loss.
    fn step<B: Compute + AutodiffBackend>(
        &self,
        state: &mut State,
        batch: &[Example<A::View>],
    ) -> Result<f64> {
        state.position.steps += 1;
        let (number, weights, options) = (state.position.steps, &state.weights, self.options);
        let passes = batch.par_chunks(self.commits_per_pass).enumerate().map(|(pass, examples)| {
            let random = self.random(&[number, pass as u64]);
            passes::learn::<A, B>(self.architecture, weights, examples, options.batch_size, random)
        });
        let (losses, gradients): (Vec<_>, Vec<_>) = passes.collect::<Result<_>>()?;
        let loss: f64 = losses.iter().sum();
        ensure!(loss.is_finite(), "training diverged: start again with a lower --learning-rate");
        let gradients: Vec<_> = gradients.into_iter().flatten().collect();
        let rate = options.learning_rate * (number as f32 / options.warm_up as f32).min(1.0);
        state.adam.step(&mut state.weights, &gradients, rate, number);
        Ok(loss)
    }

    fn judge_epoch<B: Compute>(&self, state: &mut State) -> Result<()> {
        let (State { position, average, best, .. }, progress) = (state, self.training.progress);
        let (figure, report) = passes::validate::<A, B>(
            self.architecture,
            average,
            &self.data.validation,
            self.commits_per_pass,
            progress,
        )?;
        (position.epochs_done, position.batches_done) = (position.epochs_done + 1, 0);
        let (epoch, loss) = (position.epochs_done, std::mem::take(&mut position.epoch_loss));
        if position.best_figure.is_none_or(|best| figure > best) {
            (position.best_figure, position.best_epoch) = (Some(figure), epoch);
            best.clone_from(average);
        }
        progress.note(&format!("epoch {epoch}: loss {loss:.4}; validation {report}"));
        Ok(())
    }
}
