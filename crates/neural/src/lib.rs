//! The trainer, parameters and CPU kernels that the neural models share.
//!
//! A model is an [`Architecture`]: sizes that ask [`Parameters`] for named weights and give a
//! [`Network`] with one forward function. [`fit`] trains it, [`Weights::store`] puts the result
//! in a bundle and [`load`] reads it back. `tests/trainer.rs` holds a whole small model.
//!
//! Every tensor is a matrix with one row an item. A batch is its items' rows end to end, told
//! apart by [`Groups`], so nothing is padded. A model adds its own fused steps, such as a
//! recurrent cell, by implementing [`kernels::Kernel`].

pub mod kernels;
mod layers;
mod parameters;
mod trainer;
mod vocabulary;
mod weights;
mod word_vectors;

use std::fmt::Debug;
use std::hash::Hash;

use anyhow::Result;
use burn::tensor::Tensor;
use patchsift_model::Bundle;

pub use kernels::{Compute, Groups};
pub use layers::{Linear, Table, dropout};
pub use parameters::{Init, Parameters};
pub use trainer::{Data, Device, TrainerOptions, fit, map_views};
pub use vocabulary::{Vocabulary, WordCounts};
pub use weights::Weights;

/// The backend that scores commits.
pub type Cpu = burn::backend::Flex;

/// The only source of chance. Its stream is the same on every platform.
pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// A model's sizes and switches. A checkpoint is refused unless they print the same.
pub trait Architecture: Debug + Sync {
    /// What the network reads of one commit.
    type View: Hash + Sync;
    type Network<B: Compute>: Network<B, View = Self::View>;

    /// The most commits in one forward pass on a CPU. A batch's passes run in parallel.
    const COMMITS_PER_PASS: usize;

    /// Called for every pass, so it should do no more than ask for parameters.
    fn build<B: Compute>(&self, parameters: &mut Parameters<B>) -> Result<Self::Network<B>>;

    /// Views of similar length are batched together.
    fn length(view: &Self::View) -> usize;

    /// The words of each [`Table`], by name, that may start from `--word-vectors`.
    fn vocabularies(&self) -> Vec<(&str, &Vocabulary)> {
        Vec::new()
    }

    /// The values that a parameter starts from, where it does not start at random.
    fn pretrained(&self, _name: &str) -> Option<&[f32]> {
        None
    }

    /// A teacher's probability that the commit is a fix. It then makes half of the label.
    fn taught(&self, _view: &Self::View) -> Option<f64> {
        None
    }
}

pub trait Network<B: Compute> {
    type View;

    /// One row for each view, holding its logit. `random` is given only while learning.
    fn logits(&self, views: &[&Self::View], random: Option<&mut Random>) -> Tensor<B, 2>;
}

/// The network whose weights are in `bundle`, ready to score.
pub fn load<A: Architecture>(architecture: &A, bundle: &Bundle) -> Result<A::Network<Cpu>> {
    architecture.build(&mut Parameters::stored(bundle))
}

/// One commit's logit.
pub fn logit<N: Network<Cpu>>(network: &N, view: &N::View) -> f32 {
    network.logits(&[view], None).into_scalar()
}
