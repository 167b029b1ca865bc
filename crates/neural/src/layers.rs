//! The layers that every model needs.

use std::sync::Arc;

use burn::tensor::backend::Backend;
use burn::tensor::{Tensor, TensorData};
use rand::Rng;

use crate::parameters::Tape;
use crate::{Compute, Groups, Random, kernels};

#[derive(Clone, Debug)]
pub struct Linear<B: Backend> {
    pub weight: Tensor<B, 2>,
    pub bias: Tensor<B, 2>,
}

impl<B: Compute> Linear<B> {
    pub fn forward(&self, input: Tensor<B, 2>) -> Tensor<B, 2> {
        kernels::affine(input, self.weight.clone(), self.bias.clone())
    }
}

/// Embeddings. Only the rows that are read become tensors, get gradients and are updated.
#[derive(Clone)]
pub struct Table<B: Backend> {
    pub(crate) name: String,
    pub(crate) values: Arc<Vec<f32>>,
    pub(crate) width: usize,
    pub(crate) tape: Tape<B>,
}

impl<B: Backend> Table<B> {
    /// One row for each id.
    pub fn rows(&self, ids: impl IntoIterator<Item = u32>) -> Tensor<B, 2> {
        self.sums(Groups::singles(ids))
    }

    /// One row for each group: the sum of its ids' rows.
    pub fn sums(&self, ids: impl Into<Arc<Groups>>) -> Tensor<B, 2> {
        let ids = ids.into();
        let data = TensorData::new(ids.sum(&self.values, self.width), [ids.len(), self.width]);
        self.tape.leaf(&self.name, Some(ids), data)
    }
}

/// While learning, zeroes each value with probability `rate` and scales up the others.
pub fn dropout<B: Backend>(
    input: Tensor<B, 2>,
    rate: f32,
    random: Option<&mut Random>,
) -> Tensor<B, 2> {
    let Some(random) = random.filter(|_| rate > 0.0) else { return input };
    let mut draws = vec![0; input.shape().num_elements()];
    random.fill_bytes(&mut draws);
    let least_kept = (rate * 256.0) as u8;
    let scale = 256.0 / (256.0 - f32::from(least_kept));
    let mask = draws.iter().map(|draw| if *draw < least_kept { 0.0 } else { scale }).collect();
    let mask = Tensor::from_data(TensorData::new::<f32, _>(mask, input.shape()), &input.device());
    input * mask
}
