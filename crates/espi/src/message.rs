//! The commit message encoder: a gated graph network over the dependency graph (equations 6-8).

use std::sync::Arc;

use anyhow::Result;
use burn::tensor::Tensor;
use patchsift_neural::kernels::{max_rows, sum_rows};
use patchsift_neural::{Compute, Groups, Init, Linear, Parameters, Random, Table, dropout};

use crate::WIDTH;
use crate::design::{Design, Example, WORDS};
use crate::kernel::GruCell;

const WORD_DROPOUT: f32 = 0.4;
const POOLED_DROPOUT: f32 = 0.3;

pub(crate) struct MessageEncoder<B: Compute> {
    design: Design,
    words: Table<B>,
    gru_input: Linear<B>,
    gru_state: Linear<B>,
    output: Linear<B>,
}

impl<B: Compute> MessageEncoder<B> {
    pub fn new(design: &Design, parameters: &mut Parameters<B>) -> Result<Self> {
        Ok(Self {
            design: design.clone(),
            words: parameters.table(WORDS, [design.words.size(), WIDTH], Init::Spread(0.3))?,
            gru_input: parameters.linear("message.gru.input", WIDTH, 3 * WIDTH)?,
            gru_state: parameters.linear("message.gru.state", WIDTH, 3 * WIDTH)?,
            output: parameters.linear("message.output", WIDTH, WIDTH)?,
        })
    }

    /// One row for each commit: the paper's `v_m`, or zeros if its message has no words.
    pub fn forward(&self, examples: &[&Example], mut random: Option<&mut Random>) -> Tensor<B, 2> {
        let words = examples.iter().flat_map(|example| &example.words);
        let ids: Vec<u32> = words
            .map(|word| self.design.id(&self.design.words, word, random.as_deref_mut()))
            .collect();
        if ids.is_empty() {
            return Tensor::zeros([examples.len(), WIDTH], &self.output.weight.device());
        }
        let neighbours = Arc::new(neighbours(examples));

        let mut states = dropout(self.words.rows(ids), WORD_DROPOUT, random.as_deref_mut());
        for _ in 0..self.design.options.hops {
            let gathered = sum_rows(states.clone(), neighbours.clone()); // (6)
            let projected =
                [self.gru_input.forward(gathered), self.gru_state.forward(states.clone()), states];
            states = B::apply(GruCell, projected); // (7)
        }
        let messages = Groups::runs(examples.iter().map(|example| example.words.len()));
        let pooled = max_rows(self.output.forward(states), messages); // (8)
        dropout(pooled, POOLED_DROPOUT, random)
    }
}

/// For each word of all the messages, the words that an edge joins it to, in either direction.
fn neighbours(examples: &[&Example]) -> Groups {
    let mut all: Vec<Vec<u32>> = Vec::new();
    for example in examples {
        let first = all.len() as u32;
        all.resize(all.len() + example.words.len(), Vec::new());
        for (from, to) in &example.edges {
            all[(first + from) as usize].push(first + to);
            all[(first + to) as usize].push(first + from);
        }
    }
    all.into_iter().collect()
}
