//! The multilevel compressed CNN: one level's embeddings to its vectors (equations 1 and 2).

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use burn::tensor::Tensor;
use patchsift_neural::{Compute, Init, Linear, Parameters};

use crate::Options;
use crate::kernels::{Convolve, GAP, LookUp};

/// A batch's sequences end to end, with gaps of zeros so that no window spans two of them.
pub(crate) struct Layout {
    /// For each row, which embedding it has, or [`GAP`].
    slots: Arc<[u32]>,
    /// Each sequence's rows.
    pub spans: Vec<Range<u32>>,
}

impl Layout {
    pub fn new(mut slots: &[u32], lengths: impl Iterator<Item = usize>, options: &Options) -> Self {
        let gap = vec![GAP; options.kernels.iter().max().map_or(0, |size| size / 2)];
        let (mut rows, mut spans) = (gap.clone(), Vec::new());
        for length in lengths {
            spans.push(rows.len() as u32..(rows.len() + length) as u32);
            rows.extend(slots.split_off(..length).expect("the lengths add up"));
            rows.extend(&gap);
        }
        Self { slots: rows.into(), spans }
    }
}

pub(crate) struct Encoder<B: Compute> {
    channels: Vec<Channel<B>>,
}

struct Channel<B: Compute> {
    size: usize,
    /// An embedding's share of the output, for each place that it may have in a window.
    taps: Tensor<B, 2>,
    bias: Tensor<B, 2>,
    blocks: Vec<Block<B>>,
}

struct Block<B: Compute> {
    first: Linear<B>,
    second: Tensor<B, 2>,
    /// Its bias serves `second` too.
    shortcut: Linear<B>,
}

impl<B: Compute> Encoder<B> {
    pub fn new(level: &str, options: &Options, parameters: &mut Parameters<B>) -> Result<Self> {
        let Options { embedding_size, filters, .. } = *options;
        let mut channels = Vec::new();
        for (channel, &size) in options.kernels.iter().enumerate() {
            let name = format!("{level}.{channel}");
            let spread = |inputs: usize| Init::Spread(((size * inputs) as f32).sqrt().recip());
            let mut blocks = Vec::new();
            for block in 0..options.residual_blocks {
                let (name, window) = (|part| format!("{name}.{block}.{part}"), size * filters);
                blocks.push(Block {
                    first: parameters.linear(&name("first"), window, filters)?,
                    // From zero, so that a block starts as its shortcut.
                    second: parameters.matrix(
                        &name("second"),
                        [window, filters],
                        Init::Constant(0.0),
                    )?,
                    shortcut: parameters.linear(&name("shortcut"), filters, filters)?,
                });
            }
            let shape = [embedding_size, size * filters];
            let taps = parameters.matrix(&format!("{name}.taps"), shape, spread(embedding_size))?;
            let bias =
                parameters.matrix(&format!("{name}.bias"), [1, filters], Init::Constant(0.0))?;
            channels.push(Channel { size, taps, bias, blocks });
        }
        Ok(Self { channels })
    }

    /// One row for each row of `layout`, whose slots number the rows of `embeddings`.
    pub fn forward(&self, embeddings: &Tensor<B, 2>, layout: &Layout) -> Tensor<B, 2> {
        let outputs = self.channels.iter().map(|Channel { size, taps, bias, blocks }| {
            let look_up = LookUp { size: *size, slots: layout.slots.clone() };
            let convolve = Convolve { size: *size, slots: layout.slots.clone() };
            let mut x = B::apply(look_up, [embeddings.clone(), taps.clone(), bias.clone()]);
            for Block { first, second, shortcut } in blocks {
                let x1 = [x.clone(), first.weight.clone(), first.bias.clone()];
                let x1 = B::apply(convolve.clone(), x1);
                let x3 = shortcut.forward(x);
                x = B::apply(convolve.clone(), [x1, second.clone(), x3]);
            }
            x
        });
        Tensor::cat(outputs.collect(), 1)
    }
}
