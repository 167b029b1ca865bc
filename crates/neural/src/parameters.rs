//! Hands a network its weights by name, and collects their gradients afterwards.

use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use burn::tensor::backend::{AutodiffBackend, Backend};
use burn::tensor::{Tensor, TensorData};
use patchsift_model::Bundle;
use rand::RngExt;

use crate::kernels::values_of;
use crate::weights::Array;
use crate::{Groups, Linear, Random, Table, Weights};

/// Keeps a mistyped size from exhausting memory.
const MOST_VALUES: usize = 1 << 28;

/// How a parameter starts.
#[derive(Clone, Copy, Debug)]
pub enum Init {
    Constant(f32),
    /// Uniform around zero, with this standard deviation.
    Spread(f32),
}

pub struct Parameters<'a, B: Backend> {
    source: Source<'a>,
    tape: Tape<B>,
}

enum Source<'a> {
    Fresh(&'a mut Weights, Random),
    Held(&'a Weights),
    Stored(&'a Bundle),
}

/// Makes tensors of weights, and remembers them if the backend differentiates.
#[derive(Clone)]
pub(crate) struct Tape<B: Backend> {
    device: B::Device,
    leaves: Arc<Mutex<Vec<Use<Tensor<B, 2>>>>>,
}

/// One use of a parameter, or its gradient.
pub(crate) struct Use<T> {
    pub name: String,
    /// For a table, the rows that were summed into each row of `values`.
    pub rows: Option<Arc<Groups>>,
    pub values: T,
}

impl<B: Backend> Tape<B> {
    pub fn leaf(&self, name: &str, rows: Option<Arc<Groups>>, data: TensorData) -> Tensor<B, 2> {
        let tensor = Tensor::from_data(data, &self.device);
        if !B::ad_enabled(&self.device) {
            return tensor;
        }
        let tensor = tensor.require_grad();
        let leaf = Use { name: name.into(), rows, values: tensor.clone() };
        self.leaves.lock().expect("no holder panics").push(leaf);
        tensor
    }
}

impl<'a, B: Backend> Parameters<'a, B> {
    /// Draws each parameter as it is asked for, and adds it to `weights`.
    pub fn fresh(weights: &'a mut Weights, random: Random) -> Self {
        Self::new(Source::Fresh(weights, random))
    }

    pub(crate) fn held(weights: &'a Weights) -> Self {
        Self::new(Source::Held(weights))
    }

    pub(crate) fn stored(bundle: &'a Bundle) -> Self {
        Self::new(Source::Stored(bundle))
    }

    fn new(source: Source<'a>) -> Self {
        Self { source, tape: Tape { device: B::Device::default(), leaves: Arc::default() } }
    }

    pub fn matrix(&mut self, name: &str, shape: [usize; 2], init: Init) -> Result<Tensor<B, 2>> {
        let values = Arc::unwrap_or_clone(self.values(name, shape, false, init)?);
        Ok(self.tape.leaf(name, None, TensorData::new(values, shape)))
    }

    /// `<name>.weight`, of `inputs` rows, and `<name>.bias`, of one.
    pub fn linear(&mut self, name: &str, inputs: usize, outputs: usize) -> Result<Linear<B>> {
        let glorot = Init::Spread((2.0 / (inputs as f32 + outputs as f32)).sqrt());
        Ok(Linear {
            weight: self.matrix(&format!("{name}.weight"), [inputs, outputs], glorot)?,
            bias: self.matrix(&format!("{name}.bias"), [1, outputs], Init::Constant(0.0))?,
        })
    }

    /// An embedding table, with a row for each id.
    pub fn table(&mut self, name: &str, shape: [usize; 2], init: Init) -> Result<Table<B>> {
        let values = self.values(name, shape, true, init)?;
        Ok(Table { name: name.into(), values, width: shape[1], tape: self.tape.clone() })
    }

    fn values(
        &mut self,
        name: &str,
        shape: [usize; 2],
        is_table: bool,
        init: Init,
    ) -> Result<Arc<Vec<f32>>> {
        let count = shape[0].saturating_mul(shape[1]);
        ensure!((1..=MOST_VALUES).contains(&count), "`{name}` cannot have the shape {shape:?}");
        match &mut self.source {
            Source::Stored(bundle) => Ok(bundle.floats(name, &shape)?.into()),
            Source::Held(weights) => {
                Ok(weights.0.get(name).with_context(|| format!("no `{name}`"))?.values.clone())
            }
            Source::Fresh(weights, random) => {
                let draw = |_| match init {
                    Init::Constant(value) => value,
                    Init::Spread(spread) => (random.random::<f32>() - 0.5) * 12f32.sqrt() * spread,
                };
                let values = Arc::new((0..count).map(draw).collect::<Vec<_>>());
                let array = Array { shape, is_table, values: values.clone() };
                ensure!(weights.0.insert(name.into(), array).is_none(), "`{name}` is named twice");
                Ok(values)
            }
        }
    }
}

impl<B: AutodiffBackend> Parameters<'_, B> {
    /// The gradient of each use of a parameter that led to `objective`.
    pub(crate) fn gradients(self, objective: &Tensor<B, 1>) -> Vec<Use<Vec<f32>>> {
        let mut gradients = objective.backward();
        let leaves = std::mem::take(&mut *self.tape.leaves.lock().expect("no holder panics"));
        let reached = leaves.into_iter().filter_map(|Use { name, rows, values }| {
            Some(Use { name, rows, values: values_of(values.grad_remove(&mut gradients)?) })
        });
        reached.collect()
    }
}
